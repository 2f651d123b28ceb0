/* SPDX-License-Identifier: Apache-2.0 */
#include "launch/kernel.h"

/* Each thread adds its share of the words to its own sum. */
KERNEL void add_words(UMSH_SHARED uint64_t *sums, UMSH_SHARED const uint64_t *words, uint64_t count) {
    uint64_t sum = 0;
    for (uint64_t index = global_index(); index < count; index += global_size())
        sum += words[index];
    sums[global_index()] += sum;
}
