/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * The CUDA port, and the teams that kernels work in. OpenCL C has umsh_thread() and #UMSH_DECLARE_BLOCK. See
 * port.h for the rest.
 */
#ifndef UMSH_DEVICE_PORT_CUDA_H
#define UMSH_DEVICE_PORT_CUDA_H

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "libumsh's kernels need scoped accesses and independent threads: compile for sm_70 or later"
#endif

/** @cond */
#define UMSH_INLINE static __device__ __forceinline__
#define UMSH_NO_UNROLL _Pragma("unroll 1")

#define UMSH_SHARED
#define UMSH_UNROLL _Pragma("unroll")
#define UMSH_IS_THREAD(team) ((team).shape == UMSH_TEAM_THREAD)
#define UMSH_PORT_HAS_SEQ_CST 1

/* Loads of one word cross the link one after another, and fences wait behind them. */
#define UMSH_PORT_QUEUES_LOADS

/* A load takes a trip over the link, so a thread starts several before it uses the first. */
#define UMSH_PORT_WORDS_IN_FLIGHT 10
#define UMSH_PORT_UNITS_IN_FLIGHT 4

/* Relaxed accesses name no memory clobber, which would force a caller's message out of its registers. */
UMSH_INLINE uint64_t umsh_port_load(const uint64_t *word) {
    uint64_t value;
    asm volatile("ld.relaxed.sys.global.u64 %0, [%1];" : "=l"(value) : "l"(word));
    return value;
}

UMSH_INLINE void umsh_port_store(uint64_t *word, uint64_t value) {
    asm volatile("st.relaxed.sys.global.u64 [%0], %1;" ::"l"(word), "l"(value));
}

/* The compiler would branch around an access, and work out its address only then. */
#define UMSH_PORT_PREDICATES
UMSH_INLINE void umsh_port_load_if(bool wanted, const uint64_t *word, uint64_t *value) {
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.relaxed.sys.global.u64 %0, [%1]; }"
                 : "+l"(*value)
                 : "l"(word), "r"(uint32_t{wanted}));
}

UMSH_INLINE void umsh_port_store_if(bool wanted, uint64_t *word, uint64_t value) {
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p st.relaxed.sys.global.u64 [%0], %1; }" ::"l"(word),
                 "l"(value), "r"(uint32_t{wanted}));
}

/* The one-sided acquire only drops L1, where the two-sided fence waits for the link. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 &&                                                        \
    __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define UMSH_FENCE(order, scope) asm volatile("fence." order "." scope ";" ::: "memory")
#else
#define UMSH_FENCE(order, scope) asm volatile("fence.acq_rel." scope ";" ::: "memory")
#endif

UMSH_INLINE void umsh_port_acquire() {
    UMSH_FENCE("acquire", "sys");
}
UMSH_INLINE void umsh_port_release() {
    UMSH_FENCE("release", "sys");
}
UMSH_INLINE void umsh_port_seq_cst() {
    asm volatile("fence.sc.sys;" ::: "memory");
}

/* PTX has no cache maintenance: its system-scope fences cover every access. */
UMSH_INLINE void umsh_port_flush() {}
UMSH_INLINE void umsh_port_invalidate() {}

UMSH_INLINE void umsh_port_own_acquire() {
    UMSH_FENCE("acquire", "gpu");
}
UMSH_INLINE void umsh_port_own_release() {
    UMSH_FENCE("release", "gpu");
}

UMSH_INLINE uint64_t umsh_port_own_load(const uint64_t *word) {
    uint64_t value;
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(word));
    return value;
}

UMSH_INLINE void umsh_port_own_store(uint64_t *word, uint64_t value) {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(word), "l"(value));
}

UMSH_INLINE uint64_t umsh_port_own_add(uint64_t *word, uint64_t amount) {
    uint64_t old;

    asm volatile("atom.relaxed.gpu.global.add.u64 %0, [%1], %2;" : "=l"(old) : "l"(word), "l"(amount));
    return old;
}

