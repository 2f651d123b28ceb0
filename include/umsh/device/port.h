/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Picks the port on which the protocols and policies run. A port gives, in its compiler's own terms:
 *
 * | Name | Meaning |
 * |---|---|
 * | `UMSH_INLINE`, `UMSH_SHARED`, `UMSH_UNROLL` | A function, shared memory's address space, a loop hint |
 * | `umsh_port_load`, `_store` | One whole word across the link, past any stale cache, in no order |
 * | `umsh_port_poll` | A load that may linger until `word - low < span` |
 * | `umsh_port_acquire`, `_release`, `_seq_cst` | Fences that the other side observes |
 * | `umsh_port_flush`, `_invalidate` | What ordinary accesses need beyond those fences |
 * | `umsh_port_own_load`, `_store`, `_add`, `_or`, `_swap_if` | Atomics among one side's threads |
 * | `umsh_port_own_acquire`, `_release` | Fences among one side's threads |
 * | `umsh_team`, `umsh_team_sync`, `umsh_team_min` | Threads that make a call together |
 * | `umsh_bytes`, `umsh_bytes_at`, `_get`, `_put` | The caller's buffer, in any address space |
 * | `umsh_unit`, `umsh_port_read_*`, `_write_*` | Payload accesses for copy.h and policy.h, cached or
 * bypassing | | `umsh_timer`, `umsh_port_timer`, `_pause`, `_due`, `_back_off` | Deadlines |
 *
 * Define `UMSH_PORT` as a header's name to supply another.
 */
#ifndef UMSH_DEVICE_PORT_H
#define UMSH_DEVICE_PORT_H

#include <umsh/device/layout.h>
#include <umsh/status.h>

#if defined(UMSH_PORT)
#include UMSH_PORT
#elif defined(__OPENCL_C_VERSION__)
#include "port_opencl.h"
#elif defined(__CUDACC__)
#include "port_cuda.h"
#else
#include "port_host.h"
#endif

/** @cond */
/* Calls that take a buffer are functions where one pointer type reaches every address space, else overloads.
 */
#ifdef __OPENCL_C_VERSION__
#define UMSH_FOR_EACH_SPACE(define)                                                                          \
    define(__attribute__((overloadable)), private) define(__attribute__((overloadable)), local)              \
        define(__attribute__((overloadable)), global)
#else
#define UMSH_FOR_EACH_SPACE(define) define(, )
#endif
/** @endcond */

/** Makes this thread's earlier writes visible to the other side before any later store. */
UMSH_INLINE void umsh_release_writes(void) {
    umsh_port_flush();
    umsh_port_release();
}

/** Makes this thread's later reads see what the other side released before the words just loaded. */
UMSH_INLINE void umsh_acquire_reads(void) {
    umsh_port_acquire();
    umsh_port_invalidate();
}

/** Gives every member the value that the team's first thread passes. */
UMSH_INLINE uint32_t umsh_team_broadcast(umsh_team team, uint32_t value) {
    return umsh_team_min(team, team.rank == 0 ? value : ~0U);
}

/** The lesser of two counts. */
UMSH_INLINE uint32_t umsh_least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

#endif
