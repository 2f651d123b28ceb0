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
#define UMSH_GROUP_LOG2 4u /* slots whose words fill a line each */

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
    return senders == UMSH_LAYOUT_GPU_LEADS && words <= 5
               ? umsh_least(descriptor->capacity_log2, UMSH_GROUP_LOG2)
               : 0;
}

/* The words from one slot to the next. A message of more than half a line starts a line. */
UMSH_INLINE uint32_t umsh_slot_words(uint32_t words) {
    return words <= 8 ? words : (words + 15) / 16 * 16;
}

/* A slot's first word. `shift` is umsh_slots_interleaved(), which a caller may know better. */
UMSH_INLINE UMSH_SHARED uint64_t *umsh_tagged_slot(const umsh_endpoint *end, uint32_t position,
                                                   uint32_t words, uint32_t shift) {
    const uint32_t slot = umsh_ring_slot(end, position);
    const uint32_t within = slot & ((1U << shift) - 1);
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
    const uint32_t slot = umsh_ring_slot(end, position);
    return (UMSH_SHARED uint8_t *)end->shared + umsh_plain_offset(&end->descriptor) +
           slot * umsh_plain_stride(end->descriptor.message_size);
}

/* Which plain slot begins at `slot`; the ring's capacity if none does. */
UMSH_INLINE uint32_t umsh_plain_index(const umsh_endpoint *end, const UMSH_SHARED uint8_t *slot) {
    const uint64_t stride = umsh_plain_stride(end->descriptor.message_size);
    const uint64_t offset = (uintptr_t)slot - (uintptr_t)umsh_plain_slot(end, 0);
    const uint32_t capacity = umsh_ring_capacity(end);
    return offset % stride == 0 && offset / stride < capacity ? (uint32_t)(offset / stride) : capacity;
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

/* How a team shares out a run: groups of `width` members take a message each, and deal out its words. */
typedef struct umsh_share {
    uint32_t width;
    uint32_t groups;
    uint32_t first_message; /* past the run for a member that is left over */
    uint32_t first_word;
    uint32_t in_flight; /* loads that a member starts together */
} umsh_share;

UMSH_INLINE umsh_share umsh_share_out(umsh_team team, umsh_run run, uint32_t words) {
    umsh_share share = {team.size, 1, 0, team.rank,
                        umsh_least(UMSH_PORT_WORDS_IN_FLIGHT, UMSH_IS_THREAD(team) ? ~0U : 2)};
    if (run.count > 1 && team.size > words) {
        share.width = words;
        share.groups = team.size / words;
        share.first_message = team.rank / words < share.groups ? team.rank / words : run.count;
        share.first_word = team.rank % words;
    }
    return share;
}

/* The bytes of a message from one of its words on; none past the last. */
UMSH_INLINE uint32_t umsh_tagged_left(uint32_t size, uint32_t word) {
    return size - umsh_least(size, word * 7);
}

/* The bytes that one word carries of the message at `offset`. */
UMSH_INLINE uint64_t umsh_tagged_pack(umsh_bytes messages, size_t offset, uint32_t size, uint32_t word) {
    const uint32_t left = umsh_tagged_left(size, word);
    return size == 0
               ? 0
               : umsh_bytes_get(messages, offset + (size - left), umsh_least(left, 7), left) % UMSH_TAG_STEP;
}

/* Puts a word's bytes in their place in the message at `offset`. */
UMSH_INLINE void umsh_tagged_put(uint64_t loaded, umsh_bytes messages, size_t offset, uint32_t size,
                                 uint32_t word) {
    const uint32_t left = umsh_tagged_left(size, word);
    umsh_bytes_put(messages, offset + (size - left), umsh_least(left, 7), left, loaded);
}

UMSH_INLINE bool umsh_has_tag(uint64_t loaded, uint64_t tag) {
    return (loaded ^ tag) < UMSH_TAG_STEP;
}

/* umsh_tagged_put() if the word has arrived. */
UMSH_INLINE bool umsh_tagged_unpack(uint64_t loaded, uint64_t tag, umsh_bytes messages, size_t offset,
                                    uint32_t size, uint32_t word) {
    if (!umsh_has_tag(loaded, tag))
        return false;
    umsh_tagged_put(loaded, messages, offset, size, word);
    return true;
}

/* Whether a lone CPU thread moves a long message, whose leading words are adjacent and full. */
UMSH_INLINE bool umsh_tagged_is_bulk(umsh_share share, uint32_t words) {
    return UMSH_PORT_WORDS_IN_FLIGHT == 1 && share.width == 1 && words > 8;
}

/* Writes all but the last word of such a message in a tight loop. */
UMSH_INLINE void umsh_tagged_write_bulk(UMSH_SHARED uint64_t *slot, uint64_t tag, umsh_bytes messages,
                                        size_t offset, uint32_t size) {
    size_t word = 0;
#ifdef UMSH_PORT_PAIRS
    word = (size_t)umsh_pairs_in(size) * 2;
    if (word != 0)
        umsh_pack_pairs(slot, tag, messages + offset, word / 2);
#endif
    UMSH_UNROLL_SHORT
    for (; word < umsh_words_for(size) - 1; ++word)
        umsh_port_store(slot + word, tag | umsh_tagged_pack(messages, offset + word * 7, 8, 0));
}

/* Reads them. False if any word of the message has yet to arrive. */
UMSH_INLINE bool umsh_tagged_read_bulk(const UMSH_SHARED uint64_t *slot, uint64_t tag, umsh_bytes messages,
                                       size_t offset, uint32_t size) {
    const uint32_t last = umsh_words_for(size) - 1;
    /* Following close behind the sender would take each line from it just before it is written. */
    if (!umsh_has_tag(umsh_port_load(slot + last), tag))
        return false;
    size_t word = 0;
#ifdef UMSH_PORT_PAIRS
    word = (size_t)umsh_pairs_in(size) * 2;
    if (word != 0 && umsh_unpack_pairs(slot, tag, messages + offset, word / 2) >= UMSH_TAG_STEP)
        return false;
#endif
    UMSH_UNROLL_SHORT
    for (; word < last; ++word)
        if (!umsh_tagged_unpack(umsh_port_load(slot + word), tag, messages, offset + word * 7, 8, 0))
            return false;
    return true;
}

/* Writes a run of messages of `size` bytes, which begin at `offset`; with a size of 0, its marks. The team's
 * first thread writes the first word. */
UMSH_INLINE void umsh_tagged_write(const umsh_endpoint *end, umsh_run run, umsh_bytes messages, size_t offset,
                                   uint32_t size) {
    const uint32_t words = umsh_words_for(size);
    const uint32_t shift = umsh_slots_interleaved(&end->descriptor, words);
    const umsh_share share = umsh_share_out(end->team, run, words);
    UMSH_NO_UNROLL
    for (uint32_t message = share.first_message; message < run.count; message += share.groups) {
        UMSH_SHARED uint64_t *slot = umsh_tagged_slot(end, run.first + message, words, shift);
        const uint64_t tag = umsh_tag(end, run.first + message);
        const size_t at = offset + (size_t)message * size;
        const uint32_t bulk = umsh_tagged_is_bulk(share, words) ? words - 1 : 0;
        if (bulk != 0)
            umsh_tagged_write_bulk(slot, tag, messages, at, size);
        UMSH_UNROLL_SHORT
        for (uint32_t word = bulk + share.first_word; word < words; word += share.width)
            umsh_port_store(slot + ((size_t)word << shift), tag | umsh_tagged_pack(messages, at, size, word));
    }
}

/* Reads this member's words of the message in `slot`. False if any of them has yet to arrive. */
UMSH_INLINE bool umsh_tagged_read_slot(const UMSH_SHARED uint64_t *slot, uint32_t shift, uint64_t tag,
                                       umsh_share share, umsh_bytes messages, size_t offset, uint32_t size) {
    const uint32_t words = umsh_words_for(size);
    const uint32_t bulk = umsh_tagged_is_bulk(share, words) ? words - 1 : 0;
    if (bulk != 0 && !umsh_tagged_read_bulk(slot, tag, messages, offset, size))
        return false;
    UMSH_UNROLL_SHORT
    for (uint32_t base = bulk + share.first_word; base < words; base += share.in_flight * share.width) {
        uint64_t loaded[UMSH_PORT_WORDS_IN_FLIGHT];
        UMSH_UNROLL
        for (uint32_t i = 0; i < UMSH_PORT_WORDS_IN_FLIGHT; ++i)
            if (i < share.in_flight && base + i * share.width < words)
                loaded[i] = umsh_port_load(slot + ((size_t)(base + i * share.width) << shift));
        UMSH_UNROLL
        for (uint32_t i = 0; i < UMSH_PORT_WORDS_IN_FLIGHT; ++i) {
            const uint32_t word = base + i * share.width;
            if (i < share.in_flight && word < words &&
                !umsh_tagged_unpack(loaded[i], tag, messages, offset, size, word))
                return false;
        }
    }
    return true;
}

/* Reads this member's share of a run, and returns the first of its messages that has yet to arrive, or ~0. */
UMSH_INLINE uint32_t umsh_tagged_read_share(const umsh_endpoint *end, umsh_run run, umsh_share share,
                                            umsh_bytes messages, uint32_t size) {
    const uint32_t words = umsh_words_for(size);
    const uint32_t shift = umsh_slots_interleaved(&end->descriptor, words);
    /* Within a stretch of slots the tag is the same, and their first words are evenly spaced. */
    const uint32_t stretch = 1U << umsh_least(end->descriptor.capacity_log2, UMSH_GROUP_LOG2);
    const size_t spacing = shift != 0 ? 1 : umsh_slot_words(words);
    UMSH_NO_UNROLL
    for (uint32_t message = share.first_message; message < run.count;) {
        const uint32_t position = run.first + message;
        const uint32_t stretch_end = umsh_least(run.count, message + stretch - (position & (stretch - 1)));
        const UMSH_SHARED uint64_t *slot = umsh_tagged_slot(end, position, words, shift);
        const uint64_t tag = umsh_tag(end, position);
        UMSH_NO_UNROLL
        for (; message < stretch_end; message += share.groups, slot += share.groups * spacing)
            if (!umsh_tagged_read_slot(slot, shift, tag, share, messages, (size_t)message * size, size))
                return message;
    }
    return ~0U;
}

/* The words of a message that each member of a team can hold in registers. */
UMSH_INLINE uint32_t umsh_words_in_hand(umsh_team team) {
    return umsh_least(UMSH_PORT_WORDS_IN_FLIGHT, UMSH_IS_THREAD(team) ? ~0U : 1);
}

/* Whether each member of the team gets at most one word of a message. */
UMSH_INLINE bool umsh_tagged_word_each(const umsh_endpoint *end, uint32_t size) {
    return end->side == UMSH_GPU && umsh_words_for(size) <= end->team.size;
}

/* Reads as much of a run as has arrived whole, and returns how many messages that is. */
UMSH_INLINE uint32_t umsh_tagged_read(umsh_endpoint *end, umsh_run run, umsh_bytes messages, uint32_t size,
                                      const umsh_timer *timer) {
    const uint32_t words = umsh_words_for(size);
    if (run.count == 1 && umsh_tagged_word_each(end, size)) {
        /* The members can then linger on theirs. Slots that the GPU reads are never interleaved. */
        const UMSH_SHARED uint64_t *slot = umsh_tagged_slot(end, run.first, words, 0);
        const uint64_t tag = umsh_tag(end, run.first);
        uint64_t loaded = 0;
        if (!umsh_team_polled(end->team,
                              umsh_team_poll(end, slot, words, tag, UMSH_TAG_STEP, timer, &loaded)))
            return 0;
        umsh_tagged_put(loaded, messages, 0, size, end->team.rank);
        return 1;
    }
    const umsh_share share = umsh_share_out(end->team, run, words);
    return umsh_least(umsh_team_min(end->team, umsh_tagged_read_share(end, run, share, messages, size)),
                      run.count);
}

/* Copies a run of messages, which begin at `offset`, to its slots or from them. */
UMSH_INLINE void umsh_plain_copy(const umsh_endpoint *end, umsh_run run, umsh_bytes messages, size_t offset,
                                 uint32_t size, bool sending) {
    UMSH_NO_UNROLL
    while (run.count != 0) {
        const uint32_t to_wrap = umsh_ring_capacity(end) - umsh_ring_slot(end, run.first);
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
