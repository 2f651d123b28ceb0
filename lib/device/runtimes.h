// SPDX-License-Identifier: Apache-2.0
// The backends of this build, and how a device is found among them.
#pragma once

#include <memory>
#include <vector>

#include <umsh/context.h>

#include "backend.h"

namespace umsh {

// The devices of every runtime that is installed, CUDA's first.
std::vector<DeviceFacts> list_devices();

// Opens the device that the options, the environment or the default order names.
std::unique_ptr<Device> open_device(const umsh_open_options &options);

} // namespace umsh
