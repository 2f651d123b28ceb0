// SPDX-License-Identifier: Apache-2.0
#include <array>
#include <map>
#include <mutex>
#include <tuple>

#include "launch/native.h"
#include "launch/vendor.h"

namespace launch {
namespace {

template <auto Release>
struct Releaser {
    template <typename Handle>
    void operator()(Handle handle) const {
        Release(handle);
    }
};

template <typename Handle, auto Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

void check_opencl(cl_int result, const char *call, const std::string &detail = {}) {
    if (result != CL_SUCCESS)
        throw Error(UMSH_DRIVER_ERROR, call + detail + " failed: OpenCL error " + std::to_string(result));
}

class CommandQueue final : public NativeQueue {
public:
    CommandQueue(umsh_context *context, Queue::Kind kind) {
        const umsh_opencl_report opencl = opencl_of(context);
        queue_ = opencl.queue;
        if (kind == Queue::Kind::separate) {
            cl_int result = CL_SUCCESS;
            queue_ = clCreateCommandQueueWithProperties(opencl.context, opencl.device, nullptr, &result);
            check_opencl(result, "clCreateCommandQueueWithProperties");
            owned_.reset(queue_);
        }
    }

    ~CommandQueue() override { clFinish(queue_); }

    umsh_queue handle() const override { return queue_; }

    void finish() override {
        marker_.reset();
        check_opencl(clFinish(queue_), "clFinish");
    }

    void launched() override { marker_.reset(); }

    bool done() override {
        if (!marker_) {
            cl_event event = nullptr;
            check_opencl(clEnqueueMarkerWithWaitList(queue_, 0, nullptr, &event),
                         "clEnqueueMarkerWithWaitList");
            marker_.reset(event);
            check_opencl(clFlush(queue_), "clFlush");
        }
        cl_int state = CL_QUEUED;
        check_opencl(
            clGetEventInfo(marker_.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr),
            "clGetEventInfo");
        if (state < 0)
            check_opencl(state, "a kernel");
        return state == CL_COMPLETE;
    }

private:
    cl_command_queue queue_;
    Owned<cl_command_queue, clReleaseCommandQueue> owned_;
    Owned<cl_event, clReleaseEvent>
        marker_; // Behind the last launch. Made on demand, to keep launches cheap.
};

using SharedProgram = std::shared_ptr<std::remove_pointer_t<cl_program>>;

std::string build_log(cl_program program, cl_device_id device) {
    size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    std::string log(size, '\0');
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
    return log;
}

SharedProgram build(const umsh_opencl_report &opencl, const Kernels &kernels) {
    std::array sources{opencl.source, kernels.opencl_source};
    cl_int result = CL_SUCCESS;
    cl_program created =
        clCreateProgramWithSource(opencl.context, sources.size(), sources.data(), nullptr, &result);
    check_opencl(result, "clCreateProgramWithSource");
    SharedProgram program(created, clReleaseProgram);
    result = clBuildProgram(created, 1, &opencl.device, opencl.build_options, nullptr, nullptr);
    if (result != CL_SUCCESS)
        throw Error(UMSH_DRIVER_ERROR, "clBuildProgram failed: OpenCL error " + std::to_string(result) +
                                           "\n" + build_log(created, opencl.device));
    return program;
}

SharedProgram build_or_reuse(const umsh_opencl_report &opencl, const Kernels &kernels) {
    if (!keeping_opencl_builds)
        return build(opencl, kernels);
    // Never destroyed: the runtime may have shut down by then.
    static auto &kept = *new std::map<std::tuple<cl_context, const Kernels *, std::string>, SharedProgram>;
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    SharedProgram &program = kept[{opencl.context, &kernels, opencl.build_options}];
    if (!program)
        program = build(opencl, kernels);
    return program;
}

class BuiltProgram final : public NativeProgram {
public:
    BuiltProgram(umsh_context *context, const Kernels &kernels)
        : program_(build_or_reuse(opencl_of(context), kernels)) {}

    void start(umsh_queue queue, const Launch &launch) override {
        cl_kernel kernel = kernel_named(launch.name);
        cl_uint index = 0;
        for (const Argument &argument : launch.arguments)
            set_argument(kernel, index++, argument, launch.name);

        auto *const commands = static_cast<cl_command_queue>(queue);
        const size_t local = launch.threads;
        const size_t global = local * launch.groups;
        check_opencl(
            clEnqueueNDRangeKernel(commands, kernel, 1, nullptr, &global, &local, 0, nullptr, nullptr),
            "clEnqueueNDRangeKernel");
        check_opencl(clFlush(commands), "clFlush");
    }

private:
    static void set_argument(cl_kernel kernel, cl_uint index, const Argument &argument, const char *name) {
        if (argument.bytes == nullptr)
            return check(umsh_opencl_set_arg(
                kernel, index, argument.memory != nullptr ? argument.memory : argument.control));
        if (const cl_int result = clSetKernelArg(kernel, index, argument.size, argument.bytes))
            check_opencl(result, name,
                         "'s argument " + std::to_string(index) + ", of " + std::to_string(argument.size) +
                             " bytes,");
    }

    cl_kernel kernel_named(const char *name) {
        if (const auto found = kernels_.find(name); found != kernels_.end())
            return found->second.get();
        cl_int result = CL_SUCCESS;
        cl_kernel kernel = clCreateKernel(program_.get(), name, &result);
        check_opencl(result, "clCreateKernel of ", name);
        kernels_[name].reset(kernel);
        return kernel;
    }

    SharedProgram program_;
    std::map<std::string, Owned<cl_kernel, clReleaseKernel>, std::less<>> kernels_;
};

} // namespace

const Runtime opencl_runtime = runtime_with<CommandQueue, BuiltProgram>();

} // namespace launch
