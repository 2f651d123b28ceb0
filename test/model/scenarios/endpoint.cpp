// SPDX-License-Identifier: Apache-2.0
#include "endpoint.h"

namespace model {
namespace {

umsh_status count_one(umsh_status status, size_t *count) {
    *count = status == UMSH_OK ? 1 : 0;
    return status;
}

} // namespace

Object::Object(const char *name, umsh_descriptor descriptor) {
    descriptor.version = UMSH_LAYOUT_VERSION;
    descriptor.wait_limit_ns = UMSH_FOREVER;
    const uint64_t size = umsh_layout_size(&descriptor);
    const bool plain = descriptor.kind == UMSH_LAYOUT_CHANNEL && (descriptor.flags & UMSH_LAYOUT_TAGGED) == 0;
    const uint64_t words = plain ? umsh_plain_offset(&descriptor) : size;
    const auto shared = reinterpret_cast<uintptr_t>(allocate(name, words, Region::words));
    allocate("slots", size - words, Region::slots);
    handle = {descriptor, shared, shared + uint64_t{UMSH_LINE_OWN + 1} * UMSH_LINE};
    turn = allocate<uint64_t>("turn", Region::words);
}

umsh_endpoint Object::view(umsh_side side) const {
    umsh_endpoint end{reinterpret_cast<uint64_t *>(handle.shared), nullptr, handle.descriptor, umsh_thread(),
                      side};
    end.own = umsh_our(&end, UMSH_LINE_OWN);
    return end;
}

void Object::cancel(uint64_t bits) const {
    const umsh_endpoint end = view(UMSH_CPU);
    umsh_port_own_or(umsh_line(&end, UMSH_LINE_CANCEL), bits);
}

Endpoint::Endpoint(const Object &object, umsh_side side, Team team)
    : object_(object), end_(side == UMSH_GPU ? umsh_attach(object.handle, team) : object.view(side)) {}

void Endpoint::attach_again() {
    if (in_kernel())
        end_ = umsh_attach(object_.handle, end_.team);
}

template <typename Step>
umsh_status Endpoint::alone(Step step) {
    model::lock(object_.turn);
    umsh_endpoint_resume(&end_);
    const umsh_status status = step();
    model::unlock(object_.turn);
    return status;
}

template <typename Step>
umsh_status Endpoint::channel_step(Step step) {
    return umsh_leads(&end_) && !umsh_has(&end_, UMSH_LAYOUT_SINGLE_SENDER) ? step() : alone(step);
}

template <typename Step>
umsh_status Endpoint::retry(uint64_t timeout_ns, Step step) {
    end_ = object_.view(UMSH_CPU);
    umsh_timer timer = start_timer(timeout_ns);
    umsh_status status = UMSH_OK;
    UMSH_RETRY(status, &end_, &timer, step(&timer))
    return status;
}

umsh_status Endpoint::set(uint64_t value, bool ordered) {
    if (in_kernel())
        return ordered ? umsh_set(&end_, value) : umsh_set_relaxed(&end_, value);
    return alone([&] {
        umsh_signal_raise(&end_, value, ordered);
        return UMSH_OK;
    });
}

umsh_status Endpoint::wait(uint64_t value, uint64_t timeout_ns, bool ordered) {
    if (in_kernel())
        return ordered ? umsh_wait(&end_, value, timeout_ns) : umsh_wait_relaxed(&end_, value, timeout_ns);
    return retry(timeout_ns,
                 [&](umsh_timer *timer) { return umsh_signal_try_wait(&end_, value, ordered, timer); });
}

umsh_status Endpoint::acquire(uint64_t timeout_ns) {
    if (in_kernel())
        return umsh_acquire(&end_, timeout_ns);
    return retry(timeout_ns,
                 [&](umsh_timer *timer) { return alone([&] { return umsh_token_try_take(&end_, timer); }); });
}

umsh_status Endpoint::release() {
    return in_kernel() ? umsh_release(&end_) : alone([&] { return umsh_token_pass(&end_); });
}

umsh_status Endpoint::lock(uint64_t timeout_ns) {
    if (in_kernel())
        return umsh_lock(&end_, timeout_ns);
    end_ = object_.view(UMSH_CPU);
    umsh_timer timer = start_timer(timeout_ns);
    return umsh_mutex_enter(&end_, &timer);
}

umsh_status Endpoint::unlock() {
    if (in_kernel())
        return umsh_unlock(&end_);
    end_ = object_.view(UMSH_CPU);
    end_.state = umsh_port_own_load(end_.own);
    return umsh_mutex_leave(&end_);
}

umsh_status Endpoint::send(uint8_t *messages, size_t count, uint64_t timeout_ns, size_t *sent, bool ordered) {
    const uint32_t size = end_.descriptor.message_size;
    *sent = 0;
    if (in_kernel() && ordered)
        return umsh_send_batch(&end_, messages, size, count, timeout_ns, sent);
    if (in_kernel())
        return count_one(umsh_send_relaxed(&end_, messages, size, timeout_ns), sent);
    return retry(timeout_ns, [&](umsh_timer *) {
        return channel_step(
            [&] { return umsh_channel_try_send_all(&end_, messages, size, count, sent, ordered); });
    });
}

umsh_status Endpoint::receive(uint8_t *messages, size_t count, uint64_t timeout_ns, size_t *received,
                              bool ordered) {
    const uint32_t size = end_.descriptor.message_size;
    *received = 0;
    if (in_kernel() && ordered)
        return umsh_receive_batch(&end_, messages, size, count, timeout_ns, received);
    if (in_kernel())
        return count_one(umsh_receive_relaxed(&end_, messages, size, timeout_ns), received);
    return retry(timeout_ns, [&](umsh_timer *timer) {
        return alone(
            [&] { return umsh_channel_try_receive(&end_, messages, size, count, received, ordered, timer); });
    });
}

umsh_status Endpoint::borrow(uint64_t timeout_ns, void **slot) {
    if (in_kernel())
        return umsh_borrow(&end_, timeout_ns, slot);
    uint8_t *bytes = nullptr;
    const umsh_status status = retry(timeout_ns, [&](umsh_timer *timer) {
        return channel_step([&] { return umsh_channel_try_borrow(&end_, &bytes, timer); });
    });
    *slot = bytes;
    return status;
}

umsh_status Endpoint::end_loan(const void *slot) {
    if (in_kernel())
        return umsh_leads(&end_) ? umsh_publish(&end_, slot) : umsh_return(&end_, slot);
    end_ = object_.view(UMSH_CPU);
    return channel_step([&] { return umsh_channel_end_loan(&end_, static_cast<const uint8_t *>(slot)); });
}

umsh_status Endpoint::close() {
    if (in_kernel())
        return umsh_channel_close(&end_);
    return alone([&] {
        umsh_ring_close(&end_);
        return UMSH_OK;
    });
}

void expect_status(umsh_status got, umsh_status expected) {
    if (got != expected)
        violate("wrong status: %u, not %u", unsigned{got}, unsigned{expected});
}

} // namespace model