/* An addition and a release fence that take their time together. A warp's additions are merged, which keeps
 * its slots adjacent. The assembler would wait for the sum before the fence, so the address is one that it
 * cannot see through. */
#define UMSH_PORT_OVERLAPS
UMSH_INLINE uint64_t umsh_own_add_and_release(uint64_t *word, uint64_t amount) {
    uint32_t lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    const uint32_t active = __activemask();
    int merged = 0;
    __match_all_sync(active, reinterpret_cast<uintptr_t>(word), &merged);
    const uint32_t peers = merged != 0 ? active : 1U << lane;
    const uint32_t last = 31 - __clz(static_cast<int>(peers));
    uint64_t old = 0;
    asm volatile("{ .reg .pred p; setp.eq.u32 p, %3, %4; @p atom.relaxed.gpu.global.add.u64 %0, [%1], %2; }"
                 : "+l"(old)
                 : "l"(word + lane / 32), "l"(amount * __popc(peers)), "r"(lane), "r"(last));
    umsh_port_release();
    return __shfl_sync(active, old, static_cast<int>(last)) + amount * __popc(peers & ((1U << lane) - 1));
}

UMSH_INLINE uint64_t umsh_port_own_or(uint64_t *word, uint64_t bits) {
    uint64_t old;
    asm volatile("atom.relaxed.gpu.global.or.b64 %0, [%1], %2;" : "=l"(old) : "l"(word), "l"(bits));
    return old;
}

UMSH_INLINE bool umsh_port_own_swap_if(uint64_t *word, uint64_t expected, uint64_t value) {
    uint64_t old;
    asm volatile("atom.relaxed.gpu.global.cas.b64 %0, [%1], %2, %3;"
                 : "=l"(old)
                 : "l"(word), "l"(expected), "l"(value));
    return old == expected;
}

enum umsh_team_shape { UMSH_TEAM_THREAD, UMSH_TEAM_WARP, UMSH_TEAM_BLOCK };
/** @endcond */

/** Threads that make each call together, with the same arguments, and get the same result. */
struct umsh_team {
    uint32_t rank;         /**< This thread's place in it. */
    uint32_t size;         /**< Its threads. */
    umsh_team_shape shape; /**< How they meet. */
};

/** The calling thread alone. */
UMSH_INLINE umsh_team umsh_thread() {
    return {0, 1, UMSH_TEAM_THREAD};
}

/** The caller's whole block. */
UMSH_INLINE umsh_team umsh_block() {
    return {threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z),
            blockDim.x * blockDim.y * blockDim.z, UMSH_TEAM_BLOCK};
}

/** The caller's warp, which must have all 32 threads. */
UMSH_INLINE umsh_team umsh_warp() {
    return {umsh_block().rank % 32, 32, UMSH_TEAM_WARP};
}

/** Declares the block or work-group as a team, in code that is both CUDA and OpenCL C. */
#define UMSH_DECLARE_BLOCK(name) const umsh_team name = umsh_block()

/** Waits for the whole team, and orders its members' accesses among them. */
UMSH_INLINE void umsh_team_sync(umsh_team team) {
    if (team.shape == UMSH_TEAM_WARP)
        __syncwarp();
    else if (team.shape == UMSH_TEAM_BLOCK)
        __syncthreads();
}

/** The least of the members' values. */
UMSH_INLINE uint32_t umsh_team_min(umsh_team team, uint32_t value) {
    if (team.shape == UMSH_TEAM_THREAD)
        return value;
    if (team.shape == UMSH_TEAM_WARP) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
        return __reduce_min_sync(~0U, value);
#else
        for (int distance = 16; distance != 0; distance /= 2)
            value = min(value, __shfl_xor_sync(~0U, value, distance));
        return value;
#endif
    }
    /* The votes that matter most are those in which nobody objects. */
    if (__syncthreads_and(value == ~0U))
        return ~0U;
    __shared__ uint32_t least;
    if (team.rank == 0)
        least = value;
    __syncthreads();
    if (value < *static_cast<volatile uint32_t *>(&least))
        atomicMin(&least, value);
    __syncthreads();
    return least;
}

