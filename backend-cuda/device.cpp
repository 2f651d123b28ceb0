// SPDX-License-Identifier: Apache-2.0
// An open CUDA device: its context, streams, fences and self-test kernel.
#include <algorithm>
#include <future>
#include <map>
#include <mutex>

#include "device/patience.h"
#include "error.h"
#include "gates.h"
#include "mappings.h"
#include "memory/pages.h"
#include "own_lines.h"
#include "side_context.h"

// Generated.
#include "cuda_self_test.h"

namespace umsh::cuda {
namespace {

// The application's context, or a reference to the device's primary one.
class ContextHold {
public:
    ContextHold(CUdevice device, CUcontext adopted)
        : device_(device), context_(adopted), primary_(adopted == nullptr) {
        if (primary_)
            UMSH_CU(cuDevicePrimaryCtxRetain, &context_, device);
    }
    ContextHold(const ContextHold &) = delete;
    ContextHold &operator=(const ContextHold &) = delete;
    ~ContextHold() {
        if (primary_)
            driver().cuDevicePrimaryCtxRelease(device_);
    }

    CUcontext get() const { return context_; }

private:
    CUdevice device_;
    CUcontext context_;
    bool primary_;
};

struct Kernels {
    explicit Kernels(CUcontext context) : module(context) {
        const Current current(context);
        UMSH_CU(cuModuleLoadData, module.out(), cuda_self_test);
        // Under lazy loading it is this call that loads the kernel.
        UMSH_CU(cuModuleGetFunction, &self_test, module.get(), "umsh_self_test");
    }

    Owned<CUmodule, &Driver::cuModuleUnload> module;
    CUfunction self_test = nullptr;
};

// Loading waits for every running kernel, so a second umsh_open() uses what the first one loaded.
std::shared_ptr<const Kernels> kernels_in(CUcontext context, bool may_load) {
    static std::mutex mutex;
    static std::map<CUcontext, std::weak_ptr<const Kernels>> loaded;
    const std::lock_guard lock(mutex);
    std::erase_if(loaded, [](const auto &entry) { return entry.second.expired(); });
    std::shared_ptr<const Kernels> kernels = loaded[context].lock();
    if (kernels == nullptr && may_load)
        loaded[context] = kernels = std::make_shared<const Kernels>(context);
    return kernels;
}

// Its context must be current while it is made.
class EventFence final : public TimedFence {
public:
    enum class Timing { off, on };

    EventFence(CUcontext context, Timing timing) : start(context), end(context), context_(context) {
        if (timing == Timing::on)
            UMSH_CU(cuEventCreate, start.out(), CU_EVENT_DEFAULT);
        UMSH_CU(cuEventCreate, end.out(), timing == Timing::on ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
    }

    bool passed() override {
        const Current current(context_);
        return is_ready(driver().cuEventQuery(end.get()), "cuEventQuery");
    }

    uint64_t run_ns() override {
        const Current current(context_);
        float milliseconds = 0;
        UMSH_CU(cuEventElapsedTime, &milliseconds, start.get(), end.get());
        return static_cast<uint64_t>(milliseconds * 1e6F);
    }

    Event start;
    Event end;

private:
    CUcontext context_;
};

class CudaDevice final : public Device {
public:
    CudaDevice(Survey survey, CUcontext adopted)
        : survey_(std::move(survey)), context_(survey_.device, adopted),
          user_stream_(make_stream(context_.get(), Priority::normal)),
          private_stream_(make_stream(context_.get(), Priority::highest)), gates_(context_.get()),
          own_lines_(context_.get()) {
        // Making a stream can wait for running kernels too, so none is made later.
        for (size_t made = 0; made < relay_count; ++made)
            relays_.push_back(make_stream(context_.get(), Priority::normal));
        side_context_ = side_context_of(
            survey_.device, [&] { return earlier_work_has_ended(); },
            [&](CUcontext side) { return unregisters_beside_work(side); });
        survey_.routes[UMSH_ROUTE_REGISTERED].release_blocks = side_context_ == nullptr;
    }

    const DeviceFacts &facts() const override { return survey_.facts; }
    const RouteFacts &route(umsh_route route) const override { return survey_.routes.at(route); }

    std::unique_ptr<Mapping> map(const MapRequest &request) override {
        check_request(*this, request);
        const Current current(context_.get());
        return map_route(context_.get(), side_context_ ? side_context_->get() : context_.get(), survey_,
                         request);
    }

    std::unique_ptr<Fence> fence(umsh_queue queue) override {
        const Current current(context_.get());
        auto fence = std::make_unique<EventFence>(context_.get(), EventFence::Timing::off);
        UMSH_CU(cuEventRecord, fence->end.get(), uncaptured(queue));
        return fence;
    }

    // The caller may record or destroy the event next, so a spare stream takes down its present state.
    std::unique_ptr<Fence> fence_of_event(umsh_event event) override {
        const Current current(context_.get());
        const std::lock_guard lock(relay_mutex_);
        // Behind an earlier event the fence is late, but never early.
        const auto relay = std::find_if(relays_.begin(), relays_.end() - 1, is_idle);
        UMSH_CU(cuStreamWaitEvent, relay->get(), static_cast<CUevent>(event), 0);
        return fence(relay->get());
    }

