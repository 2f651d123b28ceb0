// SPDX-License-Identifier: Apache-2.0
// The stand-in libcuda.so.1: its device, context, streams, events and kernels.
#include <algorithm>
#include <cstdio>
#include <utility>

#include "cuda_call.h"

using namespace stand_in;
using namespace stand_in::cuda;

namespace {

struct Module : Object {
    static constexpr const char *kind = "module";
};

Object primary_context;
std::weak_ptr<Queue> default_stream;
constexpr const char *context_kind = "context";
constexpr int bad_handle = CUDA_ERROR_INVALID_HANDLE;

int last_known_attribute() {
    const int version = device().model.cuda.driver_version;
    return version >= 13000 ? 147 : version >= 12060 ? 135 : 134;
}

bool reached(const Event &event) {
    return event.end == nullptr || event.end->reached;
}

CUresult record_context_event(CUcontext /*context*/, CUevent event) {
    return call("cuCtxRecordEvent", Needs::context, [&] {
        std::vector<std::shared_ptr<Moment>> ends;
        for (const std::shared_ptr<Queue> &queue : device().queues)
            if (!queue->work.empty())
                ends.push_back(queue->mark());
        Queue &joined = *device().queues.emplace_back(std::make_shared<Queue>());
        joined.add([ends] { return std::ranges::all_of(ends, &Moment::reached); });
        find<Event>(event, bad_handle).end = joined.mark();
    });
}

} // namespace

