/* SPDX-License-Identifier: Apache-2.0 */
/* The kernels of the baselines on OpenCL: the CUDA baselines' designs, on OpenCL C's own atomics. */
#include "work.h"

#define WORD(word) ((volatile global atomic_ulong *)&(word))
#define LOAD(word, order) atomic_load_explicit(WORD(word), memory_order_##order, UMSH_LINK_SCOPE)
#define STORE(word, value, order)                                                                            \
    atomic_store_explicit(WORD(word), value, memory_order_##order, UMSH_LINK_SCOPE)
#define TAKE_NUMBER(word)                                                                                    \
    atomic_fetch_add_explicit(WORD(word), 1UL, memory_order_relaxed, memory_scope_device)

/* Leaves the kernel after some seconds. */
#define SPIN_UNTIL(condition)                                                                                \
    for (ulong polls = 0; !(condition); ++polls)                                                             \
        if (polls == 10000000000UL)                                                                          \
    return

kernel void svm_serve(global ulong *flags, const global uint4 *request, global uint4 *reply, uint units) {
    for (ulong round = 1;; ++round) {
        ulong seen = 0;
        SPIN_UNTIL((seen = LOAD(flags[0], acquire)) >= round);
        if (seen != round)
            return;
        for (uint i = 0; i < units; ++i)
            reply[i] = request[i] ^ REPLY_MASK;
        STORE(flags[LINE], round, release);
    }
}

/* The lines of `indexes` are the CPU's tail and the senders' head. */
kernel void svm_push(global ulong *slots, global ulong *indexes, uint senders, uint each) {
    const ulong sender = get_global_id(0);
    ulong tail = 0;
    for (uint i = 0; sender < senders && i < each; ++i) {
        const ulong position = TAKE_NUMBER(indexes[LINE]);
        if (position >= tail + RING_SLOTS) {
            SPIN_UNTIL(position < (tail = LOAD(indexes[0], acquire)) + RING_SLOTS);
        }
        global ulong *slot = slots + position % RING_SLOTS * 2;
        const ulong first = sender << 32 | i;
        slot[0] = first;
        STORE(slot[1], SECOND_WORD(first) | LAP_OF(position), release);
    }
}

kernel void svm_drain(const global ulong2 *slots, global ulong *indexes, ulong total, global ulong *result) {
    ulong2 sum = 0;
    for (ulong tail = 0; tail < total;) {
        ulong head = 0;
        SPIN_UNTIL((head = LOAD(indexes[0], acquire)) != tail);
        for (const ulong end = min(head, tail + RING_SLOTS / 2); tail < end; ++tail)
            sum += slots[tail % RING_SLOTS];
        STORE(indexes[LINE], tail, release);
    }
    *result = sum.x + sum.y;
}

#ifdef __opencl_c_atomic_order_seq_cst
/* The groups queue by ticket for the GPU's side of Peterson's lock. */
kernel void svm_contend(global ulong *flags, global ulong *tickets, global ulong *words, uint each) {
    const bool rivals = get_num_groups(0) > 1;
    for (uint i = 0; i < each; ++i) {
        const ulong ticket = rivals ? TAKE_NUMBER(tickets[0]) : 0;
        SPIN_UNTIL(!rivals || LOAD(tickets[LINE], acquire) == ticket);
        STORE(flags[LINE], 1, seq_cst);
        STORE(flags[2 * LINE], 0, seq_cst);
        SPIN_UNTIL(LOAD(flags[0], seq_cst) == 0 || LOAD(flags[2 * LINE], seq_cst) == 1);
        words[LOCK_COUNTER] += 1;
        STORE(flags[LINE], 0, release);
        if (rivals)
            STORE(tickets[LINE], ticket + 1, release);
    }
}
#endif
