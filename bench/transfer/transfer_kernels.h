/* SPDX-License-Identifier: Apache-2.0 */
/* Kernels that move a buffer between a binding and the GPU's own memory. Lengths are multiples of 16. */
#include "launch/kernel.h"

#ifdef __OPENCL_C_VERSION__
typedef ulong2 wide;
#else
typedef ulonglong2 wide;
#endif

#define TILE 16384

/* The groups take turns at tiles, so that together they move through memory in order. */
#define FOR_EACH_TILE(at, bytes, length)                                                                     \
    for (uint64_t at = (uint64_t)group_index() * TILE, bytes;                                                \
         at < (length) && (bytes = (length)-at < TILE ? (length)-at : TILE, true);                           \
         at += (uint64_t)group_count() * TILE)

/* A kernel for each mode, since users pass it as a constant. */
#define READ_KERNEL(name, mode)                                                                              \
    KERNEL void name(const UMSH_SHARED uint8_t *shared, UMSH_SHARED uint8_t *own, uint64_t length) {         \
        UMSH_DECLARE_BLOCK(block);                                                                           \
        FOR_EACH_TILE(at, bytes, length)                                                                     \
        umsh_read(block, shared + at, own + at, bytes, mode);                                                \
    }
#define WRITE_KERNEL(name, mode)                                                                             \
    KERNEL void name(const UMSH_SHARED uint8_t *own, UMSH_SHARED uint8_t *shared, uint64_t length) {         \
        UMSH_DECLARE_BLOCK(block);                                                                           \
        FOR_EACH_TILE(at, bytes, length)                                                                     \
        umsh_write(block, shared + at, own + at, bytes, mode);                                               \
    }
READ_KERNEL(read_alone, UMSH_READ_ALONE)
READ_KERNEL(read_after_invalidate, UMSH_READ_AFTER_INVALIDATE)
READ_KERNEL(read_bypass, UMSH_READ_BYPASS)
WRITE_KERNEL(write_alone, UMSH_WRITE_ALONE)
WRITE_KERNEL(write_then_flush, UMSH_WRITE_THEN_FLUSH)
WRITE_KERNEL(write_bypass, UMSH_WRITE_BYPASS)

KERNEL void plain_copy(const UMSH_SHARED wide *from, UMSH_SHARED wide *to, uint64_t length) {
    for (uint64_t i = global_index(); i < length / sizeof(wide); i += global_size())
        to[i] = from[i];
}

/* Each pass gives a group another part, so that only a cache which all groups share can help. */
KERNEL void sum_passes(const UMSH_SHARED wide *data, uint64_t length, uint32_t passes,
                       UMSH_SHARED uint64_t *sums) {
    uint64_t sum = 0;
    for (uint32_t pass = 0; pass < passes; ++pass) {
        const uint64_t first = (global_index() + (uint64_t)pass * group_size()) % global_size();
        for (uint64_t i = first; i < length / sizeof(wide); i += global_size()) {
            const wide pair = data[i];
            sum += pair.x + pair.y;
        }
    }
    sums[global_index()] = sum;
}
