// SPDX-License-Identifier: Apache-2.0
#include "control.h"

#include <cstring>

#include <umsh/device/slots.h>

#include "arguments.h"

namespace umsh {
namespace {

constexpr const char *no_seq_cst = "a mutex needs sequentially consistent fences, which this device lacks";

const RouteChoice &widest_control_route(umsh_context &context) {
    return choose_route(context, RouteRequest{.control = true});
}

} // namespace

ControlMemory create_control_memory(umsh_context &context, umsh_descriptor descriptor, umsh_scope scope,
                                    uint32_t exportable) {
    check_value(scope, UMSH_SCOPE_DEFAULT, UMSH_SCOPE_RUNNING_KERNEL, "options->scope");
    check_value(exportable, 0, 0, "options->exportable");
    if (scope == UMSH_SCOPE_DEFAULT)
        scope = UMSH_SCOPE_RUNNING_KERNEL;
    Ref<umsh_memory> binding = bind_control(context, umsh_layout_size(&descriptor), scope);
    if (descriptor.kind == UMSH_LAYOUT_MUTEX && !context.device->facts().seq_cst_fences)
        fail(UMSH_UNSUPPORTED, "%s", no_seq_cst);
    descriptor.version = UMSH_LAYOUT_VERSION;
    descriptor.poll_ns = binding->choice->poll_ns;
    descriptor.wait_limit_ns = binding->choice->wait_limit_ns;
    std::memcpy(binding->host, &descriptor, sizeof descriptor);
    return {std::move(binding), descriptor};
}

uint32_t direction_flag(umsh_direction direction) {
    if (direction != UMSH_TO_GPU && direction != UMSH_TO_CPU)
        fail(UMSH_INVALID_ARGUMENT, "direction is %u; it must be UMSH_TO_GPU or UMSH_TO_CPU", direction);
    return direction == UMSH_TO_CPU ? uint32_t{UMSH_LAYOUT_GPU_LEADS} : 0;
}

umsh_status explain(umsh_status status) noexcept {
    switch (status) {
    case UMSH_TIMEOUT:
        return set_error(status, "the deadline passed before the other side did its part");
    case UMSH_CANCELLED:
        return set_error(status, "the object is cancelled; umsh_resume() lets calls wait again");
    case UMSH_CLOSED:
        return set_error(status, "the channel is closed");
    case UMSH_BAD_LAYOUT:
        return set_error(status, "an index in the channel's shared memory is corrupt");
    default:
        return status;
    }
}

Control::Control(Kind kind, ControlMemory memory)
    : Object(kind), memory_(std::move(memory.binding)), descriptor_(memory.descriptor),
      gpu_line_(context().device->own_line()) {}

umsh_handle Control::cuda_handle() const {
    const auto shared = reinterpret_cast<uintptr_t>(memory_->mapping->device + memory_->mapping_offset);
    return {descriptor_, shared,
            gpu_line_ ? gpu_line_->address : shared + uint64_t{UMSH_LINE_OWN + 1} * UMSH_LINE};
}

void Control::check_alive() const {
    context().device->poll();
}

const Control &checked_control(const umsh_object *handle) {
    const Object &object = checked_object(handle);
    if (object.kind() == Kind::memory)
        fail(UMSH_INVALID_ARGUMENT, "object is a binding; this call takes a signal, token, mutex or channel");
    return static_cast<const Control &>(object);
}

umsh_status HostTimer::pause(umsh_timer *timer) noexcept {
    return guard([&] { return static_cast<HostTimer *>(timer)->wait_.pause() ? UMSH_OK : UMSH_TIMEOUT; });
}

} // namespace umsh

using namespace umsh;

umsh_status umsh_control_info(umsh_context *context, umsh_control_kind kind, umsh_control_report *report) {
    return guard([&] {
        checked(context, "context");
        check_value(kind, UMSH_CONTROL_SIGNAL, UMSH_CONTROL_QUEUE_SIGNAL, "kind");
        const RouteChoice &route = widest_control_route(*context);
        umsh_control_report ours{sizeof ours, route.scope, route.evidence, route.scope_limit,
                                 route.wait_limit_ns};
        if (kind == UMSH_CONTROL_QUEUE_SIGNAL) {
            ours.scope = UMSH_SCOPE_KERNEL_BOUNDARY;
            ours.evidence = UMSH_EVIDENCE_GUARANTEED;
            ours.limit = "a queue acts between kernels";
        } else if (kind == UMSH_CONTROL_MUTEX && !context->device->facts().seq_cst_fences) {
            ours.scope = UMSH_SCOPE_KERNEL_BOUNDARY;
            ours.evidence = UMSH_EVIDENCE_UNSUPPORTED;
            ours.limit = no_seq_cst;
        }
        write_report(report, ours);
    });
}

umsh_status umsh_resume(umsh_object *object) {
    return guard([&] {
        const umsh_endpoint end = checked_control(object).endpoint();
        uint64_t *word = umsh_line(&end, UMSH_LINE_CANCEL);
        const uint64_t count = umsh_port_own_load(word);
        if (count % 2 != 0)
            umsh_port_own_swap_if(word, count, count + 1);
    });
}

umsh_status umsh_cancel(umsh_object *object) {
    return guard([&] {
        const Control &control = checked_control(object);
        const umsh_endpoint end = control.endpoint();
        umsh_port_own_or(umsh_line(&end, UMSH_LINE_CANCEL), 1);
        control.on_cancel();
    });
}

const umsh_memory *umsh_control_memory(const umsh_object *object) {
    const umsh_memory *memory = nullptr;
    guard([&] { memory = &checked_control(object).memory(); });
    return memory;
}
