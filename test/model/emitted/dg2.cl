/* SPDX-License-Identifier: Apache-2.0 */
/* The LSC port for the nearest GPU that Debian's ocloc knows. That compiler lacks fence_evict_to_memory, so a
 * fence that nothing else emits marks its places: the real one is not compiled. */
#define __builtin_IB_lsc_fence_evict_to_memory mark_eviction

#include "kernels.h"

enum fence_scope { FENCE_GROUP = 0 };
enum fence_type { FENCE_CLEAN = 4 };
void __builtin_IB_lsc_fence_global_untyped(enum fence_scope, enum fence_type);

__attribute__((always_inline)) void mark_eviction(void) {
    __builtin_IB_lsc_fence_global_untyped(FENCE_GROUP, FENCE_CLEAN);
}
