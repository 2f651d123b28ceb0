// SPDX-License-Identifier: Apache-2.0
// The stand-in OpenCL runtime: contexts, queues, events, programs and kernels.
#include "opencl_call.h"

namespace stand_in::opencl {
namespace {

struct Context : Object {
    static constexpr const char *kind = "context";
};

struct Program : Object {
    static constexpr const char *kind = "program";
    bool uses_lsc = false;
};

template <typename Type, typename Handle>
cl_int retain(Handle handle) {
    return call("clRetain", Role::plain,
                [&] { ++entry_of(handle, Type::kind, CL_INVALID_VALUE).references; });
}

template <typename Type, typename Handle>
cl_int let_go(Handle handle) {
    return call("clRelease", Role::releases, [&] { release(handle, Type::kind, CL_INVALID_VALUE); });
}

Queue &queue_of(cl_command_queue queue) {
    return find<Queue>(queue, CL_INVALID_COMMAND_QUEUE);
}

void add_contexts_and_queues() {
    table.clCreateContext = [](const cl_context_properties *, cl_uint, const cl_device_id *,
                               void (*)(const char *, const void *, size_t, void *), void *, cl_int *code) {
        return create<cl_context>("clCreateContext", code, [] { return make(Context{}); });
    };
    table.clRetainContext = retain<Context>;
    table.clReleaseContext = let_go<Context>;
    table.clGetContextInfo = [](cl_context, cl_context_info name, size_t room, void *value, size_t *size) {
        return call("clGetContextInfo", Role::plain, [&] {
            require(name == CL_CONTEXT_DEVICES, CL_INVALID_VALUE);
            Answer{room, value, size}(&the_device);
        });
    };
    table.clCreateCommandQueue = [](cl_context context, cl_device_id, cl_command_queue_properties properties,
                                    cl_int *code) {
        return create<cl_command_queue>("clCreateCommandQueue", code, [&] {
            Queue *queue = make_queue();
            queue->dispatch = &table;
            queue->context = context;
            queue->profiles = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
            return queue;
        });
    };
    table.clReleaseCommandQueue = [](cl_command_queue queue) {
        return call("clReleaseCommandQueue", Role::releases, [&] {
            queue_of(queue).flush();
            release(queue, Queue::kind, CL_INVALID_COMMAND_QUEUE);
        });
    };
    table.clGetCommandQueueInfo = [](cl_command_queue queue, cl_command_queue_info name, size_t room,
                                     void *value, size_t *size) {
        return call("clGetCommandQueueInfo", Role::plain, [&] {
            require(name == CL_QUEUE_CONTEXT, CL_INVALID_VALUE);
            Answer{room, value, size}(queue_of(queue).context);
        });
    };
    table.clFlush = [](cl_command_queue queue) {
        return call("clFlush", Role::submits, [&] { queue_of(queue).flush(); });
    };
    table.clFinish = [](cl_command_queue queue) {
        return call("clFinish", Role::submits, [&] {
            queue_of(queue).flush();
            wait_for_device();
        });
    };
}

void add_events() {
    table.clEnqueueMarkerWithWaitList = [](cl_command_queue queue, cl_uint, const cl_event *,
                                           cl_event *event) {
        return call("clEnqueueMarkerWithWaitList", Role::submits, [&] { enqueue(queue, nullptr, event); });
    };
    table.clEnqueueBarrierWithWaitList = [](cl_command_queue queue, cl_uint count, const cl_event *awaited,
                                            cl_event *event) {
        return call("clEnqueueBarrierWithWaitList", Role::submits, [&] {
            require(count == 1, CL_INVALID_EVENT_WAIT_LIST);
            const std::shared_ptr<Moment> end = find<Event>(*awaited, CL_INVALID_EVENT_WAIT_LIST).end;
            const auto opened = [end] { return end->reached; };
            enqueue(queue, opened, event);
        });
    };
    table.clCreateUserEvent = [](cl_context, cl_int *code) {
        return create<cl_event>("clCreateUserEvent", code,
                                [] { return make(Event{.end = std::make_shared<Moment>()}); });
    };
    table.clSetUserEventStatus = [](cl_event event, cl_int) {
        return call("clSetUserEventStatus", Role::releases,
                    [&] { find<Event>(event, CL_INVALID_EVENT).end->reached = true; });
    };
    table.clRetainEvent = retain<Event>;
    table.clReleaseEvent = let_go<Event>;
    table.clGetEventInfo = [](cl_event handle, cl_event_info name, size_t room, void *value, size_t *size) {
        return call("clGetEventInfo", Role::plain, [&] {
            const Event &event = find<Event>(handle, CL_INVALID_EVENT);
            if (name == CL_EVENT_COMMAND_QUEUE)
                return Answer{room, value, size}(event.queue);
            advance();
            const cl_int unfinished = device().lost ? CL_OUT_OF_RESOURCES : CL_SUBMITTED;
            Answer{room, value, size}(event.end->reached ? CL_COMPLETE : unfinished);
        });
    };
    table.clGetEventProfilingInfo = [](cl_event handle, cl_profiling_info name, size_t room, void *value,
                                       size_t *size) {
        return call("clGetEventProfilingInfo", Role::plain, [&] {
            const Event &event = find<Event>(handle, CL_INVALID_EVENT);
            require(event.timed && event.end->reached, CL_PROFILING_INFO_NOT_AVAILABLE);
            Answer{room, value, size}((name == CL_PROFILING_COMMAND_END ? event.end : event.start)->time_ns);
        });
    };
}

void add_kernels() {
    table.clCreateProgramWithSource = [](cl_context, cl_uint, const char **, const size_t *, cl_int *code) {
        return create<cl_program>("clCreateProgramWithSource", code, [] { return make(Program{}); });
    };
    table.clBuildProgram = [](cl_program program, cl_uint, const cl_device_id *, const char *options,
                              void (*)(cl_program, void *), void *) {
        return call("clBuildProgram", Role::plain, [&] {
            const bool lsc = std::strstr(options, "-DUMSH_INTEL_LSC") != nullptr;
            require(!lsc || has_lsc(), CL_BUILD_PROGRAM_FAILURE);
            find<Program>(program, CL_INVALID_PROGRAM).uses_lsc = lsc;
        });
    };
    table.clGetProgramBuildInfo = [](cl_program, cl_device_id, cl_program_build_info, size_t room,
                                     void *value, size_t *size) {
        return call("clGetProgramBuildInfo", Role::plain, [&] {
            Answer{room, value, size}.text("LSC not supported on this platform");
        });
    };
    table.clReleaseProgram = let_go<Program>;
    table.clCreateKernel = [](cl_program program, const char *, cl_int *code) {
        return create<cl_kernel>("clCreateKernel", code, [&] {
            return make(Kernel{{}, find<Program>(program, CL_INVALID_PROGRAM).uses_lsc});
        });
    };
    table.clReleaseKernel = let_go<Kernel>;
    table.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel handle, cl_uint, const size_t *,
                                      const size_t *, const size_t *, cl_uint, const cl_event *,
                                      cl_event *event) {
        return call("clEnqueueNDRangeKernel", Role::submits, [&] {
            const Kernel &kernel = find<Kernel>(handle, CL_INVALID_KERNEL);
            require(kernel.argument.region != nullptr, CL_INVALID_KERNEL_ARGS);
            enqueue(queue, self_test(kernel.argument, kernel.uses_lsc), event);
        });
    };
}

} // namespace

void set_argument(cl_kernel kernel, const Argument &argument) {
    if (argument.region == nullptr)
        complain("the runtime accepts this pointer, but the kernel would fault on it");
    (kernel == opencl_kernel() ? device().last_argument : find<Kernel>(kernel, CL_INVALID_KERNEL).argument) =
        argument;
}

void enqueue(cl_command_queue queue, Work work, cl_event *event) {
    Queue &on = queue_of(queue);
    on.hold_from_here();
    const std::shared_ptr<Moment> start = on.mark();
    if (work)
        on.add(std::move(work));
    if (event != nullptr)
        *event = reinterpret_cast<cl_event>(make(Event{{}, start, on.mark(), &on, on.profiles}));
}

void add_queue_functions() {
    add_contexts_and_queues();
    add_events();
    add_kernels();
}

} // namespace stand_in::opencl
