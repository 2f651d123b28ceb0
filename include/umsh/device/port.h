/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Picks the port on which the protocols and policies run. A port gives, in its compiler's own terms:
 *
 * - `UMSH_INLINE`, `UMSH_SHARED`, `UMSH_UNROLL`: a function, shared memory's address space, a loop hint.
 * - `umsh_port_load`, `_store`: one whole word across the link, past any stale cache, in no order.
 * - `umsh_port_acquire`, `_release`, `_seq_cst`: fences that the other side observes.
 * - `umsh_port_flush`, `_invalidate`: what ordinary accesses need beyond those fences.
 * - `umsh_port_own_load`, `_store`, `_add`, `_or`, `_swap_if`: atomics among one side's threads.
 * - `umsh_port_own_acquire`, `_release`: fences among one side's threads.
 * - `umsh_team`, `umsh_team_sync`, `umsh_team_min`: threads that make a call together.
 * - `umsh_bytes`, `umsh_bytes_at`, `_get`, `_put`: the caller's buffer, in any address space.
 * - `umsh_unit`, `umsh_port_read_*`, `_write_*`: payload accesses, cached or bypassing.
 * - `umsh_timer`, `umsh_port_timer`, `_pause`, `_due`, `_back_off`: deadlines.
 *
 * A port with a faster way of its own says so, and gives:
 *
 * - `UMSH_PORT_COPIES`: `umsh_copy_in`, `_out`.
 * - `UMSH_PORT_LINGERS`: `umsh_port_linger`, `umsh_team_polled`, which poll without leaving their loop.
 * - `UMSH_PORT_OVERLAPS`: `umsh_own_add_and_release`.
 * - `UMSH_PORT_PAIRS`: what host_pairs.h has.
 * - `UMSH_PORT_PREDICATES`: `umsh_port_store_if`.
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
/* Hints that a port may give. An unrolled loop costs a kernel registers, and so its largest block size. */
#ifndef UMSH_NO_UNROLL
#define UMSH_NO_UNROLL
#endif

#ifndef UMSH_UNROLL_SHORT
#define UMSH_UNROLL_SHORT UMSH_NO_UNROLL
#endif

/* A port may answer this without the team's size, which the compiler cannot know for a block. */
#ifndef UMSH_IS_THREAD
#define UMSH_IS_THREAD(team) ((team).size == 1)
#endif

/* Calls that take a buffer are overloaded where no one pointer type reaches every address space. */
#ifdef __OPENCL_C_VERSION__
#define UMSH_FOR_EACH_SPACE(define)                                                                          \
    define(__attribute__((overloadable)), private) define(__attribute__((overloadable)), local)              \
        define(__attribute__((overloadable)), global)
#else
#define UMSH_FOR_EACH_SPACE(define) define(, )
#endif

/* Makes this thread's earlier writes visible to the other side before any later store. */
UMSH_INLINE void umsh_release_writes(void) {
    umsh_port_flush();
    umsh_port_release();
}

#ifndef UMSH_PORT_OVERLAPS
/* umsh_port_own_add() by an amount that is the same in every thread, and umsh_release_writes(). */
UMSH_INLINE uint64_t umsh_own_add_and_release(UMSH_SHARED uint64_t *word, uint64_t amount) {
    umsh_release_writes();
    return umsh_port_own_add(word, amount);
}
#endif

/* Makes this thread's later reads see what the other side released before the words just loaded. */
UMSH_INLINE void umsh_acquire_reads(void) {
    umsh_port_acquire();
    umsh_port_invalidate();
}

#ifndef UMSH_PORT_PREDICATES
UMSH_INLINE void umsh_port_store_if(bool wanted, UMSH_SHARED uint64_t *word, uint64_t value) {
    if (wanted)
        umsh_port_store(word, value);
}
#endif

/* Gives every member the value that the team's first thread passes. */
UMSH_INLINE uint32_t umsh_team_broadcast(umsh_team team, uint32_t value) {
    return umsh_team_min(team, team.rank == 0 ? value : ~0U);
}

/* umsh_team_broadcast() for 64 bits. */
UMSH_INLINE uint64_t umsh_team_broadcast_word(umsh_team team, uint64_t value) {
    const uint64_t high = umsh_team_broadcast(team, (uint32_t)(value >> 32));
    return high << 32 | umsh_team_broadcast(team, (uint32_t)value);
}

/* The lesser of two counts. */
UMSH_INLINE uint32_t umsh_least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}
/** @endcond */

#endif
