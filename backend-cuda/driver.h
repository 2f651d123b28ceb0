// SPDX-License-Identifier: Apache-2.0
// The CUDA driver API, opened at run time, with its errors as exceptions.
#pragma once

#include <utility>

#include <cuda.h>

// Each function with the suffix of the exact symbol that is called, whichever toolkit built the library.
#define UMSH_CUDA_FUNCTIONS(X)                                                                               \
    X(cuCtxGetDevice, "")                                                                                    \
    X(cuCtxGetStreamPriorityRange, "")                                                                       \
    X(cuCtxPopCurrent, "_v2")                                                                                \
    X(cuCtxPushCurrent, "_v2")                                                                               \
    X(cuCtxSynchronize, "")                                                                                  \
    X(cuDestroyExternalMemory, "")                                                                           \
    X(cuDeviceGet, "")                                                                                       \
    X(cuDeviceGetAttribute, "")                                                                              \
    X(cuDeviceGetCount, "")                                                                                  \
    X(cuDeviceGetName, "")                                                                                   \
    X(cuDevicePrimaryCtxRelease, "_v2")                                                                      \
    X(cuDevicePrimaryCtxRetain, "")                                                                          \
    X(cuDriverGetVersion, "")                                                                                \
    X(cuEventCreate, "")                                                                                     \
    X(cuEventDestroy, "_v2")                                                                                 \
    X(cuEventElapsedTime, "")                                                                                \
    X(cuEventQuery, "")                                                                                      \
    X(cuEventRecord, "")                                                                                     \
    X(cuExternalMemoryGetMappedBuffer, "")                                                                   \
    X(cuGetErrorName, "")                                                                                    \
    X(cuImportExternalMemory, "")                                                                            \
    X(cuInit, "")                                                                                            \
    X(cuLaunchKernel, "")                                                                                    \
    X(cuMemAddressFree, "")                                                                                  \
    X(cuMemAddressReserve, "")                                                                               \
    X(cuMemAlloc, "_v2")                                                                                     \
    X(cuMemAllocManaged, "")                                                                                 \
    X(cuMemCreate, "")                                                                                       \
    X(cuMemFree, "_v2")                                                                                      \
    X(cuMemFreeHost, "")                                                                                     \
    X(cuMemGetAllocationGranularity, "")                                                                     \
    X(cuMemHostAlloc, "")                                                                                    \
    X(cuMemHostGetDevicePointer, "_v2")                                                                      \
    X(cuMemHostRegister, "_v2")                                                                              \
    X(cuMemHostUnregister, "")                                                                               \
    X(cuMemMap, "")                                                                                          \
    X(cuMemRelease, "")                                                                                      \
    X(cuMemSetAccess, "")                                                                                    \
    X(cuMemUnmap, "")                                                                                        \
    X(cuMemcpyHtoDAsync, "_v2")                                                                              \
    X(cuModuleGetFunction, "")                                                                               \
    X(cuModuleLoadData, "")                                                                                  \
    X(cuModuleUnload, "")                                                                                    \
    X(cuStreamAttachMemAsync, "")                                                                            \
    X(cuStreamCreateWithPriority, "")                                                                        \
    X(cuStreamDestroy, "_v2")                                                                                \
    X(cuStreamIsCapturing, "")                                                                               \
    X(cuStreamQuery, "")                                                                                     \
    X(cuStreamWaitEvent, "")                                                                                 \
    X(cuStreamWaitValue32, "_v2")                                                                            \
    X(cuThreadExchangeStreamCaptureMode, "")

// Calls the driver and fails if it does.
#define UMSH_CU(name, ...) umsh::cuda::check(umsh::cuda::driver().name(__VA_ARGS__), #name)

namespace umsh::cuda {

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a declarator
#define UMSH_DECLARE(name, suffix) decltype(&::name) name = nullptr;
    UMSH_CUDA_FUNCTIONS(UMSH_DECLARE)
#undef UMSH_DECLARE

    CUresult (*record_context_event)(CUcontext, CUevent) = nullptr; // cuCtxRecordEvent; null before 12.5

    // The library can do without these, so `create` is null unless the driver has them all.
    struct OwnContexts {
        CUresult (*create)(CUcontext *, unsigned, CUdevice) = nullptr;
        CUresult (*destroy)(CUcontext) = nullptr;
        CUresult (*set_limit)(CUlimit, size_t) = nullptr;
    } own_contexts;
};

// Fails with UMSH_RUNTIME_MISSING. Once it has succeeded it cannot fail.
const Driver &driver();

const char *error_name(CUresult result);

[[noreturn, gnu::cold]] void fail_call(CUresult result, const char *call);

inline void check(CUresult result, const char *call) {
    if (result != CUDA_SUCCESS)
        fail_call(result, call);
}

// For the result of cuEventQuery or cuStreamQuery.
inline bool is_ready(CUresult result, const char *call) {
    if (result == CUDA_ERROR_NOT_READY)
        return false;
    check(result, call);
    return true;
}

// Makes a context current, then leaves the thread as it was. It also keeps the library's calls from
// breaking a graph capture that the application has open.
class Current {
public:
    explicit Current(CUcontext context);
    Current(const Current &) = delete;
    Current &operator=(const Current &) = delete;
    ~Current();

private:
    CUstreamCaptureMode capture_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

// Runs a destructor's calls in `context`. If that has gone, so has what they would free.
void clean_up_in(CUcontext context, const auto &calls) noexcept {
    try {
        const Current current(context);
        calls();
    } catch (...) { // NOLINT(bugprone-empty-catch)
    }
}

// Owns one of a context's objects. `destroy` is a member of Driver.
template <typename Handle, auto destroy>
class Owned {
public:
    explicit Owned(CUcontext context) : context_(context) {}
    Owned(Owned &&other) noexcept : context_(other.context_), handle_(std::exchange(other.handle_, {})) {}
    Owned &operator=(Owned &&) = delete;
    ~Owned() {
        if (handle_ != Handle{})
            clean_up_in(context_, [&] { (driver().*destroy)(handle_); });
    }

    Handle get() const { return handle_; }

    // For the call that creates it.
    Handle *out() { return &handle_; }

private:
    CUcontext context_;
    Handle handle_{};
};

using DeviceMemory = Owned<CUdeviceptr, &Driver::cuMemFree>;
using Event = Owned<CUevent, &Driver::cuEventDestroy>;
using HostMemory = Owned<void *, &Driver::cuMemFreeHost>;
using Stream = Owned<CUstream, &Driver::cuStreamDestroy>;

// Refuses a stream that is capturing a graph: work put on it would not run now. Its context must be current.
CUstream uncaptured(void *queue);

enum class Priority { normal, highest };

// A stream that the default stream does not hold up.
Stream make_stream(CUcontext context, Priority priority);

// Its context must be current. It does not block, even while another thread's free does.
inline bool is_idle(const Stream &stream) {
    return is_ready(driver().cuStreamQuery(stream.get()), "cuStreamQuery");
}

} // namespace umsh::cuda
