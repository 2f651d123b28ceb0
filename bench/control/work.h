/* SPDX-License-Identifier: Apache-2.0 */
/* The work that libumsh's kernels and the baselines' both do, so that they are timed on the same job. */
#ifndef BENCH_CONTROL_WORK_H
#define BENCH_CONTROL_WORK_H

/* No kernel outlives a host that has gone wrong by more than this. */
#define PATIENCE_NS 10000000000UL

/* A reply is its request with these bits flipped in every 32-bit word. */
#define REPLY_MASK 0x5a5a5a5aU

/* The second word of a 16-byte message, given the first. */
#define SECOND_WORD(first) ((first) + 0x1234567UL)

#define RING_SLOTS 65536UL

/* In the baselines, words this far apart never share a line. */
#define LINE 16UL

/* In the baselines' queues, this bit of a message's second word commits its slot. It flips with each lap. */
#define LAP_BIT (1UL << 63)
#define LAP_OF(position) (~(position) / RING_SLOTS * LAP_BIT)

/* The words of a contest's shared memory, each on its own line. */
enum { LOCK_COUNTER = 0, LOCK_WORST_WAIT = 16, LOCK_WORDS = 16 + 128 };

#endif
