// SPDX-License-Identifier: Apache-2.0
// An open OpenCL device: its queues, fences, gates and self-test kernel.
#include <algorithm>
#include <mutex>

#include "error.h"
#include "mappings.h"

// Generated.
#include "opencl_device_headers.h"
#include "opencl_self_test.h"

namespace umsh::ocl {
namespace {

void flush(cl_command_queue queue) {
    check_submission(clFlush(queue), "clFlush");
}

class EventFence final : public TimedFence {
public:
    bool passed() override {
        cl_int state = CL_QUEUED;
        check_submission(
            clGetEventInfo(event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr),
            "clGetEventInfo");
        if (state < 0)
            fail_with(UMSH_DEVICE_LOST, state, "queued work");
        return state == CL_COMPLETE;
    }

    uint64_t run_ns() override {
        return time_of(CL_PROFILING_COMMAND_END) - time_of(CL_PROFILING_COMMAND_START);
    }

    Event event;

private:
    cl_ulong time_of(cl_profiling_info moment) const {
        return query<cl_ulong>("clGetEventProfilingInfo", clGetEventProfilingInfo, event.get(), moment);
    }
};

// Submits the command that `enqueue` puts on `queue`, and returns its end.
std::unique_ptr<EventFence> submit(cl_command_queue queue, const char *call, const auto &enqueue) {
    auto fence = std::make_unique<EventFence>();
    cl_event event = nullptr;
    check_submission(enqueue(&event), call);
    fence->event.reset(event);
    flush(queue);
    return fence;
}

class UserEventGate final : public Gate {
public:
    explicit UserEventGate(cl_context context)
        : event(create("clCreateUserEvent", clCreateUserEvent, context)) {}
    ~UserEventGate() override { clSetUserEventStatus(event.get(), CL_COMPLETE); }

    const Event event;
};

class OpenClDevice final : public Device {
public:
    OpenClDevice(cl_device_id device, size_t index, cl_context adopted) {
        session_.survey = survey_device(device, index);
        session_.device = device;
        if (adopted != nullptr) {
            check(clRetainContext(adopted), "clRetainContext");
            session_.context.reset(adopted);
        } else {
            const cl_context_properties properties[] = {
                CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(session_.survey.platform), 0};
            session_.context.reset(
                create("clCreateContext", clCreateContext, properties, 1, &device, nullptr, nullptr));
        }
        session_.user_queue = make_queue(0);
        session_.private_queue = make_queue(CL_QUEUE_PROFILING_ENABLE);
        build_self_test();
    }

    const DeviceFacts &facts() const override { return session_.survey.facts; }
    const RouteFacts &route(umsh_route route) const override { return session_.survey.routes.at(route); }

    std::unique_ptr<Mapping> map(const MapRequest &request) override {
        check_request(*this, request);
        return map_route(session_, request);
    }

    std::unique_ptr<Fence> fence(umsh_queue queue) override {
        cl_command_queue resolved = session_.resolve(queue);
        return submit(resolved, "clEnqueueMarkerWithWaitList",
                      [&](cl_event *end) { return clEnqueueMarkerWithWaitList(resolved, 0, nullptr, end); });
    }

    std::unique_ptr<Fence> fence_of_event(umsh_event event) override {
        auto fence = std::make_unique<EventFence>();
        auto *given = static_cast<cl_event>(event);
        check(clRetainEvent(given), "clRetainEvent");
        fence->event.reset(given);
        // A user event has no queue.
        if (auto *queue =
                query<cl_command_queue>("clGetEventInfo", clGetEventInfo, given, CL_EVENT_COMMAND_QUEUE))
            flush(queue);
        return fence;
    }

    std::unique_ptr<Gate> gate(umsh_queue queue) override {
        cl_command_queue resolved = session_.resolve(queue);
        auto gate = std::make_unique<UserEventGate>(session_.context.get());
        cl_event opened = gate->event.get();
        // A barrier with a wait list waits for nothing else, which suits out-of-order queues too.
        check_submission(clEnqueueBarrierWithWaitList(resolved, 1, &opened, nullptr),
                         "clEnqueueBarrierWithWaitList");
        flush(resolved);
        return gate;
    }

    std::unique_ptr<OwnLine> own_line() override { return nullptr; }

