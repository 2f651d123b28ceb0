// SPDX-License-Identifier: Apache-2.0
#include "no_device.h"

#include <pthread.h>

#include "memory/pages.h"
#include "plan/request.h"

namespace umsh {
namespace {

constexpr const char *no_context =
    "the object was imported or attached without a context, so it has no device";

class CpuMapping final : public Mapping {
public:
    explicit CpuMapping(void *pages) { host = static_cast<std::byte *>(pages); }
    void set_arg(_cl_kernel *, uint32_t, size_t, size_t) override { refuse_device(); }
};

class PassedFence final : public Fence {
public:
    bool passed() override { return true; }
};

class NoDevice final : public Device {
public:
    const DeviceFacts &facts() const override { return facts_; }
    const RouteFacts &route(umsh_route route) const override {
        return route == UMSH_ROUTE_SYSTEM ? system_ : absent_;
    }
    std::unique_ptr<Mapping> map(const MapRequest &request) override {
        return std::make_unique<CpuMapping>(request.pages);
    }

    // With no queue there is no work, but a hand-over still has a dma-buf's sync to do.
    std::unique_ptr<Fence> fence(umsh_queue queue) override {
        if (queue != nullptr)
            refuse_device();
        return std::make_unique<PassedFence>();
    }
    std::unique_ptr<OwnLine> own_line() override { return nullptr; }
    void poll() override {}
    umsh_queue private_queue() const override { return nullptr; }

    std::unique_ptr<Fence> fence_of_event(umsh_event) override { refuse_device(); }
    std::unique_ptr<Gate> gate(umsh_queue) override { refuse_device(); }
    std::unique_ptr<TimedFence> launch_self_test(Mapping &) override { refuse_device(); }
    umsh_cuda_report cuda() const override { refuse_device(); }
    umsh_opencl_report opencl() const override { refuse_device(); }

private:
    const DeviceFacts facts_{.id = "no device"};
    const RouteFacts system_{.own_pages = true, .read_only = true, .granularity = base_page()};
    const RouteFacts absent_{.refusal = no_context};
};

// Each object without a device has a context to itself, but one thread watches them all.
struct CommonWatcher {
    std::mutex mutex;
    std::weak_ptr<Watcher> watcher;
} common;

[[gnu::constructor]] void forget_watcher_in_children() {
    pthread_atfork(nullptr, nullptr, [] { new (&common) CommonWatcher; });
}

umsh_context *open_without_device() {
    const std::lock_guard lock(common.mutex);
    auto *context = new umsh_context(std::make_unique<NoDevice>(), {}, common.watcher.lock());
    common.watcher = context->watcher;
    return context;
}

} // namespace

void refuse_device() {
    fail(UMSH_UNSUPPORTED, "%s", no_context);
}

OptionalContext::OptionalContext(umsh_context *given)
    : own_(given != nullptr ? nullptr : open_without_device(), umsh_close),
      context_(given != nullptr ? checked(given, "context") : *own_) {}

const RouteChoice &route_without_device(const RouteRequest &request) {
    check_request(request);
    if (request.route > UMSH_ROUTE_SYSTEM)
        refuse_device();
    static constexpr RouteChoice choice{
        .route = UMSH_ROUTE_SYSTEM,
        .scope = UMSH_SCOPE_KERNEL_BOUNDARY,
        .evidence = UMSH_EVIDENCE_UNSUPPORTED,
        .scope_limit = no_context,
        .backing_method = no_context,
        .plan = plan::select(UMSH_PLATFORM_GENERIC_OPENCL, {.route = UMSH_ROUTE_SYSTEM})};
    return choice;
}

} // namespace umsh
