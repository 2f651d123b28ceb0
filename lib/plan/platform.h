// SPDX-License-Identifier: Apache-2.0
// Which profile a device gets, from its queried attributes and PCI id alone.
#pragma once

#include <umsh/context.h>

#include "backend.h"

namespace umsh {

// The build option `platform`; 0 for `auto`.
extern const umsh_platform pinned_platform;

// The pinned profile if the build has one and the device fits it, else the device's own. Never fails.
umsh_platform identify_platform(const DeviceFacts &facts, umsh_platform pin = pinned_platform);

// Likewise, but fails with UMSH_UNSUPPORTED if the build is pinned to a profile that the device does not fit.
umsh_platform detect_platform(const DeviceFacts &facts, umsh_platform pin = pinned_platform);

} // namespace umsh
