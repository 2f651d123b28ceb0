/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * What kernels call, in CUDA and OpenCL C alike. Each call means what its namesake on the host does.
 *
 * **Threads.** A team (a thread, a warp or a block: see umsh/device/port_cuda.h) attaches to an object and
 * then makes each call together, with the same arguments, and gets the same result. A team's buffers must be
 * visible to all its members. An endpoint keeps its side's position in registers. So one team at a time may
 * set a signal, use a token, receive, or be a channel's single sender, and the next must attach after the
 * last has finished.
 *
 * **Ownership.** An endpoint owns nothing and needs no release. The host keeps its object alive until the
 * kernel has ended.
 *
 * **Errors.** A kernel gets a status and no message. A call on an object of another kind or layout version
 * gives #UMSH_BAD_LAYOUT, and one from the wrong end #UMSH_INVALID_STATE. A wait can end with #UMSH_TIMEOUT,
 * #UMSH_CANCELLED, #UMSH_CLOSED or #UMSH_PEER_GONE. Its timeout is cut to
 * umsh_control_report::kernel_wait_limit_ns, and in OpenCL is only an estimate.
 */
#ifndef UMSH_DEVICE_KERNEL_H
#define UMSH_DEVICE_KERNEL_H

#include "calls.h"
#include "policy.h"

/** Gives @p team a view of the object behind a kernel's argument. A bad handle shows in the later calls. */
UMSH_INLINE umsh_endpoint umsh_attach(umsh_handle handle, umsh_team team) {
    umsh_endpoint end;
    end.team = team;
    end.side = UMSH_GPU;
    end.state = end.settled = end.lead = 0;
    end.found_busy = end.found_closed = end.found_gone = false;
#ifdef __OPENCL_C_VERSION__
    union {
        uint64_t words[4];
        umsh_descriptor descriptor;
    } first_line;
    for (uint32_t i = 0; i < 4; ++i)
        first_line.words[i] = umsh_port_load(handle + i);
    end.descriptor = first_line.descriptor;
    end.shared = handle + (umsh_has(&end, UMSH_LAYOUT_DETACHED) ? UMSH_PAGE / 8 : 0);
    end.own = umsh_our(&end, UMSH_LINE_OWN);
#else
    end.shared = reinterpret_cast<uint64_t *>(handle.shared);
    end.own = reinterpret_cast<uint64_t *>(handle.own);
    end.descriptor = handle.descriptor;
#endif
    umsh_team_sync(team); /* the team's last call has saved its state */
    if (end.descriptor.version == UMSH_LAYOUT_VERSION)
        umsh_endpoint_resume(&end);
    else
        end.descriptor.kind = 0;
    if (end.descriptor.kind != UMSH_LAYOUT_CHANNEL) /* the handle may be no control object's at all */
        end.descriptor.flags &= ~(uint32_t)UMSH_LAYOUT_TAGGED;
    umsh_team_sync(team); /* all have read the state before any changes it */
    return end;
}

/** Raises a #UMSH_TO_CPU signal to @p value, after the team's earlier writes. */
UMSH_INLINE umsh_status umsh_set(umsh_endpoint *signal, uint64_t value) {
    return umsh_do(signal, UMSH_DO_SET, true, value, 0);
}

/** Raises a signal and orders nothing. */
UMSH_INLINE umsh_status umsh_set_relaxed(umsh_endpoint *signal, uint64_t value) {
    return umsh_do(signal, UMSH_DO_SET, false, value, 0);
}

/** Waits for a signal to reach @p value. What its setter wrote before is then visible. */
UMSH_INLINE umsh_status umsh_wait(umsh_endpoint *signal, uint64_t value, uint64_t timeout_ns) {
    return umsh_do(signal, UMSH_DO_WAIT, true, value, timeout_ns);
}

/** Waits for a signal and orders nothing. */
UMSH_INLINE umsh_status umsh_wait_relaxed(umsh_endpoint *signal, uint64_t value, uint64_t timeout_ns) {
    return umsh_do(signal, UMSH_DO_WAIT, false, value, timeout_ns);
}

/** Waits for the GPU's turn with a token, and takes it. */
UMSH_INLINE umsh_status umsh_acquire(umsh_endpoint *token, uint64_t timeout_ns) {
    return umsh_do(token, UMSH_DO_ACQUIRE, true, 0, timeout_ns);
}

/** Passes a token to the CPU, after the team's writes. Gives #UMSH_INVALID_STATE if it was not acquired. */
UMSH_INLINE umsh_status umsh_release(umsh_endpoint *token) {
    return umsh_do(token, UMSH_DO_RELEASE, true, 0, 0);
}

/**
 * Waits for a mutex and takes it. CUDA threads of one warp may compete. OpenCL's work-items can run in
 * lockstep, so there lock as a work-group, or loop over umsh_try_lock() with the section inside the loop.
 */
UMSH_INLINE umsh_status umsh_lock(umsh_endpoint *mutex, uint64_t timeout_ns) {
    return umsh_do(mutex, UMSH_DO_LOCK, true, 0, timeout_ns);
}

