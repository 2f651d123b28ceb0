/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * A channel's indexes, whatever its slots hold: who may use which position, and where the stream ends.
 *
 * Positions are 32 bits and wrap. The receiver's count is the first position that it has not given back. A
 * side's own state is its *claim*: the next position to take (high half), the limit that it last learnt from
 * the other side (31 bits), and whether it is sealed (lowest bit).
 */
#ifndef UMSH_DEVICE_RING_H
#define UMSH_DEVICE_RING_H

#include "endpoint.h"

/** @cond */
#define UMSH_CLAIM_SEALED ((uint64_t)1)
#define UMSH_CLAIM_STEP ((uint64_t)1 << 32)

/* Failed claims overshoot the limit. With this bound, a million at once still leave the distance readable. */
#define UMSH_MAX_SHARED_CLAIM 1024u

/* Consecutive positions. */
typedef struct umsh_run {
    uint32_t first;
    uint32_t count;
} umsh_run;

UMSH_INLINE uint32_t umsh_ring_capacity(const umsh_endpoint *end) {
    return 1U << end->descriptor.capacity_log2;
}

UMSH_INLINE uint32_t umsh_ring_slot(const umsh_endpoint *end, uint32_t position) {
    return position & (umsh_ring_capacity(end) - 1);
}

UMSH_INLINE uint64_t umsh_claim(uint32_t next, uint32_t limit) {
    return (uint64_t)next << 32 | (uint32_t)(limit * 2);
}

UMSH_INLINE uint32_t umsh_claim_next(uint64_t claim) {
    return (uint32_t)(claim >> 32);
}

/* The positions left before the limit; negative after an overshoot. */
UMSH_INLINE int32_t umsh_claim_room(uint64_t claim) {
    return (int32_t)(((uint32_t)claim & ~1U) - umsh_claim_next(claim) * 2) >> 1;
}

UMSH_INLINE bool umsh_claim_grants(uint64_t claim) {
    return (claim & UMSH_CLAIM_SEALED) == 0 && umsh_claim_room(claim) > 0;
}

/* The first position that nobody was granted. */
UMSH_INLINE uint32_t umsh_claim_end(uint64_t claim) {
    const int32_t room = umsh_claim_room(claim);
    return umsh_claim_next(claim) + (uint32_t)(room < 0 ? room : 0);
}

/* Seals the senders' claim and tells the receiver where the stream ends. One thread calls it. */
UMSH_INLINE void umsh_ring_seal(umsh_endpoint *end) {
    const uint64_t claim = umsh_port_own_or(end->own + UMSH_OWN_STATE, UMSH_CLAIM_SEALED);
    if ((claim & UMSH_CLAIM_SEALED) == 0)
        umsh_port_store(umsh_our(end, UMSH_LINE_NOTE), UMSH_NOTE_CLOSED | umsh_claim_end(claim));
}

UMSH_INLINE void umsh_ring_close(umsh_endpoint *end) {
    if (end->team.rank == 0 && umsh_leads(end))
        umsh_ring_seal(end);
    else if (end->team.rank == 0)
        umsh_port_store(umsh_our(end, UMSH_LINE_NOTE), UMSH_NOTE_CLOSED);
    if (umsh_leads(end))
        end->state |= UMSH_CLAIM_SEALED;
}

/* Reads how far senders may go. False, with the claim sealed, if the receiver has closed. */
UMSH_INLINE bool umsh_ring_ask_receiver(umsh_endpoint *end, uint32_t *limit) {
    const uint64_t note = umsh_port_load(umsh_their(end, UMSH_LINE_NOTE));
    *limit = (uint32_t)umsh_port_load(umsh_their(end, UMSH_LINE_COUNT)) + umsh_ring_capacity(end);
    if (note != 0)
        umsh_ring_seal(end);
    return note == 0;
}

/* Takes up to `wanted` positions from this endpoint's own claim. */
UMSH_INLINE umsh_status umsh_ring_advance(umsh_endpoint *end, uint32_t wanted, umsh_run *run) {
    const uint32_t room = (uint32_t)umsh_claim_room(end->state);
    if (room > umsh_ring_capacity(end))
        return UMSH_BAD_LAYOUT;
    if (room == 0)
        return UMSH_TIMEOUT;
    run->first = umsh_claim_next(end->state);
    run->count = umsh_least(wanted, room);
    umsh_endpoint_save(end, end->state + run->count * UMSH_CLAIM_STEP);
    return UMSH_OK;
}

UMSH_INLINE umsh_status umsh_ring_claim_alone(umsh_endpoint *end, uint32_t wanted, umsh_run *run) {
    if ((end->state & UMSH_CLAIM_SEALED) == 0 && (uint32_t)umsh_claim_room(end->state) < wanted) {
        uint32_t limit = 0;
        const bool open = end->team.rank != 0 || umsh_ring_ask_receiver(end, &limit);
        if (end->team.rank == 0 && !umsh_has(end, UMSH_LAYOUT_TAGGED) && limit != umsh_claim_next(end->state))
            umsh_port_acquire(); /* the receiver's reads of the last lap come before our writes */
        const uint32_t low_half = umsh_team_broadcast(end->team, limit * 2 + (open ? 0 : 1));
        end->state = umsh_claim(umsh_claim_next(end->state), 0) | low_half;
    }
    return (end->state & UMSH_CLAIM_SEALED) != 0 ? UMSH_CLOSED : umsh_ring_advance(end, wanted, run);
}

