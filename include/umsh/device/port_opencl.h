/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * The OpenCL C port. See port.h. The build options define `UMSH_INTEL_GPU` on Intel's GPUs, whose atomics do
 * not reach the CPU, and `UMSH_INTEL_LSC` on those that can choose caching for each access.
 *
 * On CPU devices they define `UMSH_PORT_DELEGATES`: a group's first work-item then makes each call for all.
 * Those runtimes miscompile barriers amid the protocols' branches, and run work-items in turn anyway.
 */
#ifndef UMSH_DEVICE_PORT_OPENCL_H
#define UMSH_DEVICE_PORT_OPENCL_H

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

/** @cond */
#define UMSH_INLINE static inline __attribute__((always_inline, unused))
#define UMSH_SHARED global
#define UMSH_UNROLL _Pragma("unroll")

#ifdef UMSH_INTEL_GPU
#define UMSH_PORT_WORDS_IN_FLIGHT 4
#define UMSH_PORT_UNITS_IN_FLIGHT 4
#else
#define UMSH_PORT_WORDS_IN_FLIGHT 1
#define UMSH_PORT_UNITS_IN_FLIGHT 1
#endif

/* PoCL 3.1 advertises the wider scope but cannot compile it; its device is the CPU, where the two are one. */
#ifdef __opencl_c_atomic_scope_all_devices
#define UMSH_LINK_SCOPE memory_scope_all_svm_devices
#else
#define UMSH_LINK_SCOPE memory_scope_device
#endif

#if defined(__opencl_c_atomic_order_acq_rel) && defined(__opencl_c_atomic_scope_device)
#define UMSH_HAS_ORDERED_ATOMICS
#define UMSH_FENCE(order, scope) atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, order, scope)
#else
/* Enough for kernel boundaries, the only scope that such a device is granted. */
#define UMSH_FENCE(order, scope) mem_fence(CLK_GLOBAL_MEM_FENCE)
#endif

UMSH_INLINE void umsh_port_acquire(void) {
    UMSH_FENCE(memory_order_acquire, UMSH_LINK_SCOPE);
}
UMSH_INLINE void umsh_port_release(void) {
    UMSH_FENCE(memory_order_release, UMSH_LINK_SCOPE);
}
UMSH_INLINE void umsh_port_own_acquire(void) {
    UMSH_FENCE(memory_order_acquire, memory_scope_device);
}
UMSH_INLINE void umsh_port_own_release(void) {
    UMSH_FENCE(memory_order_release, memory_scope_device);
}

typedef ulong umsh_unit;

#ifdef UMSH_INTEL_LSC
/* The compiler's own builtins, which no header declares. */
enum umsh_lsc_caching { UMSH_LSC_UNCACHED = 1 };
ulong __builtin_IB_lsc_atomic_load_global_ulong(volatile global ulong *, int, enum umsh_lsc_caching);
ulong __builtin_IB_lsc_load_global_ulong(const global ulong *, int, enum umsh_lsc_caching);
uint __builtin_IB_lsc_load_global_uchar_to_uint(const global uchar *, int, enum umsh_lsc_caching);
void __builtin_IB_lsc_store_global_ulong(global ulong *, int, ulong, enum umsh_lsc_caching);
void __builtin_IB_lsc_store_global_uchar_from_uint(global uchar *, int, uint, enum umsh_lsc_caching);
uint __builtin_IB_lsc_atomic_load_global_uint(volatile global uint *, int, enum umsh_lsc_caching);
void __builtin_IB_lsc_store_global_uint(global uint *, int, uint, enum umsh_lsc_caching);
void __builtin_IB_lsc_fence_evict_to_memory(void);

/* The plain builtin could be hoisted out of a polling loop. */
UMSH_INLINE uint64_t umsh_port_load(const global uint64_t *word) {
    return __builtin_IB_lsc_atomic_load_global_ulong((volatile global ulong *)word, 0, UMSH_LSC_UNCACHED);
}

