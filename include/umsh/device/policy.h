/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * The data plane in kernels, in CUDA and OpenCL C alike. On the host, umsh_plan() says which mode to use, and
 * umsh_read_policy() and umsh_write_policy() what implements it. The default mode bypasses, which is right
 * under every plan. Pass the mode as a constant, and the others compile away.
 *
 * Bypassing accesses are fresh but in no order: tell the other side with a control object. On Intel's GPUs,
 * never touch one line with both bypassing and cached accesses in the same kernel.
 *
 * These calls cannot fail, check no range and keep no pointer. A team makes each of its calls together.
 */
#ifndef UMSH_DEVICE_POLICY_H
#define UMSH_DEVICE_POLICY_H

#include "copy.h"
#include "endpoint.h"

/** Sends all that @p team has written to the CPU, before any later store. No GPU can do it for a range. */
UMSH_INLINE void umsh_flush(umsh_team team) {
    umsh_team_release(team);
    umsh_team_sync(team);
}

/** Drops the stale copies that @p team could read. Call it after learning that the CPU has written. */
UMSH_INLINE void umsh_invalidate(umsh_team team) {
    umsh_team_acquire(team);
}

/** @cond */
/* An unknown mode bypasses too, since a kernel has nobody to refuse it to. */
UMSH_INLINE bool umsh_read_bypasses(umsh_read_mode mode) {
    return mode != UMSH_READ_ALONE && mode != UMSH_READ_AFTER_INVALIDATE;
}

UMSH_INLINE bool umsh_write_bypasses(umsh_write_mode mode) {
    return mode != UMSH_WRITE_ALONE && mode != UMSH_WRITE_THEN_FLUSH;
}

UMSH_INLINE void umsh_before_read(umsh_team team, umsh_read_mode mode) {
    if (mode == UMSH_READ_AFTER_INVALIDATE)
        umsh_invalidate(team);
    else
        umsh_team_sync(team);
}

UMSH_INLINE void umsh_after_write(umsh_team team, umsh_write_mode mode) {
    if (mode == UMSH_WRITE_THEN_FLUSH)
        umsh_flush(team);
    else
        umsh_team_sync(team);
}
/** @endcond */

/** Reads an aligned 32-bit word, whole. */
UMSH_INLINE uint32_t umsh_read_u32(const UMSH_SHARED uint32_t *shared, umsh_read_mode mode) {
    umsh_before_read(umsh_thread(), mode);
    return umsh_port_read_u32(shared, umsh_read_bypasses(mode));
}

/** Reads an aligned 64-bit word, whole. */
UMSH_INLINE uint64_t umsh_read_u64(const UMSH_SHARED uint64_t *shared, umsh_read_mode mode) {
    umsh_before_read(umsh_thread(), mode);
    return umsh_port_read_u64(shared, umsh_read_bypasses(mode));
}

/** Writes an aligned 32-bit word, whole. */
UMSH_INLINE void umsh_write_u32(UMSH_SHARED uint32_t *shared, uint32_t value, umsh_write_mode mode) {
    umsh_port_write_u32(shared, value, umsh_write_bypasses(mode));
    umsh_after_write(umsh_thread(), mode);
}

/** Writes an aligned 64-bit word, whole. */
UMSH_INLINE void umsh_write_u64(UMSH_SHARED uint64_t *shared, uint64_t value, umsh_write_mode mode) {
    umsh_port_write_u64(shared, value, umsh_write_bypasses(mode));
    umsh_after_write(umsh_thread(), mode);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): an address space takes none */
/** Defines the bulk copies, for buffers in one address space. Not for use elsewhere. */
#define UMSH_BULK_CALLS(overload, space)                                                                     \
    /** @p team copies @p length bytes at @p shared, in a binding, to a @p buffer that all its members can   \
        reach. Neither needs any alignment. The team meets before and after the copy. */                     \
    UMSH_INLINE overload void umsh_read(umsh_team team, const UMSH_SHARED void *shared, space void *buffer,  \
                                        size_t length, umsh_read_mode mode) {                                \
        umsh_before_read(team, mode);                                                                        \
        umsh_copy_in(team, umsh_bytes_at(buffer), 0, (const UMSH_SHARED uint8_t *)shared, length,            \
                     umsh_read_bypasses(mode));                                                              \
        umsh_team_sync(team);                                                                                \
    }                                                                                                        \
    /** Like umsh_read(), from @p buffer to @p shared. */                                                    \
    UMSH_INLINE overload void umsh_write(umsh_team team, UMSH_SHARED void *shared, const space void *buffer, \
                                         size_t length, umsh_write_mode mode) {                              \
        umsh_team_sync(team);                                                                                \
        umsh_copy_out(team, (UMSH_SHARED uint8_t *)shared, umsh_bytes_at(buffer), 0, length,                 \
                      umsh_write_bypasses(mode));                                                            \
        umsh_after_write(team, mode);                                                                        \
    }
UMSH_FOR_EACH_SPACE(UMSH_BULK_CALLS)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