/** @cond */
typedef uint8_t *umsh_bytes;
typedef ulonglong2 umsh_unit;

UMSH_INLINE umsh_bytes umsh_bytes_at(const void *buffer) {
    return static_cast<uint8_t *>(const_cast<void *>(buffer));
}

UMSH_INLINE uint64_t umsh_bytes_get(umsh_bytes bytes, size_t offset, uint32_t count, size_t /*left*/) {
    uint32_t halves[2] = {};
    UMSH_UNROLL
    for (uint32_t i = 0; i < 8; ++i)
        halves[i / 4] |= (i < count ? bytes[offset + i] : 0U) << (i % 4 * 8);
    return uint64_t{halves[1]} << 32 | halves[0];
}

UMSH_INLINE void umsh_bytes_put(umsh_bytes bytes, size_t offset, uint32_t count, size_t /*left*/,
                                uint64_t value) {
    UMSH_UNROLL
    for (uint32_t i = 0; i < 8; ++i)
        if (i < count)
            bytes[offset + i] = static_cast<uint8_t>(value >> (8 * i));
}

UMSH_INLINE umsh_unit umsh_bytes_get_unit(umsh_bytes bytes, size_t offset) {
    if (reinterpret_cast<uintptr_t>(bytes + offset) % sizeof(umsh_unit) == 0)
        return *reinterpret_cast<const umsh_unit *>(bytes + offset);
    return {umsh_bytes_get(bytes, offset, 8, 0), umsh_bytes_get(bytes, offset + 8, 8, 0)};
}

UMSH_INLINE void umsh_bytes_put_unit(umsh_bytes bytes, size_t offset, umsh_unit unit) {
    if (reinterpret_cast<uintptr_t>(bytes + offset) % sizeof(umsh_unit) == 0) {
        *reinterpret_cast<umsh_unit *>(bytes + offset) = unit;
    } else {
        umsh_bytes_put(bytes, offset, 8, 0, unit.x);
        umsh_bytes_put(bytes, offset + 8, 8, 0, unit.y);
    }
}

/* A unit is two separate words: nothing may rely on its arriving whole. */
UMSH_INLINE umsh_unit umsh_port_read_unit(const uint8_t *from, bool bypass) {
    if (!bypass)
        return *reinterpret_cast<const umsh_unit *>(from);
    umsh_unit unit;
    asm volatile("ld.relaxed.sys.v2.u64 {%0, %1}, [%2];" : "=l"(unit.x), "=l"(unit.y) : "l"(from) : "memory");
    return unit;
}

UMSH_INLINE void umsh_port_write_unit(uint8_t *to, umsh_unit unit, bool bypass) {
    if (bypass)
        asm volatile("st.relaxed.sys.v2.u64 [%0], {%1, %2};" ::"l"(to), "l"(unit.x), "l"(unit.y) : "memory");
    else
        *reinterpret_cast<umsh_unit *>(to) = unit;
}

/* Defines one width's read and write. PTX has no register narrower than `held`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type takes none */
#define UMSH_ACCESSORS(name, type, held, ptx_type, constraint)                                               \
    UMSH_INLINE type umsh_port_read_##name(const type *from, bool bypass) {                                  \
        if (!bypass)                                                                                         \
            return *from;                                                                                    \
        held value;                                                                                          \
        asm volatile("ld.relaxed.sys." ptx_type " %0, [%1];"                                                 \
                     : "=" constraint(value)                                                                 \
                     : "l"(from)                                                                             \
                     : "memory");                                                                            \
        return static_cast<type>(value);                                                                     \
    }                                                                                                        \
    UMSH_INLINE void umsh_port_write_##name(type *to, type value, bool bypass) {                             \
        if (bypass)                                                                                          \
            asm volatile("st.relaxed.sys." ptx_type " [%0], %1;" ::"l"(to), constraint(held{value})          \
                         : "memory");                                                                        \
        else                                                                                                 \
            *to = value;                                                                                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
