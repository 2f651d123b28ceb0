/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * A channel's steps: ring.h says which positions a side may use, and slots.h moves their bytes.
 */
#ifndef UMSH_DEVICE_CHANNEL_PROTOCOL_H
#define UMSH_DEVICE_CHANNEL_PROTOCOL_H

#include "slots.h"

/** @cond */
/* Marks have no bytes, so any buffer will do. */
#define UMSH_NO_BYTES(end) umsh_bytes_at((end)->shared)

UMSH_INLINE uint32_t umsh_channel_step_limit(const umsh_endpoint *end, size_t count) {
    return count <= 1 || count < umsh_ring_capacity(end) ? (uint32_t)count : umsh_ring_capacity(end);
}

/* Whether an endpoint that works alone has slots out on loan. A copy would settle them with its own. */
UMSH_INLINE bool umsh_channel_lends(const umsh_endpoint *end) {
    return end->settled != umsh_claim_next(end->state);
}

/* Tells the receiver that a run of plain slots is filled. */
UMSH_INLINE void umsh_plain_announce(umsh_endpoint *end, umsh_run run) {
    umsh_team_release(end->team);
    if (umsh_has(end, UMSH_LAYOUT_SINGLE_SENDER))
        umsh_ring_settle(end, run.first + run.count);
    else
        umsh_tagged_write(end, run, UMSH_NO_BYTES(end), 0, 0);
}

/* Takes up to `wanted` empty plain slots. */
UMSH_INLINE umsh_status umsh_plain_try_claim(umsh_endpoint *end, uint32_t wanted, umsh_run *run) {
    const umsh_status status = umsh_ring_claim(end, wanted, run);
    if (status == UMSH_OK)
        umsh_team_sync(end->team); /* the first thread has acquired the slots for all */
    return status;
}

/* Takes up to `wanted` filled plain slots. */
UMSH_INLINE umsh_status umsh_plain_try_take(umsh_endpoint *end, uint32_t wanted, umsh_run *run,
                                            const umsh_timer *timer) {
    const uint32_t next = umsh_claim_next(end->state);
    if (!umsh_has(end, UMSH_LAYOUT_SINGLE_SENDER)) {
        const umsh_run marks = {next, wanted};
        end->state = umsh_claim(next, next + umsh_tagged_read(end, marks, UMSH_NO_BYTES(end), 0, timer));
    } else if ((uint32_t)umsh_claim_room(end->state) < wanted) {
        uint64_t head = 0;
        umsh_team_poll(end, umsh_their(end, UMSH_LINE_COUNT), 1, (uint64_t)next + 1, ~(uint64_t)0, timer,
                       &head);
        end->state = umsh_claim(next, umsh_team_broadcast(end->team, (uint32_t)head));
    }
    const umsh_status status = umsh_ring_advance(end, wanted, run);
    if (status == UMSH_OK)
        umsh_team_acquire(end->team);
    return status;
}

/* Gives plain slots back to the senders, once the whole team has read them. */
UMSH_INLINE void umsh_plain_give_back(umsh_endpoint *end, uint32_t position) {
    umsh_team_sync(end->team);
    if (end->team.rank == 0)
        umsh_port_release();
    umsh_ring_settle(end, position);
}

/* Sends at least one of the messages from `*sent` up to `count`, and raises `*sent`. */
UMSH_INLINE umsh_status umsh_channel_try_send(umsh_endpoint *end, umsh_bytes messages, uint32_t size,
                                              size_t count, size_t *sent, bool ordered) {
    const uint32_t wanted = umsh_channel_step_limit(end, count - *sent);
    const bool tagged = umsh_has(end, UMSH_LAYOUT_TAGGED);
    umsh_run run = {0, 0};
    if (!tagged && umsh_has(end, UMSH_LAYOUT_SINGLE_SENDER) && umsh_channel_lends(end))
        return UMSH_INVALID_STATE;
    const umsh_status status =
        tagged ? umsh_ring_claim(end, wanted, &run) : umsh_plain_try_claim(end, wanted, &run);
    if (status != UMSH_OK)
        return status;
    if (tagged) {
        umsh_team_sync(end->team); /* the members may have filled each other's parts of the buffer */
        if (ordered && end->team.rank == 0)
            umsh_release_writes();
        umsh_tagged_write(end, run, messages, *sent * size, size);
    } else {
        umsh_plain_copy(end, run, messages, *sent * size, size, true);
        umsh_plain_announce(end, run);
    }
    umsh_team_sync(end->team);
    *sent += run.count;
    return UMSH_OK;
}

