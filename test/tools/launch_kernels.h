/* SPDX-License-Identifier: Apache-2.0 */
#include "launch/kernel.h"

#include "launch_shape.h"

/* Reverses each group's part of `data`, and applies `line` to every element. */
KERNEL void reverse_groups(UMSH_SHARED uint32_t *data, struct Line line) {
    GROUP_LOCAL uint32_t staged[GROUP_THREADS];
    staged[thread_index()] = data[global_index()];
    group_barrier();
    data[global_index()] = staged[group_size() - 1 - thread_index()] * line.slope + line.offset;
}

KERNEL void count_threads(UMSH_SHARED uint64_t *count, uint64_t base) {
    if (global_index() == global_size() - 1)
        *count = base + global_size();
}

KERNEL void wait_for_one(umsh_handle handle) {
    umsh_endpoint signal = umsh_attach(handle, umsh_thread());
    umsh_wait(&signal, 1, 30 * UMSH_SECOND);
}