    std::unique_ptr<Fence> fence_of_context() override {
        if (driver().record_context_event == nullptr)
            return nullptr;
        const Current current(context_.get());
        auto fence = std::make_unique<EventFence>(context_.get(), EventFence::Timing::off);
        check(driver().record_context_event(context_.get(), fence->end.get()), "cuCtxRecordEvent");
        return fence;
    }

    void finish() override {
        const Current current(context_.get());
        check(driver().cuCtxSynchronize(), "cuCtxSynchronize");
    }

    std::unique_ptr<Gate> gate(umsh_queue queue) override {
        const Current current(context_.get());
        return gates_.close(uncaptured(queue));
    }

    std::unique_ptr<OwnLine> own_line() override { return own_lines_.take(); }

    // A fault shows on every stream of the context. Querying the user's would break a capture on it.
    void poll() override {
        const Current current(context_.get());
        is_idle(private_stream_);
    }

    umsh_queue private_queue() const override { return private_stream_.get(); }

    bool load_self_test() override {
        if (kernels_ == nullptr)
            kernels_ = kernels_in(context_.get(), false);
        if (kernels_ == nullptr && earlier_work_has_ended())
            kernels_ = kernels_in(context_.get(), true);
        return kernels_ != nullptr;
    }

    std::unique_ptr<TimedFence> launch_self_test(Mapping &scratch) override {
        const Current current(context_.get());
        CUstream stream = private_stream_.get();
        auto fence = std::make_unique<EventFence>(context_.get(), EventFence::Timing::on);
        void *arguments[] = {static_cast<void *>(&scratch.device)};
        UMSH_CU(cuEventRecord, fence->start.get(), stream);
        UMSH_CU(cuLaunchKernel, kernels_->self_test, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr);
        UMSH_CU(cuEventRecord, fence->end.get(), stream);
        return fence;
    }

    umsh_cuda_report cuda() const override {
        return {.context = context_.get(), .stream = user_stream_.get(), .ordinal = survey_.ordinal};
    }

    umsh_opencl_report opencl() const override {
        fail(UMSH_UNSUPPORTED, "%s is a CUDA device and has no OpenCL handles", facts().id.c_str());
    }

private:
    static constexpr size_t relay_count = 3;
    static constexpr std::chrono::milliseconds unregistering_limit{250};

    // Work that outlasts one wait is taken for a resident kernel, and not waited for again.
    bool earlier_work_has_ended() {
        if (resident_work_ != nullptr && !resident_work_->passed())
            return false;
        resident_work_ = fence_of_context();
        for (const Patience patience(UMSH_SECOND); resident_work_ != nullptr && !resident_work_->passed();)
            if (!patience.pause())
                return false;
        return true;
    }

    // No document promises it, so a page is unregistered while a stream of this context is held up.
    bool unregisters_beside_work(CUcontext side) {
        const Current current(context_.get());
        MappedPages page;
        page.map_private(base_page(), 0);
        std::unique_ptr<Mapping> mapping =
            map_route(context_.get(), side, survey_,
                      {.route = UMSH_ROUTE_REGISTERED, .size = page.size, .pages = page.address});
        std::future<void> unregistered; // waited for last, once the gate has opened
        const std::unique_ptr<Gate> gate = gates_.close(private_stream_.get());
        unregistered = std::async(std::launch::async, [&] { mapping.reset(); });
        return unregistered.wait_for(unregistering_limit) == std::future_status::ready &&
               !is_idle(private_stream_);
    }

    Survey survey_;
    const ContextHold context_;
    std::shared_ptr<const SideContext> side_context_; // null where registered pages wait for an idle device
    std::shared_ptr<const Kernels> kernels_;
    std::unique_ptr<Fence> resident_work_;
    const Stream user_stream_;
    const Stream private_stream_;
    std::mutex relay_mutex_;
    std::vector<Stream> relays_;
    Gates gates_;
    OwnLines own_lines_;
};

std::vector<DeviceFacts> list_devices() {
    std::vector<DeviceFacts> list;
    for (const CUdevice device : all_devices())
        list.push_back(facts_of(device, list.size()));
    return list;
}

size_t ordinal_of(CUcontext context, const std::vector<CUdevice> &devices) {

    const Current current(context);
    CUdevice device = 0;
    UMSH_CU(cuCtxGetDevice, &device);
    return static_cast<size_t>(std::ranges::find(devices, device) - devices.begin());
}

std::unique_ptr<Device> open_device(size_t index, void *application_context) {
    const std::vector<CUdevice> devices = all_devices();
    auto *adopted = static_cast<CUcontext>(application_context);
    const size_t ordinal = adopted != nullptr ? ordinal_of(adopted, devices) : index;
    Survey survey = survey_device(devices.at(ordinal), ordinal);
    if (!survey.facts.kernel_protocols)
        fail(UMSH_UNSUPPORTED, "%s has compute capability %u.%u; libumsh needs 7.0", survey.facts.id.c_str(),
             survey.facts.architecture / 10, survey.facts.architecture % 10);
    return std::make_unique<CudaDevice>(std::move(survey), adopted);
}

} // namespace
} // namespace umsh::cuda

const umsh::Runtime umsh::cuda_runtime{cuda::list_devices, cuda::open_device};
