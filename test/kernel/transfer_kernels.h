/* SPDX-License-Identifier: Apache-2.0 */
#include <launch/kernel.h>

KERNEL void invert(UMSH_SHARED uint32_t *words, uint64_t count) {
    for (uint64_t index = global_index(); index < count; index += global_size())
        words[index] = ~words[index];
}