/* Raises the shared claim's limit and takes back any overshoot. UMSH_OK means that there is room, and
 * `found_busy` that the claim does not show it yet.
 */
UMSH_INLINE umsh_status umsh_ring_refill(umsh_endpoint *end) {
    uint32_t limit = 0;
    if (!umsh_ring_ask_receiver(end, &limit))
        return UMSH_CLOSED;
    const uint64_t claim = umsh_port_own_load(end->own + UMSH_OWN_STATE);
    if ((claim & UMSH_CLAIM_SEALED) != 0)
        return UMSH_CLOSED;
    end->found_busy = umsh_claim_room(claim) <= 0;
    if (!end->found_busy)
        return UMSH_OK;
    const uint32_t next = umsh_claim_end(claim);
    uint32_t room = limit - next;
    if (room > umsh_ring_capacity(end))
        room = 0; /* another sender has read a newer limit since */
    else if (room >= 64)
        room -= limit % 32; /* whole warps then keep writing whole lines */
    if (room != 0 && !umsh_has(end, UMSH_LAYOUT_TAGGED)) {
        /* The receiver's reads of the last lap come before the writes of whoever claims this room. */
        umsh_port_acquire();
        umsh_port_own_release();
    }
    const uint64_t refilled = umsh_claim(next, next + room);
    const bool stored =
        refilled == claim || umsh_port_own_swap_if(end->own + UMSH_OWN_STATE, claim, refilled);
    /* Adding to a claim that is still empty would spoil the next sender's refill too. */
    end->found_busy = room == 0 || !stored;
    return room != 0 ? UMSH_OK : UMSH_TIMEOUT;
}

/* Notes that an addition found no room. Whoever missed by the least refills first. */
UMSH_INLINE void umsh_ring_missed(umsh_endpoint *end, uint64_t claim) {
    end->found_busy = true;
    end->lead = umsh_least((umsh_claim_next(claim) - umsh_claim_end(claim)) / 32, 8);
}

/* One addition both takes positions and checks the limit. Those past it belong to nobody and are given out
 * again by the refill, so a sender that gives up leaves no hole. */
UMSH_INLINE umsh_status umsh_ring_claim_shared(umsh_endpoint *end, uint32_t wanted, umsh_run *run) {
    wanted = umsh_least(wanted, UMSH_MAX_SHARED_CLAIM);
    UMSH_NO_UNROLL
    for (uint32_t races_lost = 0; races_lost < 64; ++races_lost) {
        if (!end->found_busy) {
            const uint64_t claim = umsh_port_own_add(end->own + UMSH_OWN_STATE, wanted * UMSH_CLAIM_STEP);
            if (umsh_claim_grants(claim)) {
                if (!umsh_has(end, UMSH_LAYOUT_TAGGED))
                    umsh_port_own_acquire();
                run->first = umsh_claim_next(claim);
                run->count =
                    umsh_least(wanted, umsh_least((uint32_t)umsh_claim_room(claim), umsh_ring_capacity(end)));
                return UMSH_OK;
            }
            umsh_ring_missed(end, claim);
        }
        umsh_port_back_off(end->lead);
        if (!umsh_begin_asking(end)) {
            end->found_busy = !umsh_claim_grants(umsh_port_own_load(end->own + UMSH_OWN_STATE));
            continue;
        }
        const umsh_status status = umsh_ring_refill(end);
        umsh_end_asking(end, (uint64_t)status);
        if (status != UMSH_OK)
            return status;
    }
    return UMSH_TIMEOUT;
}

/* Takes up to `wanted` empty slots for a sender. */
UMSH_INLINE umsh_status umsh_ring_claim(umsh_endpoint *end, uint32_t wanted, umsh_run *run) {
    if (umsh_has(end, UMSH_LAYOUT_SINGLE_SENDER))
        return umsh_ring_claim_alone(end, wanted, run);
    umsh_status status = UMSH_OK;
    run->first = run->count = 0;
    if (end->team.rank == 0)
        status = umsh_ring_claim_shared(end, wanted, run);
    const uint32_t outcome = umsh_team_broadcast(end->team, run->count << 8 | (uint32_t)status);
    run->first = umsh_team_broadcast(end->team, run->first);
    run->count = outcome >> 8;
    end->found_busy = run->count == 0;
    return (umsh_status)(outcome & 0xff);
}

/* Shows the other side that this one has finished with every position before `position`. */
UMSH_INLINE void umsh_ring_settle(umsh_endpoint *end, uint32_t position) {
    end->settled = position;
    if (end->team.rank != 0)
        return;
    umsh_port_store(umsh_our(end, UMSH_LINE_COUNT), position);
    umsh_port_own_store(end->own + UMSH_OWN_SETTLED, position);
}
/** @endcond */

#endif