/* Sends what there is room for of the messages from `*sent` up to `count`. UMSH_OK once all have gone. */
UMSH_INLINE umsh_status umsh_channel_try_send_all(umsh_endpoint *end, umsh_bytes messages, uint32_t size,
                                                  size_t count, size_t *sent, bool ordered) {
    /* Spelt out, so that the compiler drops a batch's arithmetic from a single message. */
    if (count == 1) {
        *sent = 0;
        return umsh_channel_try_send(end, messages, size, 1, sent, ordered);
    }
    umsh_status status = UMSH_OK;
    UMSH_NO_UNROLL
    while (status == UMSH_OK && *sent < count)
        status = umsh_channel_try_send(end, messages, size, count, sent, ordered);
    return status;
}

/* Sends one tagged message that the team can hold in hand, if the claim already has room. It has no loop and
 * few branches, since on a GPU every instruction here adds to the latency. `alone` is a constant. */
UMSH_INLINE bool umsh_tagged_send_at_once(umsh_endpoint *end, umsh_bytes message, uint32_t size, bool ordered,
                                          bool alone) {
    const uint32_t words = umsh_words_for(size);
    uint64_t packed[UMSH_PORT_WORDS_IN_FLIGHT];
    umsh_team_sync(end->team);
    UMSH_UNROLL
    for (uint32_t i = 0; i < umsh_words_in_hand(end->team); ++i)
        packed[i] = umsh_tagged_pack(message, 0, size, end->team.rank + i);

    uint64_t claim = end->state;
    if (!alone) {
        if (end->team.rank == 0)
            claim = ordered ? umsh_own_add_and_release(end->own, UMSH_CLAIM_STEP)
                            : umsh_port_own_add(end->own, UMSH_CLAIM_STEP);
        claim = umsh_team_broadcast_word(end->team, claim);
        if (!umsh_claim_grants(claim)) {
            umsh_ring_missed(end, claim);
            return false;
        }
    } else if (ordered && end->team.rank == 0) {
        umsh_release_writes();
    }

    const uint32_t shift = alone ? 0 : umsh_slots_interleaved(&end->descriptor, words);
    UMSH_SHARED uint64_t *slot = umsh_tagged_slot(end, umsh_claim_next(claim), words, shift);
    UMSH_UNROLL
    for (uint32_t i = 0; i < umsh_words_in_hand(end->team); ++i)
        umsh_port_store_if(end->team.rank + i < words, slot + ((end->team.rank + i) << shift),
                           umsh_tag(end, umsh_claim_next(claim)) | packed[i]);
    if (alone)
        umsh_endpoint_save(end, claim + UMSH_CLAIM_STEP);
    umsh_team_sync(end->team);
    return true;
}

/* Gives the senders the next `count` tagged slots, which the team has read. */
UMSH_INLINE void umsh_tagged_give_back(umsh_endpoint *end, uint32_t count, bool ordered) {
    const uint32_t next = umsh_claim_next(end->state) + count;
    if (ordered)
        umsh_acquire_reads();
    umsh_team_sync(end->team);
    /* No fence: this store depends on the very words that it frees. */
    umsh_port_store_if(end->team.rank == 0, umsh_our(end, UMSH_LINE_COUNT), next);
    umsh_endpoint_save(end, umsh_claim(next, 0));
}

/* Reads up to `count` tagged messages, and returns how many had arrived. */
UMSH_INLINE uint32_t umsh_tagged_try_read(umsh_endpoint *end, umsh_bytes messages, uint32_t size,
                                          size_t count, const umsh_timer *timer) {
    const umsh_run run = {umsh_claim_next(end->state), umsh_channel_step_limit(end, count)};
    umsh_team_sync(end->team); /* the members may still be reading the buffer */
    return umsh_tagged_read(end, run, messages, size, timer);
}

