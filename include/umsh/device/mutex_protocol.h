/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * A mutex has two levels. A side's threads compete for its own word with atomics, and the winner meets the
 * other side with loads and stores alone.
 *
 * Across the link, a side's count is odd while it asks for the mutex or has it. After raising its count, and
 * a sequentially consistent fence, a side looks once at the other's. If that is odd it waits for that one
 * request to end; any later request sees its own and waits in turn, so neither side starves. If each saw the
 * other, the GPU goes first: the CPU notes which request it is waiting for, and the GPU enters on reading its
 * own there.
 */
#ifndef UMSH_DEVICE_MUTEX_PROTOCOL_H
#define UMSH_DEVICE_MUTEX_PROTOCOL_H

#include "endpoint.h"

/** @cond */
/* The own word, from its lowest bit: whether a thread holds it, the sections that the side has finished since
 * it won the link, the waiting threads, and the side's finished requests. The holder keeps a copy as its
 * state. */
#define UMSH_MUTEX_HELD ((uint64_t)1)
#define UMSH_MUTEX_SECTION ((uint64_t)1 << 1)
#define UMSH_MUTEX_WAITER ((uint64_t)1 << 6)
#define UMSH_MUTEX_REQUEST ((uint64_t)1 << 28)

/* Crossing the link costs more than a short section, so a side serves this many of its waiters in a row. */
#define UMSH_MUTEX_RUN 16u

UMSH_INLINE uint64_t umsh_mutex_sections(uint64_t word) {
    return word % UMSH_MUTEX_WAITER / UMSH_MUTEX_SECTION;
}

UMSH_INLINE bool umsh_mutex_has_waiters(uint64_t word) {
    return word % UMSH_MUTEX_REQUEST >= UMSH_MUTEX_WAITER;
}

/* The side's count while it asks for the mutex or has it. */
UMSH_INLINE uint64_t umsh_mutex_request(uint64_t word) {
    return word / UMSH_MUTEX_REQUEST * 2 + 1;
}

UMSH_INLINE bool umsh_mutex_grab(umsh_endpoint *end) {
    const uint64_t word = umsh_port_own_or(end->own, UMSH_MUTEX_HELD);
    if ((word & UMSH_MUTEX_HELD) != 0)
        return false;
    umsh_port_own_acquire();
    end->state = word | UMSH_MUTEX_HELD;
    return true;
}

/* Ends the side's request and frees the own word. */
UMSH_INLINE void umsh_mutex_withdraw(umsh_endpoint *end) {
    umsh_release_writes();
    umsh_port_store(umsh_our(end, UMSH_LINE_COUNT), umsh_mutex_request(end->state) + 1);
    umsh_port_own_release();
    umsh_port_own_add(end->own, UMSH_MUTEX_REQUEST - end->state % UMSH_MUTEX_WAITER);
    end->state = 0;
}

UMSH_INLINE umsh_status umsh_mutex_win_side(umsh_endpoint *end, umsh_timer *timer) {
    /* A thread that has just left the mutex to a waiter queues like any other. */
    if (!end->found_busy && umsh_mutex_grab(end))
        return UMSH_OK;
    end->found_busy = false;
    umsh_port_own_add(end->own, UMSH_MUTEX_WAITER);
    umsh_status status = UMSH_OK;
    while ((status = umsh_pause(end, timer)) == UMSH_OK) {
        umsh_port_back_off();
        if ((umsh_port_own_load(end->own) & UMSH_MUTEX_HELD) == 0 && umsh_mutex_grab(end)) {
            end->state = umsh_port_own_add(end->own, 0 - UMSH_MUTEX_WAITER) - UMSH_MUTEX_WAITER;
            return UMSH_OK;
        }
    }
    /* The side may have kept the mutex for this very waiter, which must then not walk away from it. */
    const uint64_t word = umsh_port_own_add(end->own, 0 - UMSH_MUTEX_WAITER);
    return (word & UMSH_MUTEX_HELD) == 0 && umsh_mutex_grab(end) ? UMSH_OK : status;
}

UMSH_INLINE umsh_status umsh_mutex_win_link(umsh_endpoint *end, umsh_timer *timer) {
    const uint64_t request = umsh_mutex_request(end->state);
    umsh_port_store(umsh_our(end, UMSH_LINE_COUNT), request);
    umsh_port_seq_cst();
    const uint64_t rival = umsh_port_load(umsh_their(end, UMSH_LINE_COUNT));
    const bool defers = end->side == UMSH_CPU && rival % 2 != 0;
    if (defers)
        umsh_port_store(umsh_our(end, UMSH_LINE_NOTE), rival);
    umsh_status status = UMSH_OK;
    for (uint64_t theirs = rival;; theirs = umsh_port_load(umsh_their(end, UMSH_LINE_COUNT))) {
        const bool goes_first =
            end->side == UMSH_GPU && umsh_port_load(umsh_their(end, UMSH_LINE_NOTE)) == request;
        if (rival % 2 == 0 || theirs != rival || goes_first || (status = umsh_pause(end, timer)) != UMSH_OK)
            break;
    }
    if (defers)
        umsh_port_store(umsh_our(end, UMSH_LINE_NOTE), 0); /* or it would match when the requests wrap */
    return status;
}

UMSH_INLINE umsh_status umsh_mutex_enter_alone(umsh_endpoint *end, umsh_timer *timer) {
    umsh_status status = umsh_mutex_win_side(end, timer);
    if (status != UMSH_OK || umsh_mutex_sections(end->state) != 0)
        return status;
    status = umsh_mutex_win_link(end, timer);
    if (status != UMSH_OK)
        umsh_mutex_withdraw(end);
    return status;
}

UMSH_INLINE umsh_status umsh_mutex_enter(umsh_endpoint *end, umsh_timer *timer) {
    if (!UMSH_PORT_HAS_SEQ_CST)
        return UMSH_UNSUPPORTED;
    const umsh_status status =
        umsh_team_verdict(end->team, end->team.rank == 0 ? umsh_mutex_enter_alone(end, timer) : UMSH_OK);
    if (status == UMSH_OK)
        umsh_team_acquire(end->team);
    return status;
}

/* Frees the own word while the side keeps the mutex, unless the waiters have all gone meanwhile. */
UMSH_INLINE void umsh_mutex_pass_on(umsh_endpoint *end) {
    umsh_port_own_release();
    const uint64_t word = umsh_port_own_add(end->own, UMSH_MUTEX_SECTION - UMSH_MUTEX_HELD);
    end->state = 0;
    if (!umsh_mutex_has_waiters(word) && umsh_mutex_grab(end))
        umsh_mutex_withdraw(end);
}

UMSH_INLINE umsh_status umsh_mutex_leave_alone(umsh_endpoint *end) {
    if ((end->state & UMSH_MUTEX_HELD) == 0)
        return UMSH_INVALID_STATE;
    end->found_busy = umsh_mutex_has_waiters(end->state);
    if (end->found_busy && umsh_mutex_sections(end->state) + 1 < UMSH_MUTEX_RUN)
        umsh_mutex_pass_on(end);
    else
        umsh_mutex_withdraw(end);
    return UMSH_OK;
}

UMSH_INLINE umsh_status umsh_mutex_leave(umsh_endpoint *end) {
    umsh_team_sync(end->team);
    return umsh_team_verdict(end->team, end->team.rank == 0 ? umsh_mutex_leave_alone(end) : UMSH_OK);
}
/** @endcond */

#endif