CUresult cuda::call(const char *function, Needs needs, const Body<void> &body) {
    const Inside inside;
    const std::string_view symbol = function;
    const Failure failure =
        begin_call(symbol.substr(0, symbol.find("_v2")),
                   needs == Needs::context_to_release ? Effect::release : Effect::fallible);
    if (needs != Needs::nothing && current_contexts == 0) {
        complain("no context is current");
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    if (failure == Failure::out_of_memory || failure == Failure::unknown)
        return failure == Failure::unknown ? CUDA_ERROR_UNKNOWN : CUDA_ERROR_OUT_OF_MEMORY;
    if (failure == Failure::device_lost && needs == Needs::context)
        return CUDA_ERROR_LAUNCH_FAILED;
    try {
        body();
    } catch (const Refusal &refusal) {
        return static_cast<CUresult>(refusal.code);
    }
    return CUDA_SUCCESS;
}

Queue &cuda::queue_of(CUstream stream) {
    if (stream != nullptr)
        return find<Queue>(stream, bad_handle);
    if (default_stream.expired())
        default_stream = device().queues.emplace_back(std::make_shared<Queue>());
    return *default_stream.lock();
}

extern "C" {

// Chosen when it is looked up, so that a driver before 12.5 lacks the symbol.
auto *choose_record_context_event() {
    return device().model.cuda.driver_version >= 12050 || device().model.cuda.driver_version == 0
               ? record_context_event
               : nullptr;
}
CUresult context_event(CUcontext, CUevent) asm("cuCtxRecordEvent")
    __attribute__((ifunc("choose_record_context_event")));

CUresult cuInit(unsigned /*flags*/) {
    return call(__func__, Needs::nothing,
                [] { require(device().model.cuda.driver_version != 0, CUDA_ERROR_NO_DEVICE); });
}

CUresult cuGetErrorName(CUresult error, const char **name) {
    *name = error == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : nullptr;
    return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int *version) {
    return call(__func__, Needs::nothing, [&] { *version = device().model.cuda.driver_version; });
}

CUresult cuDeviceGetCount(int *count) {
    return call(__func__, Needs::nothing, [&] { *count = 1; });
}

CUresult cuDeviceGet(CUdevice *found, int ordinal) {
    return call(__func__, Needs::nothing, [&] {
        require(ordinal == 0, CUDA_ERROR_INVALID_DEVICE);
        *found = 0;
    });
}

// The same for every model: nothing may be decided from it.
CUresult cuDeviceGetName(char *name, int length, CUdevice /*device*/) {
    return call(__func__, Needs::nothing, [&] { std::snprintf(name, length, "Stand-in GPU"); });
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute number, CUdevice /*device*/) {
    return call(__func__, Needs::nothing, [&] {
        require(static_cast<int>(number) <= last_known_attribute(), CUDA_ERROR_INVALID_VALUE);
        *value = attribute(number);
    });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice /*device*/) {
    return call(__func__, Needs::nothing, [&] {
        ++device().objects.try_emplace(&primary_context, Entry{context_kind, {}, 0}).first->second.references;
        *context = reinterpret_cast<CUcontext>(&primary_context);
    });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) {
    ++current_contexts; // it needs none
    const CUresult result = call(__func__, Needs::context_to_release,
                                 [] { release(&primary_context, context_kind, CUDA_ERROR_INVALID_CONTEXT); });
    --current_contexts;
    return result;
}

CUresult cuCtxPushCurrent(CUcontext context) {
    ++current_contexts;
    const CUresult result = call(__func__, Needs::context_to_release,
                                 [&] { entry_of(context, context_kind, CUDA_ERROR_INVALID_CONTEXT); });
    current_contexts -= result == CUDA_SUCCESS ? 0 : 1;
    return result;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    return call(__func__, Needs::context_to_release, [&] {
        --current_contexts;
        *context = reinterpret_cast<CUcontext>(&primary_context);
    });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    thread_local CUstreamCaptureMode current = CU_STREAM_CAPTURE_MODE_GLOBAL;
    std::swap(*mode, current);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *found) {
    return call(__func__, Needs::context, [&] { *found = 0; });
}

CUresult cuCtxGetStreamPriorityRange(int *lowest, int *highest) {
    return call(__func__, Needs::context, [&] {
        *lowest = 0;
        *highest = -5;
    });
}

CUresult cuCtxSynchronize() {
    return call(__func__, Needs::context, wait_for_device);
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int /*priority*/) {
    return call(__func__, Needs::context, [&] {
        if (flags != CU_STREAM_NON_BLOCKING)
            complain("the default stream would hold this one up");
        *stream = reinterpret_cast<CUstream>(make_queue());
    });
}

CUresult cuStreamDestroy(CUstream stream) {
    return call(__func__, Needs::context_to_release, [&] { release(stream, Queue::kind, bad_handle); });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
    return call(__func__, Needs::context, [&] {
        queue_of(stream);
        *status = CU_STREAM_CAPTURE_STATUS_NONE;
    });
}

CUresult cuStreamQuery(CUstream stream) {
    return call(__func__, Needs::context, [&] {
        advance();
        require(queue_of(stream).work.empty(), CUDA_ERROR_NOT_READY);
    });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
    return call(__func__, Needs::context, [&] {
        queue_of(stream).add([awaited = find<Event>(event, bad_handle)] { return reached(awaited); });
    });
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
    return call(__func__, Needs::context, [&] {
        const Argument word = find_region(address);
        require(word.region != nullptr && flags == CU_STREAM_WAIT_VALUE_GEQ, CUDA_ERROR_INVALID_VALUE);
        queue_of(stream).add([word, value] {
            const auto *host = reinterpret_cast<uint32_t *>(word.region->host + word.offset);
            return static_cast<int32_t>(__atomic_load_n(host, __ATOMIC_ACQUIRE) - value) >= 0;
        });
    });
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    return call(__func__, Needs::context, [&] {
        Event *made = adopt(std::make_shared<Event>());
        made->timed = (flags & CU_EVENT_DISABLE_TIMING) == 0;
        *event = reinterpret_cast<CUevent>(made);
    });
}

CUresult cuEventDestroy(CUevent event) {
    return call(__func__, Needs::context_to_release, [&] { release(event, Event::kind, bad_handle); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    return call(__func__, Needs::context,
                [&] { find<Event>(event, bad_handle).end = queue_of(stream).mark(); });
}

CUresult cuEventQuery(CUevent event) {
    return call(__func__, Needs::context, [&] {
        advance();
        require(reached(find<Event>(event, bad_handle)), CUDA_ERROR_NOT_READY);
    });
}

// Since CUDA 12.8 the header renames it, but the first version is the one that every driver has.
CUresult elapsed_time(float *milliseconds, CUevent start, CUevent end) asm("cuEventElapsedTime");
CUresult elapsed_time(float *milliseconds, CUevent start, CUevent end) {
    return call("cuEventElapsedTime", Needs::context, [&] {
        const auto time_of = [](CUevent handle) {
            const Event &event = find<Event>(handle, bad_handle);
            require(event.timed && event.end != nullptr, bad_handle);
            require(event.end->reached, CUDA_ERROR_NOT_READY);
            return event.end->time_ns;
        };
        *milliseconds = static_cast<float>(time_of(end) - time_of(start)) / 1e6F;
    });
}

CUresult cuModuleLoadData(CUmodule *module, const void * /*image*/) {
    return call(__func__, Needs::context, [&] {
        wait_for_device();
        *module = reinterpret_cast<CUmodule>(adopt(std::make_shared<Module>()));
    });
}

CUresult cuModuleUnload(CUmodule module) {
    return call(__func__, Needs::context_to_release, [&] {
        wait_for_device();
        release(module, Module::kind, bad_handle);
    });
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    return call(__func__, Needs::context, [&] {
        require(std::string_view(name) == "umsh_self_test", CUDA_ERROR_NOT_FOUND);
        *function = reinterpret_cast<CUfunction>(&find<Module>(module, bad_handle));
    });
}

CUresult cuLaunchKernel(CUfunction function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned, CUstream stream, void **arguments, void ** /*extra*/) {
    return call(__func__, Needs::context, [&] {
        require(function != nullptr, bad_handle);
        void *address = *static_cast<void **>(arguments[0]);
        Argument scratch = find_region(reinterpret_cast<uintptr_t>(address));
        if (scratch.region == nullptr && attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0)
            scratch.region = std::make_shared<Region>(address, 4096, Sharing::coherent);
        if (scratch.region == nullptr)
            return complain("the kernel's argument is no device address");
        queue_of(stream).add(self_test(scratch, false));
    });
}

} // extern "C"
