/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Raw CUDA accesses, for tuning. **Cache operators and asynchronous copies are hints**: the hardware may
 * ignore them, and none makes a write by the CPU visible to a running kernel. Only the fences promise
 * anything. For data that must be fresh use umsh/device/policy.h. CUDA C++17; empty elsewhere.
 */
#ifndef UMSH_DEVICE_CUDA_PRIMITIVES_H
#define UMSH_DEVICE_CUDA_PRIMITIVES_H

#ifdef __CUDACC__

#include <cuda/atomic>
#include <cuda/pipeline>
#include <type_traits>

#include "port.h"

/** Raw CUDA accesses. */
namespace umsh::raw {

/** PTX's cache hints for loads. */
enum class Load {
    ca, /**< Cache at every level. */
    cg, /**< Cache in L2 only. */
    cs, /**< Streaming: evict first. */
    lu, /**< Last use; the same as `cs` in global memory. */
    cv  /**< Fetch again. */
};

/** PTX's cache hints for stores. */
enum class Store {
    wb, /**< Write back. */
    cg, /**< Cache in L2 only. */
    cs, /**< Streaming: evict first. */
    wt  /**< Write through. */
};

/** @cond */
template <typename T>
struct Carrier {
    static_assert(sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16, "an access is 4, 8 or 16 bytes wide");
    static_assert(alignof(T) == sizeof(T), "the type must be aligned to its size");
    static_assert(std::is_trivially_copyable_v<T>, "the type must be trivially copyable");
    using Bits = std::conditional_t<sizeof(T) == 4, unsigned,
                                    std::conditional_t<sizeof(T) == 8, unsigned long long, ulonglong2>>;
    using Value = T;
};

template <typename To, typename From>
__device__ __forceinline__ To same_bits(const From &from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}
/** @endcond */

/** Loads 4, 8 or 16 bytes of global memory with a hint. 16 bytes may arrive as two separate words. */
template <Load Hint, typename T>
__device__ __forceinline__ T load(const T *address) {
    const auto *bits = reinterpret_cast<const typename Carrier<T>::Bits *>(address);
    if constexpr (Hint == Load::ca)
        return same_bits<T>(__ldca(bits));
    else if constexpr (Hint == Load::cg)
        return same_bits<T>(__ldcg(bits));
    else if constexpr (Hint == Load::cs)
        return same_bits<T>(__ldcs(bits));
    else if constexpr (Hint == Load::lu)
        return same_bits<T>(__ldlu(bits));
    else
        return same_bits<T>(__ldcv(bits));
}

/** Stores 4, 8 or 16 bytes to global memory with a hint. 16 bytes may leave as two separate words. */
template <Store Hint, typename T>
__device__ __forceinline__ void store(T *address, typename Carrier<T>::Value value) {
    using Bits = typename Carrier<T>::Bits;
    auto *bits = reinterpret_cast<Bits *>(address);
    if constexpr (Hint == Store::wb)
        __stwb(bits, same_bits<Bits>(value));
    else if constexpr (Hint == Store::cg)
        __stcg(bits, same_bits<Bits>(value));
    else if constexpr (Hint == Store::cs)
        __stcs(bits, same_bits<Bits>(value));
    else
        __stwt(bits, same_bits<Bits>(value));
}

/** load() if @p wanted, else @p otherwise. An unwanted @p address is not touched and may be invalid. */
template <Load Hint, typename T>
__device__ __forceinline__ T load_if(bool wanted, const T *address,
                                     typename Carrier<T>::Value otherwise = {}) {
    return wanted ? load<Hint>(address) : otherwise;
}

/** store() if @p wanted. An unwanted @p address is not touched and may be invalid. */
template <Store Hint, typename T>
__device__ __forceinline__ void store_if(bool wanted, T *address, typename Carrier<T>::Value value) {
    if (wanted)
        store<Hint>(address, value);
}

/** `fence.acq_rel`: enough to pass a message. Only system scope includes the CPU. */
template <::cuda::thread_scope Scope = ::cuda::thread_scope_system>
__device__ __forceinline__ void fence_acq_rel() {
    ::cuda::atomic_thread_fence(::cuda::std::memory_order_acq_rel, Scope);
}

/** `fence.sc`: also keeps a store ahead of a later load. Only system scope includes the CPU. */
template <::cuda::thread_scope Scope = ::cuda::thread_scope_system>
__device__ __forceinline__ void fence_seq_cst() {
    ::cuda::atomic_thread_fence(::cuda::std::memory_order_seq_cst, Scope);
}

/** The buffers of stream_tiles(). Declare them `__shared__`. */
template <unsigned Stages, unsigned TileBytes>
struct Tiles {
    static_assert(Stages >= 1 && Stages <= 8, "a thread can wait for at most 8 stages");
    static_assert(TileBytes != 0 && TileBytes % 16 == 0, "a tile is a whole number of 16-byte copies");

    alignas(16) unsigned char stage[Stages][TileBytes]; /**< One tile for each copy in flight. */
};

/**
 * The whole block streams @p length bytes from a binding through shared memory. Every thread calls
 * `consume(tile, offset, bytes)` for each tile in order, while the next ones are on their way. The copies are
 * asynchronous from sm_80, where @p from is aligned to 16 bytes. They are cached: if the CPU wrote the data
 * while this kernel ran, acquire it first.
 */
template <unsigned Stages, unsigned TileBytes, typename Consume>
__device__ void stream_tiles(Tiles<Stages, TileBytes> &tiles, const void *from, size_t length,
                             Consume consume) {
    const umsh_team block = umsh_block();
    const auto *source = static_cast<const unsigned char *>(from);
    const bool aligned = reinterpret_cast<uintptr_t>(from) % 16 == 0;
    const auto tile_at = [&](size_t offset) { return tiles.stage[offset / TileBytes % Stages]; };
    auto pipeline = ::cuda::make_pipeline();

    // Stages past the end are empty, so that the same number is always in flight.
    const auto fetch = [&](size_t offset) {
        pipeline.producer_acquire();
        for (size_t at = size_t{block.rank} * 16; at < TileBytes && offset + at < length;
             at += block.size * 16) {
            const size_t left = length - offset - at;
            if (aligned && left >= 16)
                ::cuda::memcpy_async(tile_at(offset) + at, source + offset + at,
                                     ::cuda::aligned_size_t<16>(16), pipeline);
            else
                memcpy(tile_at(offset) + at, source + offset + at, left < 16 ? left : 16);
        }
        pipeline.producer_commit();
    };

    __syncthreads();
    for (size_t stage = 0; stage < Stages; ++stage)
        fetch(stage * TileBytes);
    for (size_t offset = 0; offset < length; offset += TileBytes) {
        ::cuda::pipeline_consumer_wait_prior<Stages - 1>(pipeline);
        __syncthreads();
        consume(static_cast<const unsigned char *>(tile_at(offset)), offset,
                length - offset < TileBytes ? length - offset : size_t{TileBytes});
        __syncthreads();
        pipeline.consumer_release();
        fetch(offset + size_t{Stages} * TileBytes);
    }
}

} // namespace umsh::raw

#endif
#endif