/* Receives from one to `count` tagged messages. */
UMSH_INLINE umsh_status umsh_tagged_try_receive(umsh_endpoint *end, umsh_bytes messages, uint32_t size,
                                                size_t count, size_t *received, bool ordered,
                                                const umsh_timer *timer) {
    const uint32_t arrived = umsh_tagged_try_read(end, messages, size, count, timer);
    if (arrived == 0)
        return UMSH_TIMEOUT;
    umsh_tagged_give_back(end, arrived, ordered);
    *received = arrived;
    return UMSH_OK;
}

/* Receives from one to `count` messages. */
UMSH_INLINE umsh_status umsh_channel_try_receive(umsh_endpoint *end, umsh_bytes messages, uint32_t size,
                                                 size_t count, size_t *received, bool ordered,
                                                 const umsh_timer *timer) {
    if (umsh_has(end, UMSH_LAYOUT_TAGGED))
        return umsh_tagged_try_receive(end, messages, size, count, received, ordered, timer);
    if (umsh_channel_lends(end))
        return UMSH_INVALID_STATE;
    umsh_run run = {0, 0};
    const umsh_status status = umsh_plain_try_take(end, umsh_channel_step_limit(end, count), &run, timer);
    if (status != UMSH_OK)
        return status;
    umsh_plain_copy(end, run, messages, 0, size, false);
    umsh_plain_give_back(end, run.first + run.count);
    *received = run.count;
    return UMSH_OK;
}

UMSH_INLINE umsh_status umsh_channel_try_borrow(umsh_endpoint *end, UMSH_SHARED uint8_t **slot,
                                                const umsh_timer *timer) {
    if (umsh_has(end, UMSH_LAYOUT_TAGGED))
        return UMSH_UNSUPPORTED;
    umsh_run run = {0, 0};
    const umsh_status status =
        umsh_leads(end) ? umsh_plain_try_claim(end, 1, &run) : umsh_plain_try_take(end, 1, &run, timer);
    if (status == UMSH_OK)
        *slot = umsh_plain_slot(end, run.first);
    return status;
}

/* Finds the position of a slot that one of several senders borrowed. It lies within a lap of the claim, since
 * the receiver cannot pass it. */
UMSH_INLINE umsh_status umsh_channel_find_loan(umsh_endpoint *end, const UMSH_SHARED uint8_t *slot,
                                               uint32_t *position) {
    const uint32_t index = umsh_plain_index(end, slot);
    if (index == umsh_ring_capacity(end))
        return UMSH_INVALID_ARGUMENT;
    const uint64_t claim = umsh_port_own_load(end->own + UMSH_OWN_STATE);
    const uint32_t last = umsh_claim_end(claim) - 1;
    *position = last - ((last - index) & (umsh_ring_capacity(end) - 1));
    /* Publishing again would only rewrite the same mark, so a kernel spares itself the trip to check. */
    const bool published = end->side == UMSH_CPU &&
                           umsh_port_load(umsh_tagged_slot(end, *position, 1, 0)) == umsh_tag(end, *position);
    return published ? UMSH_INVALID_STATE : UMSH_OK;
}

/* Ends a loan: a sender publishes the slot, a receiver returns it. */
UMSH_INLINE umsh_status umsh_channel_end_loan(umsh_endpoint *end, const UMSH_SHARED uint8_t *slot) {
    if (umsh_has(end, UMSH_LAYOUT_TAGGED))
        return UMSH_UNSUPPORTED;
    umsh_run run = {end->settled, 1};
    if (umsh_leads(end) && !umsh_has(end, UMSH_LAYOUT_SINGLE_SENDER)) {
        const umsh_status status = umsh_channel_find_loan(end, slot, &run.first);
        if (status != UMSH_OK)
            return status;
    } else if (!umsh_channel_lends(end) || slot != umsh_plain_slot(end, run.first)) {
        return UMSH_INVALID_STATE;
    }
    if (umsh_leads(end))
        umsh_plain_announce(end, run);
    else
        umsh_plain_give_back(end, run.first + 1);
    return UMSH_OK;
}
/** @endcond */

#endif
