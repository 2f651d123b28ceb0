/* SPDX-License-Identifier: Apache-2.0 */
#include "launch/kernel.h"

KERNEL void first_to_last(UMSH_SHARED uint8_t *bytes, uint64_t size) {
    bytes[size - 1] = ~bytes[0];
}

KERNEL void stay(umsh_handle started, umsh_handle stop) {
    umsh_endpoint to_cpu = umsh_attach(started, umsh_thread());
    umsh_endpoint from_cpu = umsh_attach(stop, umsh_thread());
    umsh_set(&to_cpu, 1);
    umsh_wait(&from_cpu, 1, 20 * UMSH_SECOND);
}
