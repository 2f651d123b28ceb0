/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Errors, the version, and the rules that hold for every call.
 *
 * - **Errors.** A call that can fail returns a #umsh_status and leaves the cause in umsh_error_message().
 *   Any call can give #UMSH_INVALID_ARGUMENT, #UMSH_OUT_OF_MEMORY or #UMSH_FORKED, and any that reaches the
 *   driver #UMSH_DRIVER_ERROR or #UMSH_DEVICE_LOST. A failed call sets the handle it would return to NULL.
 * - **Structs.** Options and reports begin with `struct_size`, which the caller sets to the struct's
 *   `sizeof`. A zero field, and a null options pointer, mean the default.
 * - **Threads.** Any thread may use any handle, at the same time as others, until it is released.
 * - **Lifetimes.** Handles may be released in any order, and releasing NULL does nothing. Strings that the
 *   library returns belong to it.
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

/** Any binding, signal, token, mutex or channel. Its kind is checked when it is passed. */
typedef void umsh_object;

/** A `CUstream` or `cl_command_queue`. NULL is CUDA's default stream, or the context's OpenCL queue. */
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

/** The library's version, such as "1.0.0". */
UMSH_API const char *umsh_version(void);

/** A short name for @p status, such as "timeout". Never NULL. */
UMSH_API const char *umsh_status_name(umsh_status status);

/** This thread's last failure: the cause, the figures and the vendor's code. Valid until its next failure. */
UMSH_API const char *umsh_error_message(void);

#endif
