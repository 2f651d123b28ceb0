/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * The bodies of kernel.h's calls: their checks, and their waits around the protocols' steps.
 */
#ifndef UMSH_DEVICE_CALLS_H
#define UMSH_DEVICE_CALLS_H

#include "channel_protocol.h"
#include "mutex_protocol.h"
#include "signal_protocol.h"
#include "token_protocol.h"

/** @cond */
enum umsh_verb {
    UMSH_DO_SET,
    UMSH_DO_WAIT,
    UMSH_DO_ACQUIRE,
    UMSH_DO_RELEASE,
    UMSH_DO_LOCK,
    UMSH_DO_UNLOCK,
    UMSH_DO_SEND,
    UMSH_DO_RECEIVE,
    UMSH_DO_BORROW,
    UMSH_DO_PUBLISH,
    UMSH_DO_RETURN,
    UMSH_DO_CLOSE
};

/* A call's arguments and results. It is taken apart again at compile time. */
typedef struct umsh_call {
    enum umsh_verb verb;
    bool ordered;
    uint64_t timeout_ns;
    uint64_t value; /* a signal's, a slot's address, or the messages moved */
    umsh_bytes messages;
    size_t size;
    size_t count;
} umsh_call;

UMSH_INLINE umsh_timer umsh_call_timer(const umsh_endpoint *end, uint64_t timeout_ns) {
    const uint64_t limit = end->descriptor.wait_limit_ns;
    return umsh_port_timer(timeout_ns < limit ? timeout_ns : limit, end->descriptor.poll_ns, end->team);
}

/* The body of a function that repeats `step`, which may use `timer`, for at most `timeout_ns`. */
#define UMSH_WAIT_FOR(end, timeout_ns, step)                                                                 \
    umsh_timer timer = umsh_call_timer(end, timeout_ns);                                                     \
    umsh_status status = UMSH_OK;                                                                            \
    UMSH_RETRY(status, end, &timer, step)                                                                    \
    return status

UMSH_INLINE umsh_status umsh_call_set(umsh_endpoint *signal, const umsh_call *call) {
    if (!umsh_leads(signal))
        return UMSH_INVALID_STATE;
    umsh_signal_raise(signal, call->value, call->ordered);
    return UMSH_OK;
}

UMSH_INLINE umsh_status umsh_call_wait(umsh_endpoint *signal, const umsh_call *call) {
    UMSH_WAIT_FOR(signal, call->timeout_ns, umsh_signal_try_wait(signal, call->value, call->ordered, &timer));
}

UMSH_INLINE umsh_status umsh_call_acquire(umsh_endpoint *token, const umsh_call *call) {
    UMSH_WAIT_FOR(token, call->timeout_ns, umsh_token_try_take(token, &timer));
}

UMSH_INLINE umsh_status umsh_call_lock(umsh_endpoint *mutex, const umsh_call *call) {
    umsh_timer timer = umsh_call_timer(mutex, call->timeout_ns);
    return umsh_mutex_enter(mutex, &timer);
}

UMSH_INLINE umsh_status umsh_call_borrow(umsh_endpoint *channel, const umsh_call *call,
                                         UMSH_SHARED uint8_t **slot) {
    UMSH_WAIT_FOR(channel, call->timeout_ns, umsh_channel_try_borrow(channel, slot, &timer));
}

UMSH_INLINE umsh_status umsh_call_transfer(umsh_endpoint *channel, const umsh_call *call, bool sending,
                                           size_t *done) {
    if (umsh_leads(channel) != sending)
        return UMSH_INVALID_STATE;
    if (call->size != channel->descriptor.message_size || (!sending && call->count == 0))
        return UMSH_INVALID_ARGUMENT;
    const uint32_t size = (uint32_t)call->size;
    UMSH_WAIT_FOR(
        channel, call->timeout_ns,
        sending ? umsh_channel_try_send_all(channel, call->messages, size, call->count, done, call->ordered)
                : umsh_channel_try_receive(channel, call->messages, size, call->count, done, call->ordered,
                                           &timer));
}

/* Whether this is one tagged message that passes every check, and that the team can hold in hand. Of the
 * flags in `mask`, just those in `wanted` must be set. The flags and the size share one comparison. */
UMSH_INLINE bool umsh_is_quick(const umsh_endpoint *channel, const umsh_call *call, uint32_t mask,
                               uint32_t wanted) {
    const bool gpu_leads = (call->verb == UMSH_DO_SEND) == (channel->side == UMSH_GPU);
    const uint32_t flags = channel->descriptor.flags & (mask | UMSH_LAYOUT_TAGGED | UMSH_LAYOUT_GPU_LEADS);
    wanted |= UMSH_LAYOUT_TAGGED | (gpu_leads ? (uint32_t)UMSH_LAYOUT_GPU_LEADS : 0);
    return call->count == 1 &&
           umsh_words_for((uint32_t)call->size) <= umsh_words_in_hand(channel->team) * channel->team.size &&
           ((flags ^ wanted) | (call->size ^ channel->descriptor.message_size)) == 0;
}

UMSH_INLINE bool umsh_sent_at_once(umsh_endpoint *channel, const umsh_call *call) {
    const uint32_t alone = UMSH_LAYOUT_SINGLE_SENDER;
    const uint32_t size = (uint32_t)call->size;
    if (umsh_is_quick(channel, call, alone, alone) && umsh_claim_grants(channel->state))
        return umsh_tagged_send_at_once(channel, call->messages, size, call->ordered, true);
    return umsh_is_quick(channel, call, alone, 0) && !channel->found_busy &&
           umsh_tagged_send_at_once(channel, call->messages, size, call->ordered, false);
}

