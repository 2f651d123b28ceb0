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
/* The own word: a bit for its holder, and the threads that wait for it. */
#define UMSH_MUTEX_HELD ((uint64_t)1)
#define UMSH_MUTEX_WAITER ((uint64_t)2)

/* Words of the own line that only the holder touches: the side's count, and its sections since it asked. */
enum { UMSH_OWN_REQUEST = 2, UMSH_OWN_SECTIONS = 3 };

/* Crossing the link costs more than a short section, so a side serves this many of its waiters in a row. */
#define UMSH_MUTEX_RUN 16u

UMSH_INLINE void umsh_mutex_count(umsh_endpoint *end, uint64_t request) {
    umsh_port_store(umsh_our(end, UMSH_LINE_COUNT), request);
    umsh_port_own_store(end->own + UMSH_OWN_REQUEST, request);
}

UMSH_INLINE bool umsh_mutex_grab(umsh_endpoint *end) {
    if ((umsh_port_own_or(end->own, UMSH_MUTEX_HELD) & UMSH_MUTEX_HELD) != 0)
        return false;
    umsh_port_own_fence();
    return true;
}

/* Frees the own word. With `keep`, the side keeps the mutex for a waiter, provided that one is still there.
 */
UMSH_INLINE void umsh_mutex_drop(umsh_endpoint *end, bool keep) {
    if (keep) {
        umsh_port_own_fence();
        if (umsh_port_own_add(end->own, 0 - UMSH_MUTEX_HELD) >= UMSH_MUTEX_WAITER || !umsh_mutex_grab(end))
            return;
    }
    const uint64_t request = umsh_port_own_load(end->own + UMSH_OWN_REQUEST);
    if (request % 2 != 0) {
        umsh_release_writes();
        umsh_mutex_count(end, request + 1);
    }
    umsh_port_own_fence();
    umsh_port_own_add(end->own, 0 - UMSH_MUTEX_HELD);
}

UMSH_INLINE umsh_status umsh_mutex_win_side(umsh_endpoint *end, umsh_timer *timer) {
    if (umsh_port_own_swap_if(end->own, 0, UMSH_MUTEX_HELD)) {
        umsh_port_own_fence();
        return UMSH_OK;
    }
    umsh_port_own_add(end->own, UMSH_MUTEX_WAITER);
    umsh_status status = UMSH_OK;
    /* Pausing first lets a waiter in ahead of the thread that has just unlocked. */
    while ((status = umsh_pause(end, timer)) == UMSH_OK) {
        umsh_port_back_off();
        if ((umsh_port_own_load(end->own) & UMSH_MUTEX_HELD) == 0 && umsh_mutex_grab(end)) {
            umsh_port_own_add(end->own, 0 - UMSH_MUTEX_WAITER);
            return UMSH_OK;
        }
    }
    /* The mutex may have been kept for this very waiter, which must then not walk away from it. */
    const uint64_t word = umsh_port_own_add(end->own, 0 - UMSH_MUTEX_WAITER);
    return (word & UMSH_MUTEX_HELD) == 0 && umsh_mutex_grab(end) ? UMSH_OK : status;
}

UMSH_INLINE umsh_status umsh_mutex_win_link(umsh_endpoint *end, uint64_t request, umsh_timer *timer) {
    umsh_mutex_count(end, request);
    umsh_port_seq_cst();
    const uint64_t rival = umsh_port_load(umsh_their(end, UMSH_LINE_COUNT));
    uint64_t theirs = rival;
    if (end->side == UMSH_CPU && rival % 2 != 0)
        umsh_port_store(umsh_our(end, UMSH_LINE_NOTE), rival);
    for (;;) {
        const bool deferred =
            end->side == UMSH_GPU && umsh_port_load(umsh_their(end, UMSH_LINE_NOTE)) == request;
        if (theirs % 2 == 0 || theirs != rival || deferred)
            return UMSH_OK;
        const umsh_status status = umsh_pause(end, timer);
        if (status != UMSH_OK)
            return status;
        theirs = umsh_port_load(umsh_their(end, UMSH_LINE_COUNT));
    }
}

UMSH_INLINE umsh_status umsh_mutex_enter_alone(umsh_endpoint *end, umsh_timer *timer) {
    umsh_status status = umsh_mutex_win_side(end, timer);
    if (status != UMSH_OK)
        return status;
    const uint64_t request = umsh_port_own_load(end->own + UMSH_OWN_REQUEST);
    if (request % 2 != 0)
        return UMSH_OK;
    umsh_port_own_store(end->own + UMSH_OWN_SECTIONS, 0);
    status = umsh_mutex_win_link(end, request + 1, timer);
    if (status != UMSH_OK)
        umsh_mutex_drop(end, false);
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

UMSH_INLINE umsh_status umsh_mutex_leave_alone(umsh_endpoint *end) {
    const uint64_t word = umsh_port_own_load(end->own);
    const uint64_t sections = umsh_port_own_load(end->own + UMSH_OWN_SECTIONS) + 1;
    if ((word & UMSH_MUTEX_HELD) == 0)
        return UMSH_INVALID_STATE;
    umsh_port_own_store(end->own + UMSH_OWN_SECTIONS, sections);
    umsh_mutex_drop(end, word >= UMSH_MUTEX_WAITER && sections < UMSH_MUTEX_RUN);
    return UMSH_OK;
}

UMSH_INLINE umsh_status umsh_mutex_leave(umsh_endpoint *end) {
    umsh_team_sync(end->team);
    return umsh_team_verdict(end->team, end->team.rank == 0 ? umsh_mutex_leave_alone(end) : UMSH_OK);
}
/** @endcond */

#endif
