// SPDX-License-Identifier: Apache-2.0
#include "launch/native.h"

namespace launch {
namespace {

const Runtime &runtime_of(const umsh_context *context) {
    const auto device = ask<umsh_device_report>(umsh_context_info, context);
#ifdef HAVE_CUDA
    if (device.backend == UMSH_BACKEND_CUDA)
        return cuda_runtime;
#endif
#ifdef HAVE_OPENCL
    if (device.backend == UMSH_BACKEND_OPENCL)
        return opencl_runtime;
#endif
    throw Error(UMSH_UNSUPPORTED, std::string("this program was built without kernels for ") + device.id);
}

} // namespace

void throw_status(umsh_status status) {
    throw Error(status, umsh_error_message());
}

bool keeping_opencl_builds = false;

void keep_opencl_builds() {
    keeping_opencl_builds = true;
}

Queue::Queue(umsh_context *context, Kind kind) : native_(runtime_of(context).queue(context, kind)) {}

Queue::~Queue() = default;

umsh_queue Queue::handle() const {
    return native_->handle();
}

void Queue::finish() {
    native_->finish();
}

bool Queue::done() {
    return native_->done();
}

KernelStopper::~KernelStopper() {
    umsh_cancel(object);
    try {
        queue.finish();
    } catch (const Error &) {
        // The device is lost, which its next use reports.
    }
}

Program::Program(umsh_context *context, const Kernels &kernels)
    : native_(runtime_of(context).program(context, kernels)), queue_(context, Queue::Kind::contexts_own) {}

Program::~Program() = default;

void Program::start(Queue &queue, const char *name, uint32_t groups, uint32_t threads, Arguments arguments) {
    native_->start(queue.handle(), {name, groups, threads, arguments});
    queue.native_->launched();
}

void Program::run_handed_over(const char *name, uint32_t groups, uint32_t threads, Arguments arguments) {
    for (const Argument &argument : arguments)
        if (argument.memory != nullptr)
            check(umsh_hand_to_gpu(argument.memory, 0, UMSH_WHOLE, queue_.handle()));
    start(queue_, name, groups, threads, arguments);
    for (const Argument &argument : arguments)
        if (argument.memory != nullptr)
            check(umsh_hand_to_cpu(argument.memory, 0, UMSH_WHOLE, queue_.handle(), UMSH_FOREVER));
    finish();
}

} // namespace launch
