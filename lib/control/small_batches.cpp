// SPDX-License-Identifier: Apache-2.0
#include "small_batches.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include <umsh/device/channel_protocol.h>

namespace umsh {
namespace {

constexpr uint32_t group_size = 1U << UMSH_GROUP_LOG2;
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

template <uint32_t size>
[[gnu::always_inline]] inline uint32_t read_groups_of(const umsh_endpoint end, uint8_t *messages,
                                                      uint32_t most) {
    constexpr uint32_t words = size / 8 + 1;
    constexpr size_t group_words = size_t{words} * group_size;
    const uint32_t first = umsh_claim_next(end.state);
    uint32_t count = 0;
    for (; most - count >= group_size; count += group_size) {
        const uint64_t *group = umsh_tagged_slot(&end, first + count, words, 0);
        if (!group_has_arrived<group_words>(group, umsh_tag(&end, first + count)))
            break;
        const uint64_t *ahead = umsh_tagged_slot(&end, first + count + messages_prefetched, words, 0);
#pragma GCC unroll 10
        for (size_t word = 0; word < group_words; word += 8)
            __builtin_prefetch(ahead + word, 0, 2);
        unpack_group<size>(group, messages + size_t{count} * size);
    }
    return count;
}

// Reads whole groups from the endpoint's position, which begins one.
[[gnu::always_inline]] inline uint32_t read_groups(const umsh_endpoint &end, uint8_t *messages,
                                                   uint32_t most) {
    switch (end.descriptor.message_size) {
    case 8:
        return read_groups_of<8>(end, messages, most);
    case 16:
        return read_groups_of<16>(end, messages, most);
    case 24:
        return read_groups_of<24>(end, messages, most);
    default:
        return read_groups_of<32>(end, messages, most);
    }
}

#ifdef __x86_64__
[[gnu::target("avx2")]] uint32_t read_groups_by_avx2(const umsh_endpoint &end, uint8_t *messages,
                                                     uint32_t most) {
    return read_groups(end, messages, most);
}
#endif

uint32_t read_groups_widely(const umsh_endpoint &end, uint8_t *messages, uint32_t most) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return read_groups_by_avx2(end, messages, most);
#endif
    return read_groups(end, messages, most);
}

} // namespace

bool is_small_batch(const umsh_descriptor &descriptor, size_t count) {
    return count >= group_size && descriptor.message_size % 8 == 0 &&
           (descriptor.flags & UMSH_LAYOUT_TAGGED) != 0 &&
           umsh_slots_interleaved(&descriptor, umsh_words_for(descriptor.message_size)) == UMSH_GROUP_LOG2;
}

size_t receive_small_batch(umsh_endpoint &end, void *messages, size_t count) {
    const uint32_t size = end.descriptor.message_size;
    const uint32_t most = umsh_channel_step_limit(&end, count);
    umsh_endpoint reader = end;
    uint32_t received = 0;
    const auto next = [&] { return umsh_bytes_at(messages) + size_t{received} * size; };
    const auto advance = [&](uint32_t read) {
        received += read;
        reader.state += read * UMSH_CLAIM_STEP;
        return read;
    };
    const auto read_singly = [&](uint32_t wanted) {
        return advance(umsh_tagged_try_read(&reader, next(), size, wanted, nullptr)) == wanted;
    };

    if (read_singly((0 - umsh_claim_next(end.state)) % group_size)) {
        advance(read_groups_widely(reader, next(), most - received));
        read_singly(std::min(most - received, group_size - 1));
    }
    if (received != 0) // always with the fence, since nothing here depends on the second reads
        umsh_tagged_give_back(&end, received, true);
    return received;
}

} // namespace umsh