/* Not UMSH_WAIT_FOR, so that a message's arrival leads straight back to the caller. */
UMSH_INLINE umsh_status umsh_receive_quickly(umsh_endpoint *channel, umsh_call *call) {
    umsh_timer timer = umsh_call_timer(channel, call->timeout_ns);
    while (umsh_tagged_try_read(channel, call->messages, (uint32_t)call->size, 1, &timer) == 0) {
        const umsh_status status = umsh_team_pause(channel, &timer);
        if (status != UMSH_OK)
            return status;
    }
    umsh_tagged_give_back(channel, 1, call->ordered);
    call->value = 1;
    return UMSH_OK;
}

UMSH_INLINE umsh_status umsh_call_channel(umsh_endpoint *channel, umsh_call *call) {
    umsh_status status = UMSH_OK;
    size_t moved = 0;
    UMSH_SHARED uint8_t *slot = (UMSH_SHARED uint8_t *)call->value;
    if (call->verb == UMSH_DO_SEND || call->verb == UMSH_DO_RECEIVE)
        status = umsh_call_transfer(channel, call, call->verb == UMSH_DO_SEND, &moved);
    else if (call->verb == UMSH_DO_BORROW)
        status = umsh_call_borrow(channel, call, &slot);
    else if (call->verb == UMSH_DO_CLOSE)
        umsh_ring_close(channel);
    else
        status = umsh_leads(channel) == (call->verb == UMSH_DO_PUBLISH) ? umsh_channel_end_loan(channel, slot)
                                                                        : UMSH_INVALID_STATE;
    call->value = call->verb == UMSH_DO_BORROW ? (uintptr_t)slot : moved;
    return status;
}

UMSH_INLINE umsh_status umsh_dispatch(umsh_endpoint *end, umsh_call *call) {
    /* umsh_attach() leaves only a channel the flag that these look for. */
    if (call->verb == UMSH_DO_SEND && umsh_sent_at_once(end, call)) {
        call->value = 1;
        return UMSH_OK;
    }
    if (call->verb == UMSH_DO_RECEIVE && umsh_is_quick(end, call, 0, 0))
        return umsh_receive_quickly(end, call);
    const uint32_t kind = end->descriptor.kind;
    if (call->verb <= UMSH_DO_WAIT && kind == UMSH_LAYOUT_SIGNAL)
        return call->verb == UMSH_DO_SET ? umsh_call_set(end, call) : umsh_call_wait(end, call);
    if ((call->verb == UMSH_DO_ACQUIRE || call->verb == UMSH_DO_RELEASE) && kind == UMSH_LAYOUT_TOKEN)
        return call->verb == UMSH_DO_ACQUIRE ? umsh_call_acquire(end, call) : umsh_token_pass(end);
    if ((call->verb == UMSH_DO_LOCK || call->verb == UMSH_DO_UNLOCK) && kind == UMSH_LAYOUT_MUTEX)
        return call->verb == UMSH_DO_LOCK ? umsh_call_lock(end, call) : umsh_mutex_leave(end);
    return call->verb >= UMSH_DO_SEND && kind == UMSH_LAYOUT_CHANNEL ? umsh_call_channel(end, call)
                                                                     : UMSH_BAD_LAYOUT;
}

#ifdef UMSH_PORT_DELEGATES
/* Out of line and free of barriers, so that the compiler's work-group passes see only a call. */
static __attribute__((noinline, unused)) umsh_status umsh_dispatch_alone(umsh_endpoint *end,
                                                                         umsh_call *call) {
    umsh_endpoint alone = *end;
    alone.team = umsh_thread();
    const umsh_status status = umsh_dispatch(&alone, call);

    *end = alone;
    return status;
}
#endif

/* Makes a call for the endpoint's team. */
UMSH_INLINE umsh_status umsh_perform(umsh_endpoint *end, umsh_call *call) {
#ifdef UMSH_PORT_DELEGATES
    const umsh_team team = end->team;
    if (team.is_group) {
        umsh_endpoint copy = *end;
        umsh_call asked = *call;
        const uint32_t status = umsh_delegate_begin(team) ? umsh_dispatch_alone(&copy, &asked) : 0;
        *end = copy;
        end->team = team;
        call->value = umsh_delegate_share_word(team, asked.value);
        return (umsh_status)umsh_delegate_share(team, status);
    }
#endif
    return umsh_dispatch(end, call);
}

/* A call that takes no buffer and gives only a status. */
UMSH_INLINE umsh_status umsh_do(umsh_endpoint *end, enum umsh_verb verb, bool ordered, uint64_t value,
                                uint64_t timeout_ns) {
    umsh_call call = {verb, ordered, timeout_ns, value, UMSH_NO_BYTES(end), 0, 0};
    return umsh_perform(end, &call);
}

UMSH_INLINE umsh_status umsh_move(umsh_endpoint *channel, enum umsh_verb verb, bool ordered,
                                  umsh_bytes messages, size_t size, size_t count, uint64_t timeout_ns,
                                  size_t *moved) {
    umsh_call call = {verb, ordered, timeout_ns, 0, messages, size, count};
    const umsh_status status = umsh_perform(channel, &call);
    if (moved)
        *moved = call.value;
    return status;
}
/** @endcond */

#endif
