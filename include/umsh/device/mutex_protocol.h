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
 * it won the link, the threads that hold it or wait, and those that have left. The holder keeps a copy as its
 * state. */
#define UMSH_MUTEX_HELD ((uint64_t)1)
#define UMSH_MUTEX_SECTION ((uint64_t)1 << 1)
#define UMSH_MUTEX_PRESENT ((uint64_t)1 << 6)
#define UMSH_MUTEX_LEFT ((uint64_t)1 << 28)

/* Crossing the link costs more than a short section, so a side serves this many of its waiters in a row. */
#define UMSH_MUTEX_RUN 16u

/* A waiter that finds the word free this often in a row stops deferring to earlier ones, which may sleep. */
#define UMSH_MUTEX_COURTESY 32u

UMSH_INLINE uint64_t umsh_mutex_sections(uint64_t word) {
    return word % UMSH_MUTEX_PRESENT / UMSH_MUTEX_SECTION;
}

UMSH_INLINE uint32_t umsh_mutex_present(uint64_t word) {
    return (uint32_t)(word % UMSH_MUTEX_LEFT / UMSH_MUTEX_PRESENT);
}

/* The side's count while it asks for the mutex or has it. */
UMSH_INLINE uint64_t umsh_mutex_request(uint64_t word) {
    return word / UMSH_MUTEX_LEFT * 2 + 1;
}

UMSH_INLINE bool umsh_mutex_grab(umsh_endpoint *end) {
    const uint64_t word = umsh_port_own_or(end->own, UMSH_MUTEX_HELD);
    if ((word & UMSH_MUTEX_HELD) != 0)
        return false;
    umsh_port_own_acquire();
    end->state = word | UMSH_MUTEX_HELD;
    return true;
}

/* Ends the side's request and frees the own word. `present` is what the caller added to that. */
UMSH_INLINE void umsh_mutex_withdraw(umsh_endpoint *end, uint64_t present) {
    umsh_release_writes();
    umsh_port_store(umsh_our(end, UMSH_LINE_COUNT), umsh_mutex_request(end->state) + 1);
    umsh_port_own_release();
    umsh_port_own_add(end->own, UMSH_MUTEX_LEFT - present - end->state % UMSH_MUTEX_PRESENT);
    end->state = 0;
}

/* Leaves while the side may keep the mutex for its waiters. If they have all given up, the last out ends
 * that. */
UMSH_INLINE void umsh_mutex_step_out(umsh_endpoint *end, uint64_t change) {
    change += UMSH_MUTEX_LEFT - UMSH_MUTEX_PRESENT;
    const uint64_t word = umsh_port_own_add(end->own, change) + change;
    if (umsh_mutex_present(word) == 0 && umsh_mutex_sections(word) != 0 && umsh_mutex_grab(end))
        umsh_mutex_withdraw(end, 0);
}

/* A thread's turn comes once as many have left as arrived before it. That is only for fairness, so a waiter
 * that gives up needs to do no more than leave. */
UMSH_INLINE umsh_status umsh_mutex_win_side(umsh_endpoint *end, umsh_timer *timer) {
    uint64_t word = umsh_port_own_add(end->own, UMSH_MUTEX_PRESENT);
    const uint32_t turn = (uint32_t)(word / UMSH_MUTEX_LEFT) + umsh_mutex_present(word);
    for (uint32_t found_free = 0;; word = umsh_port_own_load(end->own)) {
        const int32_t ahead = (int32_t)(turn - (uint32_t)(word / UMSH_MUTEX_LEFT));
        found_free = (word & UMSH_MUTEX_HELD) != 0 ? 0 : found_free + 1;
        if (found_free > (ahead <= 0 ? 0 : UMSH_MUTEX_COURTESY) && umsh_mutex_grab(end))
            return UMSH_OK;
        const umsh_status status = umsh_pause(end, timer);
        if (status != UMSH_OK && umsh_mutex_grab(end))
            return UMSH_OK;
        if (status != UMSH_OK) {
            umsh_mutex_step_out(end, 0);
            return status;
        }
        umsh_port_back_off(ahead > 2 ? (uint32_t)ahead - 2 : 0);
    }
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
        umsh_mutex_withdraw(end, UMSH_MUTEX_PRESENT);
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
    if ((end->state & UMSH_MUTEX_HELD) == 0)
        return UMSH_INVALID_STATE;
    if (umsh_mutex_present(end->state) > 1 && umsh_mutex_sections(end->state) + 1 < UMSH_MUTEX_RUN) {
        end->state = 0;
        umsh_port_own_release();
        umsh_mutex_step_out(end, UMSH_MUTEX_SECTION - UMSH_MUTEX_HELD);
    } else {
        umsh_mutex_withdraw(end, UMSH_MUTEX_PRESENT);
    }
    return UMSH_OK;
}

UMSH_INLINE umsh_status umsh_mutex_leave(umsh_endpoint *end) {
    umsh_team_sync(end->team);
    return umsh_team_verdict(end->team, end->team.rank == 0 ? umsh_mutex_leave_alone(end) : UMSH_OK);
}
/** @endcond */

#endif