UMSH_ACCESSORS(byte, uint8_t, uint32_t, "u8", "r")
UMSH_ACCESSORS(u32, uint32_t, uint32_t, "u32", "r")
UMSH_ACCESSORS(u64, uint64_t, uint64_t, "u64", "l")
#undef UMSH_ACCESSORS

/* A look at the cancel word takes a trip over the link, in which no message is noticed, so it is rare. */
#define UMSH_LOOK_NS 50000

struct umsh_timer {
    uint64_t timeout_ns;
    uint64_t began_ns;
    uint64_t looked_ns;
    bool due;
};

UMSH_INLINE umsh_timer umsh_port_timer(uint64_t timeout_ns, uint32_t /*poll_ns*/, umsh_team /*team*/) {
    return {timeout_ns, 0, 0, false};
}

UMSH_INLINE umsh_status umsh_port_pause(umsh_timer *timer) {
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    if (timer->began_ns == 0)
        timer->began_ns = timer->looked_ns = now;
    timer->due = now - timer->looked_ns >= UMSH_LOOK_NS;
    if (timer->due)
        timer->looked_ns = now;
    return now - timer->began_ns >= timer->timeout_ns ? UMSH_TIMEOUT : UMSH_OK;
}

UMSH_INLINE bool umsh_port_due(const umsh_timer *timer) {
    return timer->due;
}

/* Sleeps in proportion to the threads that go first. */
UMSH_INLINE void umsh_port_back_off(uint32_t ahead) {
    if (ahead != 0)
        __nanosleep(min(ahead, 512U) * 512);
}

/* Polls for a while. A poll sees the word as it is half a trip later, so one that leaves just before the CPU
 * has answered wastes a whole trip. `lead` learns how many cycles to hold the first one back. A team's warps
 * loop as one, since a warp that has split runs what follows twice. */
#define UMSH_PORT_LINGERS
UMSH_INLINE bool umsh_port_linger(umsh_team team, bool polling, const uint64_t *word, uint64_t low,
                                  uint64_t span, const umsh_timer *timer, uint32_t *lead, uint64_t *value) {
    const uint32_t held_back = *lead;
    const uint32_t began = static_cast<uint32_t>(clock());
    *lead -= min(held_back, 4U);
    uint32_t polls_left = timer->timeout_ns >= UMSH_LOOK_NS ? 32 : 0;
    const uint32_t warp = team.shape == UMSH_TEAM_BLOCK ? __activemask() : ~0U;
    while (static_cast<uint32_t>(clock()) - began < held_back) {
    }
    UMSH_NO_UNROLL
    for (;; --polls_left) {
        umsh_port_load_if(polling, word, value);
        /* A near miss asks for a longer lead; a later answer was no reply, and asks for a shorter one. */
        if (polls_left == 31)
            *lead = held_back + 64 < 3 * (static_cast<uint32_t>(clock()) - began - held_back) ? held_back + 64
                                                                                              : 0;
        if (polls_left == 28)
            *lead = held_back - held_back / 4;
        const bool arrived = *value - low < span;
        if (UMSH_IS_THREAD(team) ? arrived : __all_sync(warp, arrived) != 0)
            return true;
        if (polls_left == 0)
            return false;
    }
}

/* Each warp has voted already. */
UMSH_INLINE bool umsh_team_polled(umsh_team team, bool arrived) {
    return team.shape == UMSH_TEAM_BLOCK ? __syncthreads_and(arrived) != 0 : arrived;
}
/** @endcond */

#endif
