/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * What kernels call, in CUDA and OpenCL C alike. Each call means what its namesake on the host does.
 *
 * A team (a thread, a warp or a block) attaches to an object and then makes each call together, with the same
 * arguments. A team's buffers must be visible to all its members. A call on an object of another kind or
 * layout version gives #UMSH_BAD_LAYOUT.
 *
 * An endpoint keeps its side's position in registers. So one team at a time may set a signal, use a token,
 * receive, or be a channel's single sender, and the next must attach after the last has finished.
 */
#ifndef UMSH_DEVICE_KERNEL_H
#define UMSH_DEVICE_KERNEL_H

#include "channel_protocol.h"
#include "mutex_protocol.h"
#include "policy.h"
#include "signal_protocol.h"
#include "token_protocol.h"

/** Gives @p team a view of the object behind a kernel's argument. */
UMSH_INLINE umsh_endpoint umsh_attach(umsh_handle handle, umsh_team team) {
    umsh_endpoint end;
    end.team = team;
    end.side = UMSH_GPU;
    end.state = end.settled = 0;
    end.found_busy = end.found_closed = false;
#ifdef __OPENCL_C_VERSION__
    end.shared = handle;
    end.own = umsh_our(&end, UMSH_LINE_OWN);
    union {
        uint64_t words[4];
        umsh_descriptor descriptor;
    } first_line;
    for (uint32_t i = 0; i < 4; ++i)
        first_line.words[i] = umsh_port_load(handle + i);
    end.descriptor = first_line.descriptor;
#else
    end.shared = reinterpret_cast<uint64_t *>(handle.shared);
    end.own = reinterpret_cast<uint64_t *>(handle.own);
    end.descriptor = handle.descriptor;
#endif
    if (end.descriptor.version == UMSH_LAYOUT_VERSION)
        umsh_endpoint_resume(&end);
    else
        end.descriptor.kind = 0;
    umsh_team_sync(team); /* all have read the state before any changes it */
    return end;
}

/** @cond */
UMSH_INLINE umsh_timer umsh_kernel_timer(const umsh_endpoint *end, uint64_t timeout_ns) {
    const uint64_t limit = end->descriptor.wait_limit_ns;
    return umsh_port_timer(timeout_ns < limit ? timeout_ns : limit, end->descriptor.poll_ns, end->team);
}

UMSH_INLINE umsh_status umsh_kernel_set(umsh_endpoint *signal, uint64_t value, bool ordered) {
    if (signal->descriptor.kind != UMSH_LAYOUT_SIGNAL)
        return UMSH_BAD_LAYOUT;
    if (!umsh_leads(signal))
        return UMSH_INVALID_STATE;
    umsh_signal_raise(signal, value, ordered);
    return UMSH_OK;
}

UMSH_INLINE umsh_status umsh_kernel_wait(umsh_endpoint *signal, uint64_t value, uint64_t timeout_ns,
                                         bool ordered) {
    umsh_timer timer = umsh_kernel_timer(signal, timeout_ns);
    umsh_status status = UMSH_BAD_LAYOUT;
    if (signal->descriptor.kind == UMSH_LAYOUT_SIGNAL)
        UMSH_RETRY(status, signal, &timer, umsh_signal_try_wait(signal, value, ordered, &timer))
    return status;
}

UMSH_INLINE umsh_status umsh_kernel_check_channel(const umsh_endpoint *channel, bool sending, size_t size) {
    if (channel->descriptor.kind != UMSH_LAYOUT_CHANNEL)
        return UMSH_BAD_LAYOUT;
    if (umsh_leads(channel) != sending)
        return UMSH_INVALID_STATE;
    return size == channel->descriptor.message_size ? UMSH_OK : UMSH_INVALID_ARGUMENT;
}

UMSH_INLINE umsh_status umsh_kernel_send(umsh_endpoint *channel, umsh_bytes messages, size_t size,
                                         size_t count, uint64_t timeout_ns, size_t *sent, bool ordered) {
    umsh_timer timer = umsh_kernel_timer(channel, timeout_ns);
    umsh_status status = umsh_kernel_check_channel(channel, true, size);
    size_t done = 0;
    if (status == UMSH_OK)
        UMSH_RETRY(status, channel, &timer,
                   umsh_channel_try_send_all(channel, messages, (uint32_t)size, count, &done, ordered))
    if (sent)
        *sent = done;
    return status;
}

