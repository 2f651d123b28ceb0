// SPDX-License-Identifier: Apache-2.0
// Tokens and mutexes: the objects that can guard a range of a binding.
#include <umsh/device/mutex_protocol.h>
#include <umsh/device/token_protocol.h>

#include "arguments.h"
#include "objects.h"
#include "policy/maintenance.h"
#include "retry.h"

using namespace umsh;

namespace {

GuardedRange guarded_range(const umsh_context &context, const umsh_guard_options &options) {
    if (options.memory == nullptr) {
        if (options.offset != 0 || options.length != 0)
            fail(UMSH_INVALID_ARGUMENT, "options name a range but no memory");
        return {};
    }
    umsh_memory &memory = checked(options.memory, "options->memory");
    if (memory.context != &context)
        fail(UMSH_INVALID_ARGUMENT, "options->memory belongs to another context");
    const size_t length =
        check_range(options.offset, options.length == 0 ? UMSH_WHOLE : options.length, memory.size);
    if (options.scope != UMSH_SCOPE_KERNEL_BOUNDARY && memory.choice->scope != UMSH_SCOPE_RUNNING_KERNEL)
        fail(UMSH_UNSUPPORTED,
             "options->memory can be shared only at kernel boundaries (UMSH_SCOPE_KERNEL_BOUNDARY): %s",
             memory.choice->scope_limit);
    return {Ref(memory), options.offset, length};
}

template <typename Handle>
Handle *create(umsh_context &context, umsh_descriptor descriptor, const umsh_guard_options *given) {
    const auto options = read_options(given);
    check_value(options.reserved, 0, 0, "options->reserved");
    GuardedRange range = guarded_range(context, options);
    return new Handle(create_control_memory(context, descriptor, options.scope, 0), std::move(range));
}

umsh_status refresh_if_taken(umsh_status status, const GuardedRange &range) {
    if (status == UMSH_OK && range.memory)
        invalidate(*range.memory, range.offset, range.length);
    return status;
}

void write_back(const GuardedRange &range) {
    if (range.memory)
        flush(*range.memory, range.offset, range.length);
}

} // namespace

umsh_status umsh_token_create(umsh_context *context, umsh_side first, const umsh_guard_options *options,
                              umsh_token **token) {
    return guard([&] {
        umsh_token *&result = output(token, "token");
        checked(context, "context");
        check_value(first, UMSH_CPU, UMSH_GPU, "first");
        const uint32_t flags = first == UMSH_GPU ? uint32_t{UMSH_LAYOUT_GPU_LEADS} : 0;
        result = create<umsh_token>(*context, {.kind = UMSH_LAYOUT_TOKEN, .flags = flags}, options);
    });
}

void umsh_token_destroy(umsh_token *token) {
    release_handle(token);
}

umsh_status umsh_acquire(umsh_token *token, uint64_t timeout_ns) {
    return guard([&] {
        const umsh_status status =
            retry(checked(token, "token"), timeout_ns, [&](umsh_endpoint &end, const umsh_timer &timer) {
                return token->alone(end, [&] { return umsh_token_try_take(&end, &timer); });
            });
        return refresh_if_taken(status, token->range);
    });
}

umsh_status umsh_release(umsh_token *token) {
    return guard([&] {
        umsh_endpoint end = checked(token, "token").endpoint();
        write_back(token->range);
        if (token->alone(end, [&] { return umsh_token_pass(&end); }) != UMSH_OK)
            fail(UMSH_INVALID_STATE, "the CPU has not acquired the token");
    });
}

umsh_status umsh_mutex_create(umsh_context *context, const umsh_guard_options *options, umsh_mutex **mutex) {
    return guard([&] {
        umsh_mutex *&result = output(mutex, "mutex");
        result = create<umsh_mutex>(checked(context, "context"), {.kind = UMSH_LAYOUT_MUTEX}, options);
    });
}

void umsh_mutex_destroy(umsh_mutex *mutex) {
    release_handle(mutex);
}

umsh_status umsh_lock(umsh_mutex *mutex, uint64_t timeout_ns) {
    return guard([&] {
        umsh_endpoint end = checked(mutex, "mutex").endpoint();

        HostTimer timer(*mutex, timeout_ns);
        timer.follow(end.own); // a waiter that sleeps while the queue moves would never find the mutex free
        const umsh_status status = explain(umsh_mutex_enter(&end, &timer));
        if (status == UMSH_OK)
            mutex->locked.store(true, std::memory_order_relaxed);
        return refresh_if_taken(status, mutex->range);
    });
}

umsh_status umsh_try_lock(umsh_mutex *mutex) {
    return umsh_lock(mutex, 0);
}

umsh_status umsh_unlock(umsh_mutex *mutex) {
    return guard([&] {
        umsh_endpoint end = checked(mutex, "mutex").endpoint();
        if (!mutex->locked.exchange(false, std::memory_order_relaxed))
            fail(UMSH_INVALID_STATE, "no CPU thread holds the mutex");
        write_back(mutex->range);
        end.state = umsh_port_own_load(end.own); // any thread may unlock what another locked
        return umsh_mutex_leave(&end);
    });
}
