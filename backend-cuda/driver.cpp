// SPDX-License-Identifier: Apache-2.0
#include "driver.h"

#include <dlfcn.h>

#include "error.h"

namespace umsh::cuda {
namespace {

template <typename Function>
bool find(void *library, Function &function, const char *symbol) {
    function = reinterpret_cast<Function>(dlsym(library, symbol));
    return function != nullptr;
}

template <typename Function>
void resolve(void *library, Function &function, const char *symbol) {
    if (!find(library, function, symbol))
        fail(UMSH_RUNTIME_MISSING, "libcuda.so.1 lacks %s; the driver must support CUDA 12.2 or later",
             symbol);
}

// The library is never closed: the driver's threads may outlive any one user.
Driver load() {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr)
        fail(UMSH_RUNTIME_MISSING, "NVIDIA's driver is not installed: %s", dlerror());
    Driver loaded;
#define UMSH_RESOLVE(name, suffix) resolve(library, loaded.name, #name suffix);
    UMSH_CUDA_FUNCTIONS(UMSH_RESOLVE)
#undef UMSH_RESOLVE
    find(library, loaded.record_context_event, "cuCtxRecordEvent");
    if (find(library, loaded.own_contexts.destroy, "cuCtxDestroy_v2") &&
        find(library, loaded.own_contexts.set_limit, "cuCtxSetLimit"))
        find(library, loaded.own_contexts.create, "cuCtxCreate_v2");
    return loaded;
}

umsh_status status_of(CUresult result) {
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return UMSH_OUT_OF_MEMORY;
    case CUDA_ERROR_NOT_SUPPORTED:
    case CUDA_ERROR_NOT_PERMITTED:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
        return UMSH_UNSUPPORTED;
    case CUDA_ERROR_NO_DEVICE:
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
        return UMSH_NO_DEVICE;
    case CUDA_ERROR_INVALID_CONTEXT:
    case CUDA_ERROR_INVALID_HANDLE:
    case CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED:
        return UMSH_INVALID_ARGUMENT;
    case CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED:
    case CUDA_ERROR_STREAM_CAPTURE_IMPLICIT:
    case CUDA_ERROR_CAPTURED_EVENT:
        return UMSH_INVALID_STATE;
    // These end the context: every later call gives the same code.
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_CONTEXT_IS_DESTROYED:
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_EXTERNAL_DEVICE:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
        return UMSH_DEVICE_LOST;
    default:
        return UMSH_DRIVER_ERROR;
    }
}

} // namespace

const Driver &driver() {
    static const Driver loaded = load();
    return loaded;
}

const char *error_name(CUresult result) {
    const char *name = nullptr;
    return driver().cuGetErrorName(result, &name) == CUDA_SUCCESS ? name : "an unknown CUDA error";
}

void fail_call(CUresult result, const char *call) {
    const umsh_status status = status_of(result);
    fail(status, "%s%s failed with %s (%d)",
         status == UMSH_DEVICE_LOST ? "a kernel faulted or the context has ended: " : "", call,
         error_name(result), result);
}

Current::Current(CUcontext context) {
    UMSH_CU(cuCtxPushCurrent, context);
    driver().cuThreadExchangeStreamCaptureMode(&capture_mode_);
}

Current::~Current() {
    CUcontext popped = nullptr;
    driver().cuThreadExchangeStreamCaptureMode(&capture_mode_);
    driver().cuCtxPopCurrent(&popped);
}

CUstream uncaptured(void *queue) {
    auto *stream = static_cast<CUstream>(queue);
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    UMSH_CU(cuStreamIsCapturing, stream, &capture);
    if (capture != CU_STREAM_CAPTURE_STATUS_NONE)
        fail(UMSH_INVALID_STATE, "the stream is capturing a graph, which cannot hold this call");
    return stream;
}

Stream make_stream(CUcontext context, Priority priority) {
    const Current current(context);
    int lowest = 0;
    int highest = 0;
    UMSH_CU(cuCtxGetStreamPriorityRange, &lowest, &highest);
    Stream stream(context);
    UMSH_CU(cuStreamCreateWithPriority, stream.out(), CU_STREAM_NON_BLOCKING,
            priority == Priority::highest ? highest : 0);
    return stream;
}

} // namespace umsh::cuda
