/* SPDX-License-Identifier: Apache-2.0 */
#include "launch/kernel.h"

KERNEL void copy_first_to_last(UMSH_SHARED uint64_t *words, uint64_t count) {
    words[count - 1] = words[0];
}

KERNEL void stay(umsh_handle started, umsh_handle stop) {
    umsh_endpoint to_cpu = umsh_attach(started, umsh_thread());
    umsh_endpoint from_cpu = umsh_attach(stop, umsh_thread());
    umsh_set(&to_cpu, 1);
    umsh_wait(&from_cpu, 1, 20 * UMSH_SECOND);
}
