/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * The data plane on the CPU: reads that are fresh and writes that are seen. Kernels have the same calls, in
 * umsh/device/policy.h.
 *
 * These calls move bytes and maintain caches. Tell the other side with a control object or a hand-over.
 * Where the GPU does not snoop, the two sides must never write the same 128-byte line at once.
 */
#ifndef UMSH_POLICY_H
#define UMSH_POLICY_H

#include <umsh/memory.h>

/** What implements one mode, on one side of one binding. */
typedef struct umsh_policy_report {
    size_t struct_size;     /**< `sizeof` this struct. */
    umsh_evidence evidence; /**< How sure it is. umsh_read() and umsh_write() refuse an unsupported one. */
    umsh_scope scope;       /**< The widest scope in which it works; 0 if it is unsupported. */
    const char *implementation; /**< Its instructions, such as "clwb". A static string. */
} umsh_policy_report;

/** Options of umsh_read(). */
typedef struct umsh_read_options {
    size_t struct_size;  /**< `sizeof` this struct. */
    umsh_read_mode mode; /**< Default: the plan's. */
    uint32_t threads;    /**< The most threads that a large read may use. Default: the caller alone. */
} umsh_read_options;

/** Options of umsh_write(). */
typedef struct umsh_write_options {
    size_t struct_size;   /**< `sizeof` this struct. */
    umsh_write_mode mode; /**< Default: the plan's. */
    uint32_t threads;     /**< The most threads that a large write may use. Default: the caller alone. */
} umsh_write_options;

/** Reports what implements reads in @p mode by @p side, and how surely. */
UMSH_API umsh_status umsh_read_policy(const umsh_memory *memory, umsh_side side, umsh_read_mode mode,
                                      umsh_policy_report *report);

/** Reports what implements writes in @p mode by @p side, and how surely. */
UMSH_API umsh_status umsh_write_policy(const umsh_memory *memory, umsh_side side, umsh_write_mode mode,
                                       umsh_policy_report *report);

/**
 * Copies @p length bytes at @p offset out of a binding, into a @p buffer that does not overlap them. The
 * length cannot be #UMSH_WHOLE. Fails with #UMSH_UNSUPPORTED, copying nothing, if the binding lacks the mode.
 */
UMSH_API umsh_status umsh_read(const umsh_memory *memory, size_t offset, void *buffer, size_t length,
                               const umsh_read_options *options);

/**
 * Copies @p length bytes into a binding at @p offset, from a @p buffer that does not overlap them. Fails as
 * umsh_read() does, and with #UMSH_INVALID_STATE if the binding is read-only.
 */
UMSH_API umsh_status umsh_write(umsh_memory *memory, size_t offset, const void *buffer, size_t length,
                                const umsh_write_options *options);

/**
 * Sends what the CPU wrote in a range to memory, before any later store. Takes #UMSH_WHOLE. It always does
 * the work, which is needed only where the plan's `cpu_write` is not #UMSH_WRITE_ALONE.
 */
UMSH_API umsh_status umsh_flush(const umsh_memory *memory, size_t offset, size_t length);

/**
 * Drops the CPU's copies of a range, after writing back any that it changed. Takes #UMSH_WHOLE. Call it after
 * learning that the GPU has written. It always does the work, which is needed only where the plan's
 * `cpu_read` is not #UMSH_READ_ALONE.
 */
UMSH_API umsh_status umsh_invalidate(const umsh_memory *memory, size_t offset, size_t length);

#endif
