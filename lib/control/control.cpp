// SPDX-License-Identifier: Apache-2.0
#include "control.h"

#include <cstring>

#include <umsh/device/slots.h>

#include "arguments.h"
#include "share/attach.h"
#include "share/peers.h"

namespace umsh {
namespace {

constexpr const char *no_seq_cst = "a mutex needs sequentially consistent fences, which this device lacks";

const RouteChoice &widest_control_route(umsh_context &context) {
    return choose_route(context, RouteRequest{.control = true});
}

} // namespace

umsh_scope control_scope(umsh_scope scope) {
    check_value(scope, UMSH_SCOPE_DEFAULT, UMSH_SCOPE_RUNNING_KERNEL, "options->scope");
    return scope == UMSH_SCOPE_DEFAULT ? UMSH_SCOPE_RUNNING_KERNEL : scope;
}

ControlMemory create_control_memory(umsh_context &context, umsh_descriptor descriptor, umsh_scope scope,
                                    uint32_t exportable) {
    scope = control_scope(scope);
    check_value(exportable, 0, 1, "options->exportable");
    descriptor.version = UMSH_LAYOUT_VERSION;
    if (exportable != 0)
        return create_exportable_control(context, descriptor, scope);
    Ref<umsh_memory> binding = bind_control(context, umsh_layout_size(&descriptor), scope);
    if (descriptor.kind == UMSH_LAYOUT_MUTEX && !context.device->facts().seq_cst_fences)
        fail(UMSH_UNSUPPORTED, "%s", no_seq_cst);
    descriptor.poll_ns = binding->choice->poll_ns;
    descriptor.wait_limit_ns = binding->choice->wait_limit_ns;
    std::memcpy(binding->host, &descriptor, sizeof descriptor);
    auto *shared = reinterpret_cast<uint64_t *>(binding->host);
    return {std::move(binding), descriptor, shared};
}

uint32_t direction_flag(umsh_direction direction) {
    if (direction != UMSH_TO_GPU && direction != UMSH_TO_CPU)
        fail(UMSH_INVALID_ARGUMENT, "direction is %u; it must be UMSH_TO_GPU or UMSH_TO_CPU", direction);
    return direction == UMSH_TO_CPU ? uint32_t{UMSH_LAYOUT_GPU_LEADS} : 0;
}

Control::Control(Kind kind, ControlMemory memory)
    : Object(kind), memory_(std::move(memory.binding)), descriptor_(memory.descriptor),
      shared_(memory.shared), side_(memory.side),
      // Whichever process sets a signal from its CPU does so in the CPU's count, as queues do.
      lines_(kind == Kind::channel ? side_ : UMSH_CPU), peers_(std::move(memory.peers)),
      // An attached end carries on from its last process, so its state stays in the object.
      gpu_line_(memory.attached ? nullptr : context().device->own_line()) {}

Control::~Control() {
    if (lent_)
        context().watcher->remove(peers_.get());
}

umsh_handle Control::cuda_handle() const {
    const auto shared = reinterpret_cast<uintptr_t>(memory_->mapping->device + memory_->mapping_offset);
    return {descriptor_, shared,
            gpu_line_ ? gpu_line_->address : shared + uint64_t{UMSH_LINE_OWN + 1} * UMSH_LINE};
}

void Control::check_alive() const {
    try {
        context().device->poll();
    } catch (const Error &error) {
        if (error.status == UMSH_DEVICE_LOST)
            found_lost_ = true;
        throw;
    }
    if (peer_gone())
        fail(UMSH_PEER_GONE, "peer gone");
}

umsh_side Control::awaited_by(umsh_side side) const {
    if (kind() == Kind::signal)
        return (descriptor_.flags & UMSH_LAYOUT_GPU_LEADS) != 0 ? UMSH_GPU : UMSH_CPU;
    return side == UMSH_CPU ? UMSH_GPU : UMSH_CPU;
}

bool Control::peer_gone() const noexcept {
    if (!peers_ || !peers_->gone(awaited_by(side_)))
        return false;
    umsh_port_acquire();
    return true;
}

bool Control::count_is_corrupt() const {
    const umsh_endpoint end = endpoint();
    if (kind() != Kind::channel || !leads() || umsh_has(&end, UMSH_LAYOUT_SINGLE_SENDER))
        return false;
    // The claim is compared only with a count that held both before and after it.
    const uint64_t *count = umsh_their(&end, UMSH_LINE_COUNT);
    const uint64_t before = umsh_port_own_load(count);
    const uint32_t claimed = umsh_claim_end(umsh_port_own_load(end.own + UMSH_OWN_STATE));
    return claimed - static_cast<uint32_t>(before) > umsh_ring_capacity(&end) &&
           umsh_port_own_load(count) == before;
}

void Control::lend_to_kernels() const {
    if (!peers_ || lent_.load(std::memory_order_relaxed))
        return;
    context().watcher->add(peers_.get(), [this, was_gone = false]() mutable {
        const bool gone = peers_->gone(awaited_by(UMSH_GPU));
        if (std::exchange(was_gone, gone) || gone)
            tell_kernels(gone);
        return true;
    });
    lent_ = true;
}

void Control::tell_kernels(bool gone) const {
    const umsh_endpoint end = endpoint();
    uint64_t *word = umsh_line(&end, UMSH_LINE_CANCEL);
    if (!gone)
        __atomic_fetch_and(word, ~UMSH_CANCEL_PEER_GONE, __ATOMIC_RELEASE);
    else if ((umsh_port_load(word) & UMSH_CANCEL_PEER_GONE) == 0)
        umsh_port_own_or(word, UMSH_CANCEL_PEER_GONE);
}

const umsh_memory &binding_of(const Object &object) {
    if (object.kind() == Kind::memory)
        return static_cast<const umsh_memory &>(object);
    return static_cast<const Control &>(object).memory();
}

const Control &checked_control(const umsh_object *handle) {
    const Object &object = checked_object(handle);
    if (object.kind() == Kind::memory)
        fail(UMSH_INVALID_ARGUMENT, "object is a binding; this call takes a signal, token, mutex or channel");
    return static_cast<const Control &>(object);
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
            ours.scope_limit = "a queue acts between kernels";
        } else if (kind == UMSH_CONTROL_MUTEX && !context->device->facts().seq_cst_fences) {
            ours.scope = UMSH_SCOPE_KERNEL_BOUNDARY;
            ours.evidence = UMSH_EVIDENCE_UNSUPPORTED;
            ours.scope_limit = no_seq_cst;
        }
        write_report(report, ours);
    });
}

umsh_status umsh_resume(umsh_object *object) {
    return guard([&] {
        const umsh_endpoint end = checked_control(object).endpoint();
        uint64_t *word = umsh_line(&end, UMSH_LINE_CANCEL);
        // The watcher may change another bit of the word meanwhile.
        for (uint64_t count = umsh_port_own_load(word);
             count % 2 != 0 && !umsh_port_own_swap_if(word, count, count + 1);)
            count = umsh_port_own_load(word);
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
