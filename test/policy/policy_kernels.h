/* SPDX-License-Identifier: Apache-2.0 */
#include "launch/kernel.h"

/* Each group does one job: {from, to, length, read mode + 4 * write mode}, within its own slice. */
#define SLICE 1024

KERNEL void copy_as_block(const UMSH_SHARED uint8_t *source, UMSH_SHARED uint8_t *target,
                          const UMSH_SHARED uint32_t *jobs) {
    UMSH_DECLARE_BLOCK(block);
    GROUP_LOCAL uint8_t staging[SLICE + 16];
    const UMSH_SHARED uint32_t *job = jobs + 4 * group_index();
    const uint32_t skew = group_index() % 16;
    umsh_read(block, source + job[0], staging + skew, job[2], (umsh_read_mode)(job[3] % 4));
    umsh_write(block, target + job[1], staging + skew, job[2], (umsh_write_mode)(job[3] / 4));
}

KERNEL void copy_as_thread(const UMSH_SHARED uint8_t *source, UMSH_SHARED uint8_t *target,
                           const UMSH_SHARED uint32_t *jobs) {
    uint8_t staging[SLICE];
    const UMSH_SHARED uint32_t *job = jobs + 4 * group_index();
    umsh_read(umsh_thread(), source + job[0], staging, job[2], (umsh_read_mode)(job[3] % 4));
    umsh_write(umsh_thread(), target + job[1], staging, job[2], (umsh_write_mode)(job[3] / 4));
}

/* With a buffer in global memory: the source for a write, and the target for a read. */
KERNEL void copy_directly(const UMSH_SHARED uint8_t *source, UMSH_SHARED uint8_t *target,
                          const UMSH_SHARED uint32_t *jobs) {
    UMSH_DECLARE_BLOCK(block);
    const UMSH_SHARED uint32_t *job = jobs + 4 * group_index();
    const uint32_t part = job[2] / 2;
    umsh_read(block, source + job[0], target + job[1], part, (umsh_read_mode)(job[3] % 4));
    umsh_write(block, target + job[1] + part, source + job[0] + part, job[2] - part,
               (umsh_write_mode)(job[3] / 4));
}

/* Thread i works on line i, in the pair of modes that i names. */
KERNEL void add_one_to_words(UMSH_SHARED uint64_t *lines) {
    const umsh_read_mode read = (umsh_read_mode)(thread_index() % 4);
    const umsh_write_mode write = (umsh_write_mode)(thread_index() / 4);
    UMSH_SHARED uint64_t *wide = lines + thread_index() * (UMSH_LINE / 8);
    UMSH_SHARED uint32_t *narrow = (UMSH_SHARED uint32_t *)(wide + 1) + 1;
    umsh_write_u64(wide, umsh_read_u64(wide, read) + 1, write);
    umsh_write_u32(narrow, umsh_read_u32(narrow, read) + 1, write);
}

/* Raises the second line's first word, then polls the first line's, all by bulk copies with no fence. */
KERNEL void poll_by_copies(UMSH_SHARED uint64_t *lines) {
    uint64_t word = 1;
    umsh_write(umsh_thread(), lines + UMSH_LINE / 8, &word, sizeof word, UMSH_WRITE_BYPASS);
    word = 0;
    for (uint64_t polls = 0; polls < (uint64_t)1 << 36 && word == 0; ++polls)
        umsh_read(umsh_thread(), lines, &word, sizeof word, UMSH_READ_BYPASS);
    umsh_write(umsh_thread(), lines + UMSH_LINE / 8, &word, sizeof word, UMSH_WRITE_BYPASS);
}

/* Plain accesses, as under any kernel-boundary plan. */
KERNEL void checksum(UMSH_SHARED uint64_t *words, uint32_t count) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; ++i)
        sum = sum * 31 + words[i];
    words[count] = sum;
}
