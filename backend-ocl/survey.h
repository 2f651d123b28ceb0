// SPDX-License-Identifier: Apache-2.0
// Finds OpenCL devices and asks each what it can do.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "api.h"
#include "backend.h"

namespace umsh::ocl {

struct Survey {
    DeviceFacts facts;
    std::array<RouteFacts, route_count> routes;
    Extensions extensions;
    std::string build_options;
    cl_platform_id platform = nullptr;
    bool intel_gpu = false;
    bool svm_atomics = false;
};

// Every platform's devices, in the loader's order.
std::vector<cl_device_id> all_devices();

// `index` is the device's place in all_devices().
Survey survey_device(cl_device_id device, size_t index);

} // namespace umsh::ocl