    // OpenCL reports a fault only through an event, so one marker at a time trails the user's work.
    void poll() override {
        const std::unique_lock lock(poll_mutex_, std::try_to_lock);
        if (!lock)
            return;
        std::unique_ptr<Fence> marker = std::move(marker_);
        if (marker == nullptr || marker->passed())
            marker = fence(nullptr);
        else
            flush(session_.user_queue.get());
        if (!marker->passed())
            marker_ = std::move(marker);
    }

    umsh_queue private_queue() const override { return session_.private_queue.get(); }

    std::unique_ptr<TimedFence> launch_self_test(Mapping &scratch) override {
        // A fresh kernel, because NVIDIA's runtime refuses a buffer where an SVM pointer has been.
        const Kernel kernel(create("clCreateKernel", clCreateKernel, self_test_.get(), "umsh_self_test"));
        scratch.set_arg(kernel.get(), 0, 0, 0);
        cl_command_queue queue = session_.private_queue.get();
        const size_t one = 1;
        return submit(queue, "clEnqueueNDRangeKernel", [&](cl_event *end) {
            return clEnqueueNDRangeKernel(queue, kernel.get(), 1, nullptr, &one, &one, 0, nullptr, end);
        });
    }

    umsh_cuda_report cuda() const override {
        fail(UMSH_UNSUPPORTED, "%s is an OpenCL device and has no CUDA handles", facts().id.c_str());
    }

    umsh_opencl_report opencl() const override {
        return {.context = session_.context.get(),
                .device = session_.device,
                .queue = session_.user_queue.get(),
                .source = opencl_device_headers,
                .build_options = session_.survey.build_options.c_str()};
    }

private:
    Queue make_queue(cl_command_queue_properties properties) const {
        return Queue(create("clCreateCommandQueue", clCreateCommandQueue, session_.context.get(),
                            session_.device, properties));
    }

    void build_self_test() {
        const char *source = opencl_self_test;
        self_test_.reset(create("clCreateProgramWithSource", clCreateProgramWithSource,
                                session_.context.get(), 1, &source, nullptr));
        const cl_int code = clBuildProgram(self_test_.get(), 1, &session_.device,
                                           session_.survey.build_options.c_str(), nullptr, nullptr);
        if (code == CL_BUILD_PROGRAM_FAILURE)
            fail(UMSH_DRIVER_ERROR, "%s cannot build the self-test kernel: %s", facts().id.c_str(),
                 query_list<std::string>("clGetProgramBuildInfo", clGetProgramBuildInfo, self_test_.get(),
                                         session_.device, CL_PROGRAM_BUILD_LOG)
                     .c_str());
        check(code, "clBuildProgram");
    }

    Session session_;
    Program self_test_;
    std::mutex poll_mutex_;
    std::unique_ptr<Fence> marker_;
};

std::vector<DeviceFacts> list_devices() {
    std::vector<DeviceFacts> list;
    for (cl_device_id device : all_devices())
        list.push_back(survey_device(device, list.size()).facts);
    return list;
}

// A sub-device goes by the id of the device that it was cut from.
size_t index_of(cl_device_id device, const std::vector<cl_device_id> &devices) {
    for (; device != nullptr;
         device = query<cl_device_id>("clGetDeviceInfo", clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE))
        if (const auto found = std::ranges::find(devices, device); found != devices.end())
            return static_cast<size_t>(found - devices.begin());
    fail(UMSH_NO_DEVICE, "the OpenCL loader does not list the device of options->opencl_context");
}

std::unique_ptr<Device> open_device(size_t index, void *application_context) {
    const std::vector<cl_device_id> devices = all_devices();
    auto *adopted = static_cast<cl_context>(application_context);
    if (adopted == nullptr)
        return std::make_unique<OpenClDevice>(devices.at(index), index, nullptr);
    const auto members = query_list<std::vector<cl_device_id>>("clGetContextInfo on options->opencl_context",
                                                               clGetContextInfo, adopted, CL_CONTEXT_DEVICES);
    const auto named = std::ranges::find_if(
        members, [&](cl_device_id member) { return index_of(member, devices) == index; });
    cl_device_id device = named != members.end() ? *named : members.at(0);
    return std::make_unique<OpenClDevice>(device, index_of(device, devices), adopted);
}

} // namespace
} // namespace umsh::ocl

const umsh::Runtime umsh::opencl_runtime{ocl::list_devices, ocl::open_device};
