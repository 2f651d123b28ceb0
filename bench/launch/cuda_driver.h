// SPDX-License-Identifier: Apache-2.0
// Calls into the CUDA driver, which is opened at run time so that programs start without it.
#pragma once

#include <cuda.h>

namespace launch {

// Both throw launch::Error.
void *cuda_symbol(const char *name);
void check_cuda(CUresult result, const char *call);

} // namespace launch

#define LAUNCH_QUOTE(name) #name

// The driver's function of this name, in the version that cuda.h selects.
#define CUDA_FUNCTION(name)                                                                                  \
    ([] {                                                                                                    \
        static const auto found =                                                                            \
            reinterpret_cast<decltype(&(name))>(launch::cuda_symbol(LAUNCH_QUOTE(name)));                    \
        return found;                                                                                        \
    }())

#define CUDA_CALL(name, ...) launch::check_cuda(CUDA_FUNCTION(name)(__VA_ARGS__), #name)