UMSH_INLINE void umsh_port_store(global uint64_t *word, uint64_t value) {
    __builtin_IB_lsc_store_global_ulong(word, 0, value, UMSH_LSC_UNCACHED);
}

/* The compiler deletes a system-scope fence on integrated GPUs; this one survives. */
UMSH_INLINE void umsh_port_flush(void) {
    __builtin_IB_lsc_fence_evict_to_memory();
}
UMSH_INLINE void umsh_port_invalidate(void) {
    __builtin_IB_lsc_fence_evict_to_memory();
}

#define UMSH_BYPASS_READ_U32(from)                                                                           \
    __builtin_IB_lsc_atomic_load_global_uint((volatile global uint *)(from), 0, UMSH_LSC_UNCACHED)
#define UMSH_BYPASS_WRITE_U32(to, value) __builtin_IB_lsc_store_global_uint(to, 0, value, UMSH_LSC_UNCACHED)
#define UMSH_BYPASS_WRITE_UNIT(to, unit) umsh_port_store(to, unit)
#define UMSH_BYPASS_READ_UNIT(from) __builtin_IB_lsc_load_global_ulong(from, 0, UMSH_LSC_UNCACHED)
#define UMSH_BYPASS_READ_BYTE(from)                                                                          \
    (uchar) __builtin_IB_lsc_load_global_uchar_to_uint(from, 0, UMSH_LSC_UNCACHED)
#define UMSH_BYPASS_WRITE_BYTE(to, byte)                                                                     \
    __builtin_IB_lsc_store_global_uchar_from_uint(to, 0, byte, UMSH_LSC_UNCACHED)
#else
#if defined(UMSH_HAS_ORDERED_ATOMICS) && !defined(UMSH_INTEL_GPU)
UMSH_INLINE uint64_t umsh_port_load(const global uint64_t *word) {
    return atomic_load_explicit((volatile global atomic_ulong *)word, memory_order_relaxed, UMSH_LINK_SCOPE);
}

UMSH_INLINE void umsh_port_store(global uint64_t *word, uint64_t value) {
    atomic_store_explicit((volatile global atomic_ulong *)word, value, memory_order_relaxed, UMSH_LINK_SCOPE);
}

#define UMSH_BYPASS_READ_U32(from)                                                                           \
    atomic_load_explicit((volatile global atomic_uint *)(from), memory_order_relaxed, UMSH_LINK_SCOPE)
#define UMSH_BYPASS_WRITE_U32(to, value)                                                                     \
    atomic_store_explicit((volatile global atomic_uint *)(to), value, memory_order_relaxed, UMSH_LINK_SCOPE)
#else
/* Intel's atomic load writes the line, which could undo a store by the CPU. The buffer is uncached in L3, and
 * the fence drops L1. An ordinary load may come as two halves, so it is repeated until two agree. */
UMSH_INLINE uint64_t umsh_port_load(const global uint64_t *word) {
    uint64_t value = 0;
    for (uint32_t loads = 0; loads < 64; ++loads) {
        const uint64_t last = value;
        umsh_port_acquire();
        value = *(const volatile global ulong *)word;
        if (loads != 0 && value == last)
            break;
    }
    return value;
}

/* Only an atomic is sure to be whole, and the line is the GPU's own. */
UMSH_INLINE void umsh_port_store(global uint64_t *word, uint64_t value) {
    atom_xchg(word, value);
}

#define UMSH_BYPASS_READ_U32(from) (umsh_port_acquire(), *(const volatile global uint *)(from))
#define UMSH_BYPASS_WRITE_U32(to, value) (*(volatile global uint *)(to) = (value))
#endif

UMSH_INLINE void umsh_port_flush(void) {}
UMSH_INLINE void umsh_port_invalidate(void) {}

