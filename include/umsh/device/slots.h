/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * A channel's two slot formats.
 *
 * A *tagged* word holds seven bytes of a message under one byte that names the lap of the ring. Every word of
 * a slot is written on every lap and checked by the receiver, so a stale tag is always the previous lap's and
 * cannot match. No fence is needed, and nothing wider than a word has to arrive whole.
 *
 * A *plain* slot holds the bytes as they are. A single sender announces them with its count. Several senders
 * finish in any order, so each slot then has a *mark*: a tagged word with no bytes.
 */
#ifndef UMSH_DEVICE_SLOTS_H
#define UMSH_DEVICE_SLOTS_H

#include "copy.h"
#include "ring.h"

/** @cond */
#define UMSH_TAG_STEP ((uint64_t)1 << 56)
#define UMSH_PAGE 4096u

UMSH_INLINE uint64_t umsh_tag(const umsh_endpoint *end, uint32_t position) {
    return (uint64_t)((position >> end->descriptor.capacity_log2) + 1) << 56;
}

UMSH_INLINE uint32_t umsh_words_for(uint32_t size) {
    return size == 0 ? 1 : (size + 6) / 7;
}

/* Log2 of the slots whose words alternate in memory. Where each thread of a warp sends a small message, that
 * makes each of the warp's stores fill whole lines. */
UMSH_INLINE uint32_t umsh_slots_interleaved(const umsh_descriptor *descriptor, uint32_t words) {
    const uint32_t senders = descriptor->flags & (UMSH_LAYOUT_GPU_LEADS | UMSH_LAYOUT_SINGLE_SENDER);
    return senders == UMSH_LAYOUT_GPU_LEADS && words <= 5 ? umsh_least(descriptor->capacity_log2, 4) : 0;
}

/* The words from one slot to the next. A message of more than half a line starts a line. */
UMSH_INLINE uint32_t umsh_slot_words(uint32_t words) {
    return words <= 8 ? words : (words + 15) / 16 * 16;
}

/* A slot's first word. */
UMSH_INLINE UMSH_SHARED uint64_t *umsh_tagged_slot(const umsh_endpoint *end, uint32_t position,
                                                   uint32_t words) {
    const uint32_t slot = position & (umsh_ring_capacity(end) - 1);
    const uint32_t within = slot & ((1U << umsh_slots_interleaved(&end->descriptor, words)) - 1);
    return umsh_line(end, UMSH_LINE_SLOTS) + (size_t)(slot - within) * umsh_slot_words(words) + within;
}

UMSH_INLINE uint64_t umsh_plain_stride(uint32_t size) {
    return size <= UMSH_PAGE ? size : ((uint64_t)size + UMSH_PAGE - 1) / UMSH_PAGE * UMSH_PAGE;
}

UMSH_INLINE uint64_t umsh_plain_offset(const umsh_descriptor *descriptor) {
    const uint64_t marks =
        (descriptor->flags & UMSH_LAYOUT_SINGLE_SENDER) != 0 ? 0 : (uint64_t)8 << descriptor->capacity_log2;
    const uint64_t alignment = descriptor->message_size < UMSH_PAGE ? UMSH_LINE : UMSH_PAGE;
    return ((uint64_t)UMSH_LINE_SLOTS * UMSH_LINE + marks + alignment - 1) & (0 - alignment);
}

UMSH_INLINE UMSH_SHARED uint8_t *umsh_plain_slot(const umsh_endpoint *end, uint32_t position) {
    const uint32_t slot = position & (umsh_ring_capacity(end) - 1);
    return (UMSH_SHARED uint8_t *)end->shared + umsh_plain_offset(&end->descriptor) +
           slot * umsh_plain_stride(end->descriptor.message_size);
}

/* The bytes that a control object takes. */
UMSH_INLINE uint64_t umsh_layout_size(const umsh_descriptor *descriptor) {
    const uint64_t lines = (uint64_t)UMSH_LINE_SLOTS * UMSH_LINE;
    if (descriptor->kind != UMSH_LAYOUT_CHANNEL)
        return lines;
    if ((descriptor->flags & UMSH_LAYOUT_TAGGED) != 0)
        return lines + ((uint64_t)umsh_slot_words(umsh_words_for(descriptor->message_size)) * 8
                        << descriptor->capacity_log2);
    return umsh_plain_offset(descriptor) +
           (umsh_plain_stride(descriptor->message_size) << descriptor->capacity_log2);
}

/* How a team shares out a run: groups of `width` members take a message each, and deal its words among them.
 */
typedef struct umsh_share {
    uint32_t width;
    uint32_t groups;
    uint32_t first_message; /* past the run for a member that is left over */
    uint32_t first_word;
} umsh_share;

