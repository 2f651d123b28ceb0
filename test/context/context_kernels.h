/* SPDX-License-Identifier: Apache-2.0 */
#include "launch/kernel.h"

KERNEL void increment(UMSH_SHARED uint32_t *words, uint64_t count) {
    for (uint64_t i = global_index(); i < count; i += global_size())
        words[i] += 1;
}

/* Each group raises its word, then spins until the CPU raises word 0 or some seconds have passed. */
KERNEL void reside(UMSH_SHARED uint64_t *words, uint64_t polls) {
    if (thread_index() == 0) {
        umsh_port_store(words + 16 + group_index(), 1);
        while (polls != 0 && umsh_port_load(words) == 0)
            --polls;
    }
    group_barrier();
}

KERNEL void time_out(umsh_handle handle, uint64_t timeout_ns, UMSH_SHARED uint32_t *status) {
    umsh_endpoint signal = umsh_attach(handle, umsh_thread());
    *status = umsh_wait(&signal, 1, timeout_ns);
}

KERNEL void fault(uint64_t unmapped) {
    *(UMSH_SHARED volatile uint32_t *)unmapped = 1;
}