#define UMSH_BYPASS_READ_UNIT(from) (umsh_port_acquire(), *(const volatile global ulong *)(from))
#define UMSH_BYPASS_WRITE_UNIT(to, unit) (*(volatile global ulong *)(to) = (unit))
#define UMSH_BYPASS_READ_BYTE(from) (umsh_port_acquire(), *(const volatile global uchar *)(from))
#define UMSH_BYPASS_WRITE_BYTE(to, byte) (*(volatile global uchar *)(to) = (byte))
#endif

#if defined(UMSH_HAS_ORDERED_ATOMICS) && defined(__opencl_c_atomic_order_seq_cst)
#define UMSH_PORT_HAS_SEQ_CST 1
UMSH_INLINE void umsh_port_seq_cst(void) {
    umsh_port_flush();
    UMSH_FENCE(memory_order_seq_cst, UMSH_LINK_SCOPE);
}
#else
#define UMSH_PORT_HAS_SEQ_CST 0
UMSH_INLINE void umsh_port_seq_cst(void) {}
#endif

/* Defines one width's read and write, which reach a `type` through a `pointee`. */
#define UMSH_ACCESSORS(name, type, pointee, bypass_read, bypass_write)                                       \
    UMSH_INLINE type umsh_port_read_##name(const global pointee *from, bool bypass) {                        \
        return bypass ? bypass_read((const global type *)from) : *(const global type *)from;                 \
    }                                                                                                        \
    UMSH_INLINE void umsh_port_write_##name(global pointee *to, type value, bool bypass) {                   \
        if (bypass)                                                                                          \
            bypass_write((global type *)to, value);                                                          \
        else                                                                                                 \
            *(global type *)to = value;                                                                      \
    }
UMSH_ACCESSORS(unit, umsh_unit, uint8_t, UMSH_BYPASS_READ_UNIT, UMSH_BYPASS_WRITE_UNIT)
UMSH_ACCESSORS(byte, uint8_t, uint8_t, UMSH_BYPASS_READ_BYTE, UMSH_BYPASS_WRITE_BYTE)
UMSH_ACCESSORS(u32, uint32_t, uint32_t, UMSH_BYPASS_READ_U32, UMSH_BYPASS_WRITE_U32)
UMSH_ACCESSORS(u64, uint64_t, uint64_t, umsh_port_load, umsh_port_store)
#undef UMSH_ACCESSORS

#ifdef UMSH_HAS_ORDERED_ATOMICS
UMSH_INLINE uint64_t umsh_port_own_load(global uint64_t *word) {
    return atomic_load_explicit((volatile global atomic_ulong *)word, memory_order_relaxed,
                                memory_scope_device);
}

UMSH_INLINE void umsh_port_own_store(global uint64_t *word, uint64_t value) {
    atomic_store_explicit((volatile global atomic_ulong *)word, value, memory_order_relaxed,
                          memory_scope_device);
}
#else
UMSH_INLINE uint64_t umsh_port_own_load(global uint64_t *word) {
    return *(volatile global ulong *)word;
}
UMSH_INLINE void umsh_port_own_store(global uint64_t *word, uint64_t value) {
    *(volatile global ulong *)word = value;
}
#endif

UMSH_INLINE uint64_t umsh_port_own_add(global uint64_t *word, uint64_t amount) {
    return atom_add(word, amount);
}
UMSH_INLINE uint64_t umsh_port_own_or(global uint64_t *word, uint64_t bits) {
    return atom_or(word, bits);
}

UMSH_INLINE bool umsh_port_own_swap_if(global uint64_t *word, uint64_t expected, uint64_t value) {
    return atom_cmpxchg(word, expected, value) == expected;
}

typedef struct umsh_team {
    uint32_t rank;
    uint32_t size;
    bool is_group;
    local uint *scratch;
} umsh_team;

UMSH_INLINE umsh_team umsh_thread(void) {
    const umsh_team team = {0, 1, false, 0};
    return team;
}

UMSH_INLINE umsh_team umsh_block(local uint *scratch) {
    const size_t rank =
        get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
    const umsh_team team = {(uint)rank, (uint)(get_local_size(0) * get_local_size(1) * get_local_size(2)),
                            true, scratch};
    return team;
}

