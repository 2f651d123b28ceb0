// SPDX-License-Identifier: Apache-2.0
// The backends of this build, and how a device is found among them.
#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include <sys/types.h>

#include <umsh/context.h>

#include "backend.h"

namespace umsh {

struct Backend {
    const char *name;                 // what its devices' ids begin with
    const Runtime *runtime;           // null if this build lacks it
    std::atomic<pid_t> started_in{0}; // a vendor's runtime does not survive fork()
};

// In order of preference. "cuda" and "opencl" are always among them.
extern const std::span<Backend> backends;

// The devices of every runtime that is installed, CUDA's first.
std::vector<DeviceFacts> list_devices();

// Opens the device that the options, the environment or the default order names.
std::unique_ptr<Device> open_device(const umsh_open_options &options);

} // namespace umsh
