/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * The host port, in C++. See port.h. The library runs the CPU's half of each protocol on it.
 */
#ifndef UMSH_DEVICE_PORT_HOST_H
#define UMSH_DEVICE_PORT_HOST_H

#ifndef __cplusplus
#error "the host port is C++; C programs call the library through <umsh/umsh.h>"
#endif

#include <string.h>

/** @cond */
#define UMSH_INLINE [[gnu::always_inline, maybe_unused]] static inline
#define UMSH_SHARED
#define UMSH_UNROLL
#define UMSH_UNROLL_SHORT _Pragma("GCC unroll 5")

#define UMSH_PORT_HAS_SEQ_CST 1
#define UMSH_PORT_WORDS_IN_FLIGHT 1
#define UMSH_PORT_COPIES

UMSH_INLINE uint64_t umsh_port_load(const uint64_t *word) {
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}
UMSH_INLINE void umsh_port_store(uint64_t *word, uint64_t value) {
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
}

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define UMSH_THREAD_SANITIZER
#endif
#endif

#if defined(__SANITIZE_THREAD__) || defined(UMSH_THREAD_SANITIZER)
/* ThreadSanitizer follows neither fences nor an order that passes through a kernel. */
inline uint64_t umsh_port_fence_count;
UMSH_INLINE void umsh_port_acquire() {
    __atomic_load_n(&umsh_port_fence_count, __ATOMIC_ACQUIRE);
}
UMSH_INLINE void umsh_port_release() {
    __atomic_fetch_add(&umsh_port_fence_count, 1, __ATOMIC_RELEASE);
}
UMSH_INLINE void umsh_port_seq_cst() {
    __atomic_fetch_add(&umsh_port_fence_count, 1, __ATOMIC_SEQ_CST);
}
#elif defined(__x86_64__)
UMSH_INLINE void umsh_port_acquire() {
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
}
UMSH_INLINE void umsh_port_release() {
    __atomic_thread_fence(__ATOMIC_RELEASE);
}
UMSH_INLINE void umsh_port_seq_cst() {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
#elif defined(__aarch64__)
/* The language's fences reach only the inner domain, where the GPU is not promised to be. */
UMSH_INLINE void umsh_port_acquire() {
    __asm__ volatile("dmb oshld" ::: "memory");
}
UMSH_INLINE void umsh_port_release() {
    __asm__ volatile("dmb osh" ::: "memory");
}
UMSH_INLINE void umsh_port_seq_cst() {
    __asm__ volatile("dmb osh" ::: "memory");
}
#else
#error "libumsh supports x86-64 and arm64"
#endif

/* ThreadSanitizer would take them for ordinary accesses. */
#if !defined(__SANITIZE_THREAD__) && !defined(UMSH_THREAD_SANITIZER)
#define UMSH_PORT_PAIRS
#include "host_pairs.h"
#endif

/* Control memory is always snooped by the GPU. A guarded range gets its maintenance from the library. */
UMSH_INLINE void umsh_port_flush() {}
UMSH_INLINE void umsh_port_invalidate() {}

/* These order by themselves, so the fences have nothing to add. */
UMSH_INLINE void umsh_port_own_acquire() {}
UMSH_INLINE void umsh_port_own_release() {}
UMSH_INLINE uint64_t umsh_port_own_load(const uint64_t *word) {
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}
UMSH_INLINE void umsh_port_own_store(uint64_t *word, uint64_t value) {
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}
UMSH_INLINE uint64_t umsh_port_own_add(uint64_t *word, uint64_t amount) {
    return __atomic_fetch_add(word, amount, __ATOMIC_ACQ_REL);
}
UMSH_INLINE uint64_t umsh_port_own_or(uint64_t *word, uint64_t bits) {
    return __atomic_fetch_or(word, bits, __ATOMIC_ACQ_REL);
}

UMSH_INLINE bool umsh_port_own_swap_if(uint64_t *word, uint64_t expected, uint64_t value) {
    return __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

struct umsh_team {
    static constexpr uint32_t rank = 0;
    static constexpr uint32_t size = 1;
};

#define UMSH_DECLARE_BLOCK(name) const umsh_team name = umsh_thread()
UMSH_INLINE umsh_team umsh_thread() {
    return {};
}
UMSH_INLINE void umsh_team_sync(umsh_team /*team*/) {}
UMSH_INLINE uint32_t umsh_team_min(umsh_team /*team*/, uint32_t value) {
    return value;
}

using umsh_bytes = uint8_t *;

UMSH_INLINE umsh_bytes umsh_bytes_at(const void *buffer) {
    return static_cast<uint8_t *>(const_cast<void *>(buffer));
}

/* Where that many bytes are `left` in the message, these move a whole word: the protocol masks what a get
 * adds, and one thread works upwards, so the next put mends what this one spills. */
UMSH_INLINE uint64_t umsh_bytes_get(umsh_bytes bytes, size_t offset, uint32_t count, size_t left) {
    uint64_t value = 0;
    if (__builtin_expect(static_cast<long>(left >= 8), 1) != 0) {
        memcpy(&value, bytes + offset, 8);
        return value;
    }
    for (uint32_t i = 0; i < count; ++i)
        value |= uint64_t{bytes[offset + i]} << (8 * i);
    return value;
}

UMSH_INLINE void umsh_bytes_put(umsh_bytes bytes, size_t offset, uint32_t count, size_t left,
                                uint64_t value) {
    if (__builtin_expect(static_cast<long>(left >= 8), 1) != 0) {
        memcpy(bytes + offset, &value, 8);
        return;
    }
    for (uint32_t i = 0; i < count; ++i)
        bytes[offset + i] = static_cast<uint8_t>(value >> (8 * i));
}

UMSH_INLINE void umsh_copy_in(umsh_team /*team*/, umsh_bytes to, size_t offset, const uint8_t *from,
                              size_t size, bool /*bypass*/) {
    memcpy(to + offset, from, size);
}

UMSH_INLINE void umsh_copy_out(umsh_team /*team*/, uint8_t *to, umsh_bytes from, size_t offset, size_t size,
                               bool /*bypass*/) {
    memcpy(to, from + offset, size);
}

UMSH_INLINE uint32_t umsh_port_read_u32(const uint32_t *from, bool /*bypass*/) {
    return __atomic_load_n(from, __ATOMIC_RELAXED);
}
UMSH_INLINE void umsh_port_write_u32(uint32_t *to, uint32_t value, bool /*bypass*/) {
    __atomic_store_n(to, value, __ATOMIC_RELAXED);
}
UMSH_INLINE uint64_t umsh_port_read_u64(const uint64_t *from, bool /*bypass*/) {
    return umsh_port_load(from);
}
UMSH_INLINE void umsh_port_write_u64(uint64_t *to, uint64_t value, bool /*bypass*/) {
    umsh_port_store(to, value);
}

/* A budget of polls, unless `sleep` supplies a better way to wait. */
struct umsh_timer {
    uint64_t left_ns;
    uint32_t poll_ns;
    umsh_status (*sleep)(umsh_timer *timer);
};

UMSH_INLINE umsh_timer umsh_port_timer(uint64_t timeout_ns, uint32_t poll_ns, umsh_team /*team*/) {
    return {timeout_ns, poll_ns == 0 ? 1 : poll_ns, nullptr};
}

UMSH_INLINE umsh_status umsh_port_pause(umsh_timer *timer) {
    if (timer->sleep != nullptr)
        return timer->sleep(timer);
    if (timer->left_ns < timer->poll_ns)
        return UMSH_TIMEOUT;
    timer->left_ns -= timer->poll_ns;
    return UMSH_OK;
}

UMSH_INLINE bool umsh_port_due(const umsh_timer * /*timer*/) {
    return true;
}
UMSH_INLINE void umsh_port_back_off(uint32_t /*ahead*/) {}

/** @endcond */

#endif
