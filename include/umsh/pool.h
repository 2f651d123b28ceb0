/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * A context's pool of faulted, registered pages, and the memory budget.
 */
#ifndef UMSH_POOL_H
#define UMSH_POOL_H

#include <umsh/memory.h>

/** Where a context's memory is, in bytes. Bindings count as rounded up by the pool. */
typedef struct umsh_usage_report {
    size_t struct_size; /**< `sizeof` this struct. */
    /** What the process can still take: the least of `MemAvailable` and each enclosing cgroup's headroom. */
    uint64_t budget;
    uint64_t bound;            /**< In live bindings and control objects. */
    uint64_t pooled;           /**< Ready for reuse: kept, reserved, or in the gaps between live bindings. */
    uint64_t awaiting_release; /**< Released by the caller, but waiting for queued work or an idle device. */
    uint64_t bindings;         /**< The number of live bindings and control objects. */
} umsh_usage_report;

/**
 * Fills the pool so that @p count bindings of @p size bytes with these @p options can be live at once without
 * a driver call. The pages stay until umsh_trim(), whatever the pool's limit, and also serve binds of a
 * similar size with the same options.
 *
 * Fails as umsh_bind() does, and with #UMSH_UNSUPPORTED for exportable pages. It then reserves nothing.
 */
UMSH_API umsh_status umsh_reserve(umsh_context *context, size_t size, size_t count,
                                  const umsh_bind_options *options);

/**
 * Ends all reservations, and frees unbound pages until at most @p keep bytes are left, apart from those that
 * share a mapping with a live binding. **It may wait for every running kernel.**
 */
UMSH_API umsh_status umsh_trim(umsh_context *context, size_t keep);

/** Reports the budget and the bytes that @p context holds. First frees what an idle device allows. */
UMSH_API umsh_status umsh_usage_info(umsh_context *context, umsh_usage_report *report);

#endif