UMSH_INLINE umsh_status umsh_kernel_receive(umsh_endpoint *channel, umsh_bytes messages, size_t size,
                                            size_t count, uint64_t timeout_ns, size_t *received,
                                            bool ordered) {
    umsh_timer timer = umsh_kernel_timer(channel, timeout_ns);
    umsh_status status = count == 0 ? UMSH_INVALID_ARGUMENT : umsh_kernel_check_channel(channel, false, size);
    size_t done = 0;
    if (status == UMSH_OK)
        UMSH_RETRY(status, channel, &timer,
                   umsh_channel_try_receive(channel, messages, (uint32_t)size, count, &done, ordered, &timer))
    if (received)
        *received = done;
    return status;
}

UMSH_INLINE umsh_status umsh_kernel_end_loan(umsh_endpoint *channel, const UMSH_SHARED void *slot,
                                             bool sending) {
    const umsh_status status = umsh_kernel_check_channel(channel, sending, channel->descriptor.message_size);
    return status == UMSH_OK ? umsh_channel_end_loan(channel, (const UMSH_SHARED uint8_t *)slot) : status;
}

/** @endcond */

/** Raises a signal, after the team's earlier writes. */
UMSH_INLINE umsh_status umsh_set(umsh_endpoint *signal, uint64_t value) {
    return umsh_kernel_set(signal, value, true);
}

/** Raises a signal and orders nothing. */
UMSH_INLINE umsh_status umsh_set_relaxed(umsh_endpoint *signal, uint64_t value) {
    return umsh_kernel_set(signal, value, false);
}

/** Waits for a signal to reach @p value. What its setter wrote before is then visible. */
UMSH_INLINE umsh_status umsh_wait(umsh_endpoint *signal, uint64_t value, uint64_t timeout_ns) {
    return umsh_kernel_wait(signal, value, timeout_ns, true);
}

/** Waits for a signal and orders nothing. */
UMSH_INLINE umsh_status umsh_wait_relaxed(umsh_endpoint *signal, uint64_t value, uint64_t timeout_ns) {
    return umsh_kernel_wait(signal, value, timeout_ns, false);
}

/** Waits for the GPU's turn with a token, and takes it. */
UMSH_INLINE umsh_status umsh_acquire(umsh_endpoint *token, uint64_t timeout_ns) {
    umsh_timer timer = umsh_kernel_timer(token, timeout_ns);
    umsh_status status = UMSH_BAD_LAYOUT;
    if (token->descriptor.kind == UMSH_LAYOUT_TOKEN)
        UMSH_RETRY(status, token, &timer, umsh_token_try_take(token, &timer))
    return status;
}

/** Passes a token to the CPU, after the team's writes. */
UMSH_INLINE umsh_status umsh_release(umsh_endpoint *token) {
    return token->descriptor.kind == UMSH_LAYOUT_TOKEN ? umsh_token_pass(token) : UMSH_BAD_LAYOUT;
}

/**
 * Waits for a mutex and takes it. CUDA threads of one warp may compete. OpenCL's work-items can run in
 * lockstep, so there lock as a work-group, or loop over umsh_try_lock() with the section inside the loop.
 */
UMSH_INLINE umsh_status umsh_lock(umsh_endpoint *mutex, uint64_t timeout_ns) {
    umsh_timer timer = umsh_kernel_timer(mutex, timeout_ns);
    return mutex->descriptor.kind == UMSH_LAYOUT_MUTEX ? umsh_mutex_enter(mutex, &timer) : UMSH_BAD_LAYOUT;
}

/** umsh_lock() with a timeout of 0. */
UMSH_INLINE umsh_status umsh_try_lock(umsh_endpoint *mutex) {
    return umsh_lock(mutex, 0);
}

