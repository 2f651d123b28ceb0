/* SPDX-License-Identifier: Apache-2.0 */
#include "launch/kernel.h"

/* Each group takes one stretch, which suits a CPU device as well as a GPU. */
KERNEL void increment(UMSH_SHARED uint64_t *words, uint64_t count) {
    const uint64_t stretch = (count + group_count() - 1) / group_count();
    const uint64_t end = (group_index() + 1) * stretch < count ? (group_index() + 1) * stretch : count;
    for (uint64_t i = group_index() * stretch + thread_index(); i < end; i += group_size())
        words[i] += 1;
}

/* Runs until `stop` is set, and then uses its memory. `progress` ends at 2 if it was stopped in time. */
KERNEL void spin(umsh_handle progress, umsh_handle stop, UMSH_SHARED uint64_t *word) {
    umsh_endpoint to_cpu = umsh_attach(progress, umsh_thread());
    umsh_endpoint from_cpu = umsh_attach(stop, umsh_thread());
    umsh_set(&to_cpu, 1);
    const umsh_status status = umsh_wait(&from_cpu, 1, 30 * UMSH_SECOND);
    *word += 1;
    umsh_set(&to_cpu, status == UMSH_OK ? 2 : 3);
}