UMSH_INLINE umsh_share umsh_share_out(umsh_team team, umsh_run run, uint32_t words) {
    umsh_share share = {team.size, 1, 0, team.rank};
    if (run.count > 1 && team.size > words) {
        share.width = words;
        share.groups = team.size / words;
        share.first_message = team.rank / words < share.groups ? team.rank / words : run.count;
        share.first_word = team.rank % words;
    }
    return share;
}

/* Writes a run of messages of `size` bytes, which begin at `offset`; with a size of 0, its marks. The team's
 * first thread writes the first word. */
UMSH_INLINE void umsh_tagged_write(const umsh_endpoint *end, umsh_run run, umsh_bytes messages, size_t offset,
                                   uint32_t size) {
    const uint32_t words = umsh_words_for(size);
    const uint32_t shift = umsh_slots_interleaved(&end->descriptor, words);
    const umsh_share share = umsh_share_out(end->team, run, words);
    for (uint32_t message = share.first_message; message < run.count; message += share.groups) {
        UMSH_SHARED uint64_t *slot = umsh_tagged_slot(end, run.first + message, words);
        const uint64_t tag = umsh_tag(end, run.first + message);
        for (uint32_t word = share.first_word; word < words; word += share.width) {
            const uint64_t bytes =
                size == 0 ? 0
                          : umsh_bytes_get(messages, offset + (size_t)message * size + (size_t)word * 7,
                                           umsh_least(size - word * 7, 7), offset + (size_t)run.count * size);
            umsh_port_store(slot + (word << shift), tag | bytes);
        }
    }
}

/* Reads this member's words of one message of a run. False if any of them has yet to arrive. */
UMSH_INLINE bool umsh_tagged_read_share(const umsh_endpoint *end, umsh_run run, uint32_t message,
                                        umsh_share share, umsh_bytes messages, uint32_t size,
                                        const umsh_timer *timer) {
    const uint32_t words = umsh_words_for(size);
    const uint32_t shift = umsh_slots_interleaved(&end->descriptor, words);
    const UMSH_SHARED uint64_t *slot = umsh_tagged_slot(end, run.first + message, words);
    const uint64_t tag = umsh_tag(end, run.first + message);
    /* With a word each, the members can linger on theirs. */
    const bool linger = run.count == 1 && words <= share.width;
    for (uint32_t base = share.first_word; base < words; base += UMSH_PORT_WORDS_IN_FLIGHT * share.width) {
        uint64_t loaded[UMSH_PORT_WORDS_IN_FLIGHT];
        loaded[0] = linger ? umsh_port_poll(slot + (base << shift), tag, UMSH_TAG_STEP, timer)
                           : umsh_port_load(slot + (base << shift));
        UMSH_UNROLL
        for (uint32_t i = 1; i < UMSH_PORT_WORDS_IN_FLIGHT; ++i)
            if (base + i * share.width < words)
                loaded[i] = umsh_port_load(slot + ((base + i * share.width) << shift));
        UMSH_UNROLL
        for (uint32_t i = 0; i < UMSH_PORT_WORDS_IN_FLIGHT; ++i) {
            const uint32_t word = base + i * share.width;
            if (word >= words)
                break;
            if (loaded[i] - tag >= UMSH_TAG_STEP)
                return false;
            if (size != 0)
                umsh_bytes_put(messages, (size_t)message * size + (size_t)word * 7,
                               umsh_least(size - word * 7, 7), (size_t)run.count * size, loaded[i]);
        }
    }
    return true;
}

/* Reads as much of a run as has arrived whole, and returns how many messages that is. */
UMSH_INLINE uint32_t umsh_tagged_read(const umsh_endpoint *end, umsh_run run, umsh_bytes messages,
                                      uint32_t size, const umsh_timer *timer) {
    const umsh_share share = umsh_share_out(end->team, run, umsh_words_for(size));
    uint32_t message = share.first_message;
    while (message < run.count && umsh_tagged_read_share(end, run, message, share, messages, size, timer))
        message += share.groups;
    return umsh_least(umsh_team_min(end->team, message < run.count ? message : ~0U), run.count);
}

/* Copies a run of messages, which begin at `offset`, to its slots or from them. */
UMSH_INLINE void umsh_plain_copy(const umsh_endpoint *end, umsh_run run, umsh_bytes messages, size_t offset,
                                 uint32_t size, bool sending) {
    while (run.count != 0) {
        const uint32_t to_wrap = umsh_ring_capacity(end) - (run.first & (umsh_ring_capacity(end) - 1));
        const uint32_t adjacent = umsh_plain_stride(size) == size ? umsh_least(run.count, to_wrap) : 1;
        const size_t bytes = (size_t)adjacent * size;
        if (sending)
            umsh_copy_out(end->team, umsh_plain_slot(end, run.first), messages, offset, bytes, true);
        else
            umsh_copy_in(end->team, messages, offset, umsh_plain_slot(end, run.first), bytes, true);
        offset += bytes;
        run.first += adjacent;
        run.count -= adjacent;
    }
}
/** @endcond */

#endif
