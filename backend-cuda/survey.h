// SPDX-License-Identifier: Apache-2.0
// Finds CUDA devices and asks each what it can do. None of it needs a context.
#pragma once

#include <array>
#include <vector>

#include "backend.h"
#include "driver.h"

namespace umsh::cuda {

struct Survey {
    CUdevice device = 0;
    int ordinal = 0;
    DeviceFacts facts;
    std::array<RouteFacts, route_count> routes;
    CUmemAllocationProp host_vmm{};
};

// By ordinal. Starts the driver.
std::vector<CUdevice> all_devices();

DeviceFacts facts_of(CUdevice device, size_t ordinal);
Survey survey_device(CUdevice device, size_t ordinal);

} // namespace umsh::cuda