#define UMSH_DECLARE_BLOCK(name)                                                                             \
    local uint name##_scratch;                                                                               \
    const umsh_team name = umsh_block(&name##_scratch)

UMSH_INLINE void umsh_team_sync(umsh_team team) {
    if (team.is_group)
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

UMSH_INLINE uint32_t umsh_team_min(umsh_team team, uint32_t value) {
    if (!team.is_group)
        return value;
    if (team.rank == 0)
        *team.scratch = ~0U;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (value != ~0U)
        atomic_min(team.scratch, value);
    barrier(CLK_LOCAL_MEM_FENCE);
    value = *team.scratch;
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

#ifdef UMSH_PORT_DELEGATES
/* The optimiser must neither merge these barriers nor thread branches around them, or PoCL loses its way. */
#define UMSH_MEET()                                                                                          \
    _Pragma("clang diagnostic ignored \"-Wunknown-attributes\"") __attribute__((nomerge))                    \
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

UMSH_INLINE bool umsh_is_delegate(umsh_team callers) {
    volatile uint32_t rank = callers.rank;
    return rank == 0;
}

UMSH_INLINE bool umsh_delegate_begin(umsh_team callers) {
    UMSH_MEET();
    return umsh_is_delegate(callers);
}

UMSH_INLINE uint32_t umsh_delegate_share(umsh_team callers, uint32_t value) {
    if (umsh_is_delegate(callers))
        *callers.scratch = value;
    UMSH_MEET();
    value = *callers.scratch;
    UMSH_MEET();
    return value;
}

UMSH_INLINE uint64_t umsh_delegate_share_word(umsh_team callers, uint64_t value) {
    const uint64_t high = umsh_delegate_share(callers, (uint32_t)(value >> 32));
    return high << 32 | umsh_delegate_share(callers, (uint32_t)value);
}
#endif

/* The generic address space is optional. `space` is a constant once inlined, but for a delegate. */
typedef struct umsh_bytes {
    enum { UMSH_IN_PRIVATE, UMSH_IN_LOCAL, UMSH_IN_GLOBAL } space;
private
    uchar *in_private;
    local uchar *in_local;
    global uchar *in_global;
} umsh_bytes;

UMSH_INLINE __attribute__((overloadable)) umsh_bytes umsh_bytes_at(const private void *buffer) {
    const umsh_bytes bytes = {UMSH_IN_PRIVATE, (private uchar *)buffer, 0, 0};
    return bytes;
}

UMSH_INLINE __attribute__((overloadable)) umsh_bytes umsh_bytes_at(const local void *buffer) {
    const umsh_bytes bytes = {UMSH_IN_LOCAL, 0, (local uchar *)buffer, 0};
    return bytes;
}

UMSH_INLINE __attribute__((overloadable)) umsh_bytes umsh_bytes_at(const global void *buffer) {
    const umsh_bytes bytes = {UMSH_IN_GLOBAL, 0, 0, (global uchar *)buffer};
    return bytes;
}

#ifdef UMSH_PORT_DELEGATES
#define UMSH_PORT_COPIES

#define UMSH_COPY_TO(bytes, offset, from, size)                                                              \
    ((bytes).space == UMSH_IN_PRIVATE ? (void)__builtin_memcpy((bytes).in_private + (offset), from, size)    \
     : (bytes).space == UMSH_IN_LOCAL ? (void)__builtin_memcpy((bytes).in_local + (offset), from, size)      \
                                      : (void)__builtin_memcpy((bytes).in_global + (offset), from, size))
#define UMSH_COPY_FROM(to, bytes, offset, size)                                                              \
    ((bytes).space == UMSH_IN_PRIVATE ? (void)__builtin_memcpy(to, (bytes).in_private + (offset), size)      \
     : (bytes).space == UMSH_IN_LOCAL ? (void)__builtin_memcpy(to, (bytes).in_local + (offset), size)        \
                                      : (void)__builtin_memcpy(to, (bytes).in_global + (offset), size))

/* A CPU's caches are coherent, so a copy bypasses if the compiler can neither hoist it nor put it off. */
UMSH_INLINE void umsh_copy_in(umsh_team team, umsh_bytes to, size_t offset, const global uint8_t *from,
                              size_t size, bool bypass) {
    if (bypass)
        umsh_port_acquire();
    if (team.rank == 0)
        UMSH_COPY_TO(to, offset, from, size);
}

UMSH_INLINE void umsh_copy_out(umsh_team team, global uint8_t *to, umsh_bytes from, size_t offset,
                               size_t size, bool bypass) {
    if (team.rank == 0)
        UMSH_COPY_FROM(to, from, offset, size);
    if (bypass)
        umsh_port_release();
}
#endif

/* A delegate has the whole message to itself, so these move whole words for it as port_host.h's do. */
UMSH_INLINE uint64_t umsh_bytes_get(umsh_bytes bytes, size_t offset, uint32_t count, size_t left) {
    uint64_t value = 0;
#ifdef UMSH_PORT_DELEGATES
    if (left >= 8) {
        UMSH_COPY_FROM(&value, bytes, offset, 8);
        return value;
    }
#endif
    UMSH_UNROLL
    for (uint32_t i = 0; i < 8; ++i) {
        if (i < count) {
            const uchar byte = bytes.space == UMSH_IN_PRIVATE ? bytes.in_private[offset + i]
                               : bytes.space == UMSH_IN_LOCAL ? bytes.in_local[offset + i]
                                                              : bytes.in_global[offset + i];
            value |= (uint64_t)byte << (8 * i);
        }
    }
    return value;
}

UMSH_INLINE void umsh_bytes_put(umsh_bytes bytes, size_t offset, uint32_t count, size_t left,
                                uint64_t value) {
#ifdef UMSH_PORT_DELEGATES
    if (left >= 8) {
        UMSH_COPY_TO(bytes, offset, &value, 8);
        return;
    }
#endif
    UMSH_UNROLL
    for (uint32_t i = 0; i < 8; ++i) {
        const uchar byte = (uchar)(value >> (8 * i));
        if (i < count && bytes.space == UMSH_IN_PRIVATE)
            bytes.in_private[offset + i] = byte;
        else if (i < count && bytes.space == UMSH_IN_LOCAL)
            bytes.in_local[offset + i] = byte;
        else if (i < count)
            bytes.in_global[offset + i] = byte;
    }
}

UMSH_INLINE umsh_unit umsh_bytes_get_unit(umsh_bytes bytes, size_t offset) {
    return umsh_bytes_get(bytes, offset, 8, 0);
}

UMSH_INLINE void umsh_bytes_put_unit(umsh_bytes bytes, size_t offset, umsh_unit unit) {
    umsh_bytes_put(bytes, offset, 8, 0, unit);
}

/* There is no clock, so a timeout is a budget of polls. */
typedef struct umsh_timer {
    uint64_t left_ns;
    uint64_t try_ns;
} umsh_timer;

UMSH_INLINE umsh_timer umsh_port_timer(uint64_t timeout_ns, uint32_t poll_ns, umsh_team team) {
    /* A try and its look at the cancel word are at least two loads. */
    const umsh_timer timer = {timeout_ns, 2 * (uint64_t)max(poll_ns, 1U)};
    return timer;
}

UMSH_INLINE umsh_status umsh_port_pause(umsh_timer *timer) {
    timer->left_ns = sub_sat(timer->left_ns, timer->try_ns);
    return timer->left_ns == 0 ? UMSH_TIMEOUT : UMSH_OK;
}

UMSH_INLINE bool umsh_port_due(const umsh_timer *timer) {
    return true;
}
UMSH_INLINE void umsh_port_back_off(uint32_t ahead) {}

/** @endcond */

#endif
