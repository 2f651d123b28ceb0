/* SPDX-License-Identifier: Apache-2.0 */
#include "launch/kernel.h"

KERNEL void copy_bytes(UMSH_SHARED unsigned char *to, UMSH_SHARED const unsigned char *from, uint64_t size) {
    for (uint64_t index = global_index(); index < size; index += global_size())
        to[index] = from[index];
}
