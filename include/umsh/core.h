/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * The rules that hold for every call; errors; the version.
 *
 * @anchor rules
 * A call's own comment adds to these rules, and says where it departs from them.
 *
 * **Ownership**
 * - A handle that a call gives out is the caller's, to release once. Releasing NULL does nothing.
 * - Handles may be released in any order: each keeps alive what it needs, its context included.
 * - No kernel or queued work may still use a released handle's memory. If one does, see umsh_destroy_after().
 * - Arguments stay the caller's, and need last only for the call. Strings from the library are never freed by
 *   the caller.
 *
 * **Threads**
 * - Any thread may make any call on any handle, at the same time as others, until the handle is released. Its
 *   release must not overlap another call on it.
 * - The bytes in a binding are not locked. Order accesses to them with hand-overs or control objects.
 * - Do not cancel a thread that is inside a call: the process would abort. End a wait with
 *   umsh_cancel(), and a load with its progress callback.
 * - In a forked child, inherited handles give #UMSH_FORKED, and releasing them does nothing.
 *
 * **Errors**
 * - A call that can fail returns a #umsh_status and leaves the cause in umsh_error_message(). It sets the
 *   handle that it would have given to NULL. The library never throws, aborts or prints.
 * - Any call can give #UMSH_INVALID_ARGUMENT, #UMSH_OUT_OF_MEMORY or #UMSH_SYSTEM_ERROR, and any that reaches
 *   the driver #UMSH_DRIVER_ERROR or #UMSH_DEVICE_LOST.
 * - What is asked for explicitly is met, or refused with #UMSH_UNSUPPORTED. It is never weakened.
 *
 * **Options and reports**
 * - They begin with `struct_size`, which the caller sets to the struct's `sizeof`.
 * - A zero field, and a null options pointer, mean the default.
 * - They grow only at the end. An older library zeroes the fields of a report that it does not know, and
 *   gives #UMSH_UNSUPPORTED for an option that it does not know, unless that is zero.
 */
#ifndef UMSH_CORE_H
#define UMSH_CORE_H

#include <stddef.h>
#include <stdint.h>

#include <umsh/status.h>

/** Marks a function of the C ABI. */
#ifdef __cplusplus
#define UMSH_API extern "C" __attribute__((visibility("default")))
#else
#define UMSH_API __attribute__((visibility("default")))
#endif

/** The soname's number. These three describe the headers; umsh_version() describes the loaded library. */
#define UMSH_VERSION_MAJOR 1
/** Rises when something is added. */
#define UMSH_VERSION_MINOR 0
/** Rises with fixes. */
#define UMSH_VERSION_PATCH 0

/** As a length: everything from the offset to the end. */
#define UMSH_WHOLE SIZE_MAX

/** Any binding, signal, token, mutex or channel. A handle of another kind gives #UMSH_INVALID_ARGUMENT. */
typedef void umsh_object;

/**
 * A `CUstream` or `cl_command_queue`, of the context's device. NULL is CUDA's default stream, or the
 * context's OpenCL queue. It stays the caller's. A call that must mark or hold back a stream fails with
 * #UMSH_INVALID_STATE while that stream captures a graph.
 */
typedef void *umsh_queue;

/** A `CUevent` or `cl_event`. */
typedef void *umsh_event;

/** How sure a capability is. Greater is surer. */
typedef enum umsh_evidence UMSH_ENUM_BASE {
    UMSH_EVIDENCE_UNSUPPORTED = 0, /**< Absent, or vetoed by the self-test. */
    UMSH_EVIDENCE_HINT = 1,        /**< The hardware may ignore it. */
    UMSH_EVIDENCE_OBSERVED = 2,    /**< Known from the driver's source, and passed the self-test here. */
    UMSH_EVIDENCE_GUARANTEED = 3   /**< Promised by the vendor's documents. */
} umsh_evidence;

/** When one side sees what the other wrote. */
typedef enum umsh_scope UMSH_ENUM_BASE {
    UMSH_SCOPE_DEFAULT = 0,         /**< In options: see the field's description. */
    UMSH_SCOPE_KERNEL_BOUNDARY = 1, /**< Between kernels, after the hand-over calls. */
    UMSH_SCOPE_RUNNING_KERNEL = 2   /**< While a kernel runs, too. */
} umsh_scope;

/** The loaded library's version, such as "1.0.0". A static string. */
UMSH_API const char *umsh_version(void);

/** A short name for @p status, such as "timeout". A static string, never NULL. */
UMSH_API const char *umsh_status_name(umsh_status status);

/**
 * This thread's last failure: the cause, the figures and the vendor's code. It is "" before the first, and a
 * success does not clear it. The string lasts until this thread fails again or ends.
 */
UMSH_API const char *umsh_error_message(void);

#endif
