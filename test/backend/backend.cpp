// SPDX-License-Identifier: Apache-2.0
// The backend that doc/extending.md builds, step by step. Its device is the CPU, and its kernels are threads.
#include <cstring>

#include "arguments.h"
#include "backend.h"
#include "control/control.h"
#include "device/runtimes.h"
#include "device/self_test_kernel.h"
#include "queue.h"
#include "threads.h"

namespace umsh {
namespace {

using threads::Event;
using threads::Queue;

[[noreturn]] void lacks(const char *what) {
    fail(UMSH_UNSUPPORTED, "the threads backend has no %s", what);
}

// Step 1: the facts.

std::vector<DeviceFacts> list_threads() {
    return {{.id = "threads:0",
             .name = "CPU threads",
             .driver = "std::async",
             .backend = UMSH_BACKEND_THREADS,
             .kind = UMSH_DEVICE_CPU,
             .kernel_protocols = true,
             .seq_cst_fences = true}};
}

const RouteFacts in_place{
    .own_pages = true, .backing_promised = true, .live_promised = true, .granularity = base_page()};
const RouteFacts by_copy{.own_pages = true, .needs_hand_over = true, .granularity = base_page()};
const RouteFacts absent{.refusal = "threads work on the library's pages, or on a copy of them"};

// Step 2: the mappings.

class InPlace : public Mapping {
public:
    explicit InPlace(const MapRequest &request) { host = device = static_cast<std::byte *>(request.pages); }

    void set_arg(_cl_kernel *, uint32_t, size_t, size_t) override { lacks("OpenCL kernels"); }
};

Queue &queue_or(Queue &fallback, umsh_queue queue) {
    return queue != nullptr ? *static_cast<Queue *>(queue) : fallback;
}

// As some OpenCL runtimes do, this gives kernels a copy that only a hand-over updates.
class ByCopy final : public InPlace {
public:
    ByCopy(const MapRequest &request, Queue &fallback)
        : InPlace(request), copy_(request.size), default_(fallback) {
        device = copy_.data();
    }

    void hand_to_gpu(size_t offset, size_t length, umsh_queue queue) override {
        queue_or(default_, queue).push([=, this] { std::memcpy(device + offset, host + offset, length); });
    }

    void hand_to_cpu(size_t offset, size_t length, umsh_queue queue) override {
        queue_or(default_, queue).push([=, this] { std::memcpy(host + offset, device + offset, length); });
    }

private:
    std::vector<std::byte> copy_;
    Queue &default_;
};

// Step 3: fences and gates.

class EventFence final : public TimedFence {
public:
    explicit EventFence(Event event) : event_(std::move(event)) {}

    bool passed() override {
        return !event_.valid() || event_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    }
    uint64_t run_ns() override { return event_.get(); }

private:
    Event event_;
};

class PromiseGate final : public Gate {
public:
    explicit PromiseGate(Queue &queue) {
        queue.push([opened = open_.get_future().share()] { opened.wait(); });
    }
    ~PromiseGate() override { open_.set_value(); }

private:
    std::promise<void> open_;
};

// Step 4: the device, and its self-test.

class ThreadDevice final : public Device {
public:
    const DeviceFacts &facts() const override { return facts_; }

    const RouteFacts &route(umsh_route route) const override {
        return route == UMSH_ROUTE_SYSTEM ? in_place : route == UMSH_ROUTE_HOST_BUFFER ? by_copy : absent;
    }

    std::unique_ptr<Mapping> map(const MapRequest &request) override {
        check_request(*this, request);
        if (request.route == UMSH_ROUTE_SYSTEM)
            return std::make_unique<InPlace>(request);
        return std::make_unique<ByCopy>(request, default_queue);
    }

    std::unique_ptr<Fence> fence(umsh_queue queue) override {
        return std::make_unique<EventFence>(queue_or(default_queue, queue).last());
    }

    std::unique_ptr<Gate> gate(umsh_queue queue) override {
        return std::make_unique<PromiseGate>(queue_or(default_queue, queue));
    }

    std::unique_ptr<TimedFence> launch_self_test(Mapping &scratch) override {
        auto *words = reinterpret_cast<uint64_t *>(scratch.device);
        return std::make_unique<EventFence>(private_.push([words] { umsh_self_test(words); }));
    }

    umsh_queue private_queue() const override { return &private_; }
    std::unique_ptr<OwnLine> own_line() override { return nullptr; }
    void poll() override {} // A thread starts by itself, and its faults end the process.

    std::unique_ptr<Fence> fence_of_event(umsh_event) override { lacks("events for applications"); }
    umsh_cuda_report cuda() const override { lacks("CUDA context"); }
    umsh_opencl_report opencl() const override { lacks("OpenCL context"); }

    Queue default_queue;

private:
    const DeviceFacts facts_ = list_threads().front();
    mutable Queue private_;
};

// Step 5: the row in the table. This table takes the place of lib/device/backends.cpp.

std::unique_ptr<Device> open_threads(size_t /*index*/, void * /*application_context*/) {
    return std::make_unique<ThreadDevice>();
}

constexpr Runtime threads_runtime{list_threads, open_threads};

constinit Backend table[] = {{"cuda", nullptr}, {"opencl", nullptr}, {"threads", &threads_runtime}};

} // namespace

constinit const std::span<Backend> backends = table;

} // namespace umsh

// Step 6: the calls for applications. Every context here has the one backend.

umsh_status umsh_threads_launch(umsh_context *context, void (*kernel)(void *), void *argument) {
    return umsh::guard([&] {
        auto &device = static_cast<umsh::ThreadDevice &>(*umsh::checked(context, "context").device);
        device.default_queue.push([=] { kernel(argument); });
    });
}

umsh_status umsh_threads_handle(const umsh_object *object, umsh_handle *handle) {
    return umsh::guard([&] {
        const umsh::Control &control = umsh::checked_control(object);
        control.lend_to_kernels();
        umsh::required(handle, "handle") = control.cuda_handle();
    });
}
