/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * How a CPU packs and unpacks the front of a long tagged message: two words at a time. That needs an aligned
 * access of 16 bytes to keep each word whole, which arm64 promises, and x86-64 does where it has AVX.
 */
#ifndef UMSH_DEVICE_HOST_PAIRS_H
#define UMSH_DEVICE_HOST_PAIRS_H

#include <stdint.h>
#include <string.h>

/** @cond */
#ifdef __x86_64__
#define UMSH_PAIRS_ARE_WHOLE __builtin_cpu_supports("avx")
#define UMSH_PAIRED __attribute__((target("avx"), unused)) static inline
#else
#define UMSH_PAIRS_ARE_WHOLE 1
#define UMSH_PAIRED __attribute__((unused)) static inline
#endif

typedef uint64_t umsh_pair __attribute__((vector_size(16), may_alias));
typedef uint8_t umsh_pair_bytes __attribute__((vector_size(16)));

#ifdef __clang__
#define UMSH_SHUFFLE(pair, ...)                                                                              \
    (umsh_pair) __builtin_shufflevector((umsh_pair_bytes)(pair), (umsh_pair_bytes)(pair), __VA_ARGS__)
#else
#define UMSH_SHUFFLE(pair, ...)                                                                              \
    (umsh_pair) __builtin_shuffle((umsh_pair_bytes)(pair), umsh_pair_bytes{__VA_ARGS__})
#endif

/* A pair carries 14 bytes but touches 16, which must all lie in the message. A few are not worth a call. */
static inline uint32_t umsh_pairs_in(uint32_t size) {
    return size > 128 && UMSH_PAIRS_ARE_WHOLE ? (size - 2) / 14 : 0;
}

UMSH_PAIRED void umsh_pack_pairs(uint64_t *slot, uint64_t tag, const uint8_t *message, size_t pairs) {
#pragma GCC unroll 4
    for (size_t i = 0; i < pairs; ++i) {
        umsh_pair pair;
        memcpy(&pair, message + i * 14, sizeof pair);
        pair = UMSH_SHUFFLE(pair, 0, 1, 2, 3, 4, 5, 6, 7, 7, 8, 9, 10, 11, 12, 13, 14);
        ((volatile umsh_pair *)slot)[i] = (pair & (UINT64_MAX >> 8)) | tag;
    }
}

/* The bits in which any of the words differs from `tag`. */
UMSH_PAIRED uint64_t umsh_unpack_pairs(const uint64_t *slot, uint64_t tag, uint8_t *message, size_t pairs) {
    umsh_pair differences = {0, 0};
#pragma GCC unroll 4
    for (size_t i = 0; i < pairs; ++i) {
        umsh_pair pair = ((const volatile umsh_pair *)slot)[i];
        differences |= pair ^ tag;
        pair = UMSH_SHUFFLE(pair, 0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14, 15, 15);
        memcpy(message + i * 14, &pair, sizeof pair);
    }
    return differences[0] | differences[1];
}
/** @endcond */

#endif