/** Frees a mutex that this endpoint holds. */
UMSH_INLINE umsh_status umsh_unlock(umsh_endpoint *mutex) {
    return mutex->descriptor.kind == UMSH_LAYOUT_MUTEX ? umsh_mutex_leave(mutex) : UMSH_BAD_LAYOUT;
}

/** Ends a channel's stream. */
UMSH_INLINE umsh_status umsh_channel_close(umsh_endpoint *channel) {
    if (channel->descriptor.kind != UMSH_LAYOUT_CHANNEL)
        return UMSH_BAD_LAYOUT;
    umsh_ring_close(channel);
    return UMSH_OK;
}

/** Lends the team a channel's next plain slot. On Intel's GPUs, reach it with bypassing reads and writes. */
UMSH_INLINE umsh_status umsh_borrow(umsh_endpoint *channel, uint64_t timeout_ns, UMSH_SHARED void **slot) {
    umsh_timer timer = umsh_kernel_timer(channel, timeout_ns);
    umsh_status status = UMSH_BAD_LAYOUT;
    UMSH_SHARED uint8_t *bytes = 0;
    if (channel->descriptor.kind == UMSH_LAYOUT_CHANNEL)
        UMSH_RETRY(status, channel, &timer, umsh_channel_try_borrow(channel, &bytes, &timer))
    *slot = bytes;
    return status;
}

/** Sends a borrowed slot. */
UMSH_INLINE umsh_status umsh_publish(umsh_endpoint *channel, const UMSH_SHARED void *slot) {
    return umsh_kernel_end_loan(channel, slot, true);
}

/** Gives the oldest borrowed slot back to the senders. */
UMSH_INLINE umsh_status umsh_return(umsh_endpoint *channel, const UMSH_SHARED void *slot) {
    return umsh_kernel_end_loan(channel, slot, false);
}

/** umsh_send(), umsh_receive(), and their `_relaxed` and `_batch` forms, with the host's arguments. */
#define UMSH_COPYING_CALLS(overload, space)                                                                  \
    UMSH_INLINE overload umsh_status umsh_send(umsh_endpoint *channel, const space void *message,            \
                                               size_t size, uint64_t timeout_ns) {                           \
        return umsh_kernel_send(channel, umsh_bytes_at(message), size, 1, timeout_ns, 0, true);              \
    }                                                                                                        \
    UMSH_INLINE overload umsh_status umsh_send_relaxed(umsh_endpoint *channel, const space void *message,    \
                                                       size_t size, uint64_t timeout_ns) {                   \
        return umsh_kernel_send(channel, umsh_bytes_at(message), size, 1, timeout_ns, 0, false);             \
    }                                                                                                        \
    UMSH_INLINE overload umsh_status umsh_send_batch(umsh_endpoint *channel, const space void *messages,     \
                                                     size_t size, size_t count, uint64_t timeout_ns,         \
                                                     size_t *sent) {                                         \
        return umsh_kernel_send(channel, umsh_bytes_at(messages), size, count, timeout_ns, sent, true);      \
    }                                                                                                        \
    UMSH_INLINE overload umsh_status umsh_receive(umsh_endpoint *channel, space void *message, size_t size,  \
                                                  uint64_t timeout_ns) {                                     \
        return umsh_kernel_receive(channel, umsh_bytes_at(message), size, 1, timeout_ns, 0, true);           \
    }                                                                                                        \
    UMSH_INLINE overload umsh_status umsh_receive_relaxed(umsh_endpoint *channel, space void *message,       \
                                                          size_t size, uint64_t timeout_ns) {                \
        return umsh_kernel_receive(channel, umsh_bytes_at(message), size, 1, timeout_ns, 0, false);          \
    }                                                                                                        \
    UMSH_INLINE overload umsh_status umsh_receive_batch(umsh_endpoint *channel, space void *messages,        \
                                                        size_t size, size_t count, uint64_t timeout_ns,      \
                                                        size_t *received) {                                  \
        return umsh_kernel_receive(channel, umsh_bytes_at(messages), size, count, timeout_ns, received,      \
                                   true);                                                                    \
    }
UMSH_FOR_EACH_SPACE(UMSH_COPYING_CALLS)

#endif
