/* SPDX-License-Identifier: Apache-2.0 */
/* CUDA only. */
#include <umsh/device/cuda_primitives.h>

#include "launch/kernel.h"

namespace raw = umsh::raw;

/* Thread i copies element i with the hints that i names. Its last thread is predicated off, on null. */
template <typename T>
__device__ void copy_with_hints(const T *from, T *to) {
    const unsigned i = thread_index();
    switch (i) {
    case 0:
        return raw::store<raw::Store::wb>(to + i, raw::load<raw::Load::ca>(from + i));
    case 1:
        return raw::store<raw::Store::cg>(to + i, raw::load<raw::Load::cg>(from + i));
    case 2:
        return raw::store<raw::Store::cs>(to + i, raw::load<raw::Load::cs>(from + i));
    case 3:
        return raw::store<raw::Store::wt>(to + i, raw::load<raw::Load::lu>(from + i));
    case 4:
        raw::fence_acq_rel();
        raw::store<raw::Store::wt>(to + i, raw::load<raw::Load::cv>(from + i));
        return raw::fence_seq_cst<cuda::thread_scope_device>();
    default:
        const bool wanted = i + 1 < group_size();
        const T value = raw::load_if<raw::Load::cg>(wanted, wanted ? from + i : nullptr, from[0]);
        raw::store_if<raw::Store::wb>(wanted, wanted ? to + i : nullptr, value);
        raw::store_if<raw::Store::wb>(!wanted, to + i + 1, value);
    }
}

KERNEL void copy_4(const float *from, float *to) {
    copy_with_hints(from, to);
}

KERNEL void copy_8(const uint64_t *from, uint64_t *to) {
    copy_with_hints(from, to);
}

KERNEL void copy_16(const float4 *from, float4 *to) {
    copy_with_hints(from, to);
}

/* Threads take bytes that others fetched, so a missing wait or barrier shows. */
template <unsigned Stages>
__device__ void copy_by_tiles(const uint8_t *from, uint8_t *to, uint64_t length) {
    __shared__ raw::Tiles<Stages, 2048> tiles;
    raw::stream_tiles(tiles, from, length, [&](const unsigned char *tile, size_t offset, size_t bytes) {
        for (size_t i = thread_index(); i < bytes; i += group_size())
            to[offset + bytes - 1 - i] = tile[bytes - 1 - i];
    });
}

KERNEL void stream_1(const uint8_t *from, uint8_t *to, uint64_t skew, uint64_t length) {
    copy_by_tiles<1>(from + skew, to, length);
}

KERNEL void stream_4(const uint8_t *from, uint8_t *to, uint64_t skew, uint64_t length) {
    copy_by_tiles<4>(from + skew, to, length);
}