/** umsh_lock() with a timeout of 0. */
UMSH_INLINE umsh_status umsh_try_lock(umsh_endpoint *mutex) {
    return umsh_lock(mutex, 0);
}

/** Frees a mutex, after the team's writes. Gives #UMSH_INVALID_STATE unless this endpoint holds it. */
UMSH_INLINE umsh_status umsh_unlock(umsh_endpoint *mutex) {
    return umsh_do(mutex, UMSH_DO_UNLOCK, true, 0, 0);
}

/** Ends a channel's stream. */
UMSH_INLINE umsh_status umsh_channel_close(umsh_endpoint *channel) {
    return umsh_do(channel, UMSH_DO_CLOSE, true, 0, 0);
}

/**
 * Lends the team a channel's next slot, until it is published or returned. On Intel's GPUs, reach it with
 * bypassing reads and writes. Tagged slots give #UMSH_UNSUPPORTED.
 */
UMSH_INLINE umsh_status umsh_borrow(umsh_endpoint *channel, uint64_t timeout_ns, UMSH_SHARED void **slot) {
    umsh_call call = {UMSH_DO_BORROW, true, timeout_ns, 0, UMSH_NO_BYTES(channel), 0, 0};
    const umsh_status status = umsh_perform(channel, &call);
    *slot = (UMSH_SHARED void *)call.value;
    return status;
}

/**
 * Sends a borrowed slot, after the team's writes. Publish each slot once: a kernel may not be told of a
 * repeat.
 */
UMSH_INLINE umsh_status umsh_publish(umsh_endpoint *channel, const UMSH_SHARED void *slot) {
    return umsh_do(channel, UMSH_DO_PUBLISH, true, (uintptr_t)slot, 0);
}

/** Gives the oldest borrowed slot back to the senders. Any other gives #UMSH_INVALID_STATE. */
UMSH_INLINE umsh_status umsh_return(umsh_endpoint *channel, const UMSH_SHARED void *slot) {
    return umsh_do(channel, UMSH_DO_RETURN, true, (uintptr_t)slot, 0);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): an address space takes none */
/** Defines the calls that copy messages, for buffers in one address space. Not for use elsewhere. */
#define UMSH_COPYING_CALLS(overload, space)                                                                  \
    /** Copies a message in, after the team's earlier writes. Waits while the channel is full. */            \
    UMSH_INLINE overload umsh_status umsh_send(umsh_endpoint *channel, const space void *message,            \
                                               size_t size, uint64_t timeout_ns) {                           \
        return umsh_move(channel, UMSH_DO_SEND, true, umsh_bytes_at(message), size, 1, timeout_ns, 0);       \
    }                                                                                                        \
    /** Sends a message and orders nothing else. */                                                          \
    UMSH_INLINE overload umsh_status umsh_send_relaxed(umsh_endpoint *channel, const space void *message,    \
                                                       size_t size, uint64_t timeout_ns) {                   \
        return umsh_move(channel, UMSH_DO_SEND, false, umsh_bytes_at(message), size, 1, timeout_ns, 0);      \
    }                                                                                                        \
    /** Sends @p count messages in order. @p sent, if not null, gets how many went, on failure too. */       \
    UMSH_INLINE overload umsh_status umsh_send_batch(umsh_endpoint *channel, const space void *messages,     \
                                                     size_t size, size_t count, uint64_t timeout_ns,         \
                                                     size_t *sent) {                                         \
        return umsh_move(channel, UMSH_DO_SEND, true, umsh_bytes_at(messages), size, count, timeout_ns,      \
                         sent);                                                                              \
    }                                                                                                        \
    /** Waits for a message and copies it out. What its sender wrote before is then visible. */              \
    UMSH_INLINE overload umsh_status umsh_receive(umsh_endpoint *channel, space void *message, size_t size,  \
                                                  uint64_t timeout_ns) {                                     \
        return umsh_move(channel, UMSH_DO_RECEIVE, true, umsh_bytes_at(message), size, 1, timeout_ns, 0);    \
    }                                                                                                        \
    /** Receives a message and orders nothing else. */                                                       \
    UMSH_INLINE overload umsh_status umsh_receive_relaxed(umsh_endpoint *channel, space void *message,       \
                                                          size_t size, uint64_t timeout_ns) {                \
        return umsh_move(channel, UMSH_DO_RECEIVE, false, umsh_bytes_at(message), size, 1, timeout_ns, 0);   \
    }                                                                                                        \
    /** Waits for one message, then takes up to @p count. @p received, if not null, gets how many. */        \
    UMSH_INLINE overload umsh_status umsh_receive_batch(umsh_endpoint *channel, space void *messages,        \
                                                        size_t size, size_t count, uint64_t timeout_ns,      \
                                                        size_t *received) {                                  \
        return umsh_move(channel, UMSH_DO_RECEIVE, true, umsh_bytes_at(messages), size, count, timeout_ns,   \
                         received);                                                                          \
    }
UMSH_FOR_EACH_SPACE(UMSH_COPYING_CALLS)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
