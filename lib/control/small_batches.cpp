// SPDX-License-Identifier: Apache-2.0
#include "small_batches.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include <umsh/device/channel_protocol.h>

namespace umsh {
namespace {

constexpr uint32_t group_size = 1U << UMSH_GROUP_LOG2;
constexpr uint32_t largest_small_message = 32;
constexpr uint32_t messages_prefetched = 256;

// A vector load need not keep each word whole. So this looks only at the tags, and the bytes are read again.
template <size_t group_words>
[[gnu::always_inline]] inline bool group_has_arrived(const uint64_t *group, uint64_t tag) {
    uint64_t differences = 0;
#pragma GCC unroll 20
    for (size_t word = 0; word < group_words; ++word)
        differences |= group[word] ^ tag;
    std::atomic_signal_fence(std::memory_order_seq_cst); // both kinds of CPU keep loads of one word in order
    return differences < UMSH_TAG_STEP;
}

// Eight bytes of a message are the end of one word and the start of the next.
template <uint32_t size>
[[gnu::always_inline]] inline void unpack_group(const uint64_t *group, uint8_t *messages) {
#pragma omp simd
    for (size_t message = 0; message < group_size; ++message) {
#pragma GCC unroll 4
        for (size_t part = 0; part < size / 8; ++part) {
            const uint64_t bytes = group[part * group_size + message] % UMSH_TAG_STEP >> (8 * part) |
                                   group[(part + 1) * group_size + message] << (56 - 8 * part);
            std::memcpy(messages + message * size + part * 8, &bytes, sizeof bytes);
        }
    }
}

// Reads the whole groups of a run that begins one.
template <uint32_t size>
[[gnu::always_inline]] inline uint32_t read_groups(const umsh_endpoint end, umsh_run run, uint8_t *messages) {
    constexpr uint32_t words = size / 8 + 1;
    constexpr size_t group_words = size_t{words} * group_size;
    uint32_t count = 0;
    for (; run.count - count >= group_size; count += group_size) {
        const uint64_t *group = umsh_tagged_slot(&end, run.first + count, words, 0);
        if (!group_has_arrived<group_words>(group, umsh_tag(&end, run.first + count)))
            break;
        const uint64_t *ahead = umsh_tagged_slot(&end, run.first + count + messages_prefetched, words, 0);
#pragma GCC unroll 10
        for (size_t word = 0; word < group_words; word += 8)
            __builtin_prefetch(ahead + word, 0, 2);
        unpack_group<size>(group, messages + size_t{count} * size);
    }
    return count;
}

#ifdef __x86_64__
template <uint32_t size>
[[gnu::target("avx2")]] uint32_t read_groups_by_avx2(const umsh_endpoint &end, umsh_run run,
                                                     uint8_t *messages) {
    return read_groups<size>(end, run, messages);
}
#endif

template <uint32_t size>
uint32_t read_groups_widely(const umsh_endpoint &end, umsh_run run, uint8_t *messages) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return read_groups_by_avx2<size>(end, run, messages);
#endif
    return read_groups<size>(end, run, messages);
}

// `end` is a copy, which no store to the messages can alias.
template <uint32_t size>
[[gnu::noinline]] uint32_t read_singly(umsh_endpoint end, umsh_run run, uint8_t *messages) {
    return umsh_tagged_read(&end, run, messages, size, nullptr);
}

template <uint32_t size>
uint32_t read_sized(const umsh_endpoint &end, umsh_run run, uint8_t *messages) {
    if (run.count < group_size ||
        umsh_slots_interleaved(&end.descriptor, umsh_words_for(size)) != UMSH_GROUP_LOG2)
        return read_singly<size>(end, run, messages);
    const uint32_t before_group = (0 - run.first) % group_size;
    uint32_t count = read_singly<size>(end, {run.first, before_group}, messages);
    if (count != before_group)
        return count;
    count += read_groups_widely<size>(end, {run.first + count, run.count - count},
                                      messages + size_t{count} * size);
    const umsh_run rest{run.first + count, std::min(run.count - count, group_size - 1)};
    return count + read_singly<size>(end, rest, messages + size_t{count} * size);
}

uint32_t read_batch(const umsh_endpoint &end, umsh_run run, uint8_t *messages) {
    switch (end.descriptor.message_size) {
    case 8:
        return read_sized<8>(end, run, messages);
    case 16:
        return read_sized<16>(end, run, messages);
    case 24:
        return read_sized<24>(end, run, messages);
    default:
        return read_sized<largest_small_message>(end, run, messages);
    }
}

} // namespace

bool is_small_batch(const umsh_descriptor &descriptor, size_t count) {
    return count > 1 && (descriptor.flags & UMSH_LAYOUT_TAGGED) != 0 && descriptor.message_size % 8 == 0 &&
           descriptor.message_size <= largest_small_message;
}

size_t receive_small_batch(umsh_endpoint &end, void *messages, size_t count) {
    const umsh_run run{umsh_claim_next(end.state), umsh_channel_step_limit(&end, count)};
    const uint32_t received = read_batch(end, run, umsh_bytes_at(messages));
    if (received != 0) // always with the fence, since nothing here depends on a group's second reads
        umsh_tagged_give_back(&end, received, true);
    return received;
}

} // namespace umsh
