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
#ifdef UMSH_PORT_DELEGATES
#define UMSH_ACTS(end) umsh_delegate_begin((end)->callers)
#define UMSH_OUTCOME(end, status) (umsh_status) umsh_delegate_share((end)->callers, status)
#define UMSH_RESULT(end, value) umsh_delegate_share_word((end)->callers, value)
#else
#define UMSH_ACTS(end) true
#define UMSH_OUTCOME(end, status) (status)
#define UMSH_RESULT(end, value) (value)
#endif

/* Makes `call` for the endpoint's team, if the object is of that kind. */
#define UMSH_CALL(end, layout_kind, call)                                                                    \
    UMSH_OUTCOME(end, !UMSH_ACTS(end)                           ? UMSH_OK                                    \
                      : (end)->descriptor.kind == (layout_kind) ? (call)                                     \
                                                                : UMSH_BAD_LAYOUT)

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

UMSH_INLINE umsh_status umsh_call_set(umsh_endpoint *signal, uint64_t value, bool ordered) {
    if (!umsh_leads(signal))
        return UMSH_INVALID_STATE;
    umsh_signal_raise(signal, value, ordered);
    return UMSH_OK;
}

UMSH_INLINE umsh_status umsh_call_wait(umsh_endpoint *signal, uint64_t value, uint64_t timeout_ns,
                                       bool ordered) {
    UMSH_WAIT_FOR(signal, timeout_ns, umsh_signal_try_wait(signal, value, ordered, &timer));
}

UMSH_INLINE umsh_status umsh_call_acquire(umsh_endpoint *token, uint64_t timeout_ns) {
    UMSH_WAIT_FOR(token, timeout_ns, umsh_token_try_take(token, &timer));
}

UMSH_INLINE umsh_status umsh_call_lock(umsh_endpoint *mutex, uint64_t timeout_ns) {
    umsh_timer timer = umsh_call_timer(mutex, timeout_ns);
    return umsh_mutex_enter(mutex, &timer);
}

UMSH_INLINE umsh_status umsh_call_borrow(umsh_endpoint *channel, uint64_t timeout_ns,
                                         UMSH_SHARED uint8_t **slot) {
    UMSH_WAIT_FOR(channel, timeout_ns, umsh_channel_try_borrow(channel, slot, &timer));
}

UMSH_INLINE umsh_status umsh_call_end_loan(umsh_endpoint *channel, const UMSH_SHARED void *slot,
                                           bool sending) {
    return umsh_leads(channel) == sending ? umsh_channel_end_loan(channel, (const UMSH_SHARED uint8_t *)slot)
                                          : UMSH_INVALID_STATE;
}

/* A send or a receive: its arguments, and how many messages it has moved. */
typedef struct umsh_transfer {
    umsh_bytes messages;
    size_t size;
    size_t count;
    uint64_t timeout_ns;
    bool ordered;
    size_t done;
} umsh_transfer;

UMSH_INLINE umsh_status umsh_call_transfer(umsh_endpoint *channel, umsh_transfer *what, bool sending) {
    if (umsh_leads(channel) != sending)
        return UMSH_INVALID_STATE;
    if (what->size != channel->descriptor.message_size || (!sending && what->count == 0))
        return UMSH_INVALID_ARGUMENT;
    const uint32_t size = (uint32_t)what->size;
    UMSH_WAIT_FOR(channel, what->timeout_ns,
                  sending ? umsh_channel_try_send_all(channel, what->messages, size, what->count, &what->done,
                                                      what->ordered)
                          : umsh_channel_try_receive(channel, what->messages, size, what->count, &what->done,
                                                     what->ordered, &timer));
}

/* Whether this is one tagged message that passes every check, and that the team can hold in hand. */
UMSH_INLINE bool umsh_is_quick(const umsh_endpoint *channel, const umsh_transfer *what, bool sending) {
    const uint32_t flags = channel->descriptor.flags & (UMSH_LAYOUT_TAGGED | UMSH_LAYOUT_GPU_LEADS);
    const uint32_t wanted =
        UMSH_LAYOUT_TAGGED | (sending == (channel->side == UMSH_GPU) ? (uint32_t)UMSH_LAYOUT_GPU_LEADS : 0);
    return what->count == 1 &&
           what->size <= (size_t)umsh_words_in_hand(channel->team) * channel->team.size * 7 &&
           ((flags ^ wanted) | (what->size ^ channel->descriptor.message_size) |
            (sending && channel->found_busy)) == 0;
}

UMSH_INLINE umsh_status umsh_call_send(umsh_endpoint *channel, umsh_transfer *what) {
    if (umsh_is_quick(channel, what, true) &&
        umsh_tagged_send_at_once(channel, what->messages, (uint32_t)what->size, what->ordered)) {
        what->done = 1;
        return UMSH_OK;
    }
    return umsh_call_transfer(channel, what, true);
}

UMSH_INLINE umsh_status umsh_call_receive(umsh_endpoint *channel, umsh_transfer *what) {
    const uint32_t size = (uint32_t)what->size;
    if (!umsh_is_quick(channel, what, false))
        return umsh_call_transfer(channel, what, false);
    UMSH_WAIT_FOR(
        channel, what->timeout_ns,
        umsh_tagged_try_receive(channel, what->messages, size, 1, &what->done, what->ordered, &timer));
}

UMSH_INLINE umsh_status umsh_move(umsh_endpoint *channel, umsh_transfer what, bool sending, size_t *done) {
    const umsh_status status =
        UMSH_CALL(channel, UMSH_LAYOUT_CHANNEL,
                  sending ? umsh_call_send(channel, &what) : umsh_call_receive(channel, &what));
    if (done)
        *done = UMSH_RESULT(channel, what.done);
    return status;
}
/** @endcond */

#endif
