// SPDX-License-Identifier: Apache-2.0
// The vendors' own APIs, as far as this build has them, and the way from a context to their objects.
#pragma once

#include <umsh/cuda.h>
#include <umsh/opencl.h>

#include "launch/launch.h"

#ifdef HAVE_CUDA
#include "launch/cuda_driver.h"
#endif
#ifdef HAVE_OPENCL
#include <CL/cl.h>
#endif

namespace launch {

inline umsh_cuda_report cuda_of(const umsh_context *context) {
    return ask<umsh_cuda_report>(umsh_cuda_info, context);
}

inline umsh_opencl_report opencl_of(const umsh_context *context) {
    return ask<umsh_opencl_report>(umsh_opencl_info, context);
}

#ifdef HAVE_CUDA
// Makes the context's CUcontext current on this thread, for the driver's own calls.
inline CUdevice enter_cuda(const umsh_context *context) {
    CUDA_CALL(cuCtxSetCurrent, cuda_of(context).context);
    CUdevice device = 0;
    CUDA_CALL(cuCtxGetDevice, &device);
    return device;
}

// How a program without libumsh starts. The primary context stays for good.
inline CUcontext start_cuda(int ordinal) {
    CUdevice device = 0;
    CUcontext context = nullptr;
    CUDA_CALL(cuInit, 0);
    CUDA_CALL(cuDeviceGet, &device, ordinal);
    CUDA_CALL(cuDevicePrimaryCtxRetain, &context, device);
    return context;
}

// What cudaHostAlloc and cudaFreeHost call.
inline std::shared_ptr<void> cuda_pinned(size_t size, unsigned flags) {
    void *host = nullptr;
    CUDA_CALL(cuMemHostAlloc, &host, size, flags);
    return {host, CUDA_FUNCTION(cuMemFreeHost)};
}
#endif

} // namespace launch
