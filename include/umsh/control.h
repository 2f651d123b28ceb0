/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * What signals, tokens, mutexes and channels have in common.
 *
 * A call that takes a timeout can fail with #UMSH_TIMEOUT, #UMSH_CANCELLED or #UMSH_DEVICE_LOST, and on an
 * object that other processes share with #UMSH_PEER_GONE or #UMSH_BAD_LAYOUT. It has then left the object as
 * it was, except that a batch may have gone in part. A timeout of 0 tries once. A wait that is still pending
 * when umsh_cancel() comes may give #UMSH_CANCELLED even though what it waits for came just before.
 *
 * Creating an object fails with #UMSH_UNSUPPORTED if the device lacks its scope. An object may be destroyed
 * once no thread uses it, and no kernel that is running or queued.
 */
#ifndef UMSH_CONTROL_H
#define UMSH_CONTROL_H

#include <umsh/memory.h>

/** A control operation that a device may have. */
typedef enum umsh_control_kind UMSH_ENUM_BASE {
    UMSH_CONTROL_SIGNAL = 1,      /**< umsh_set() and umsh_wait(). */
    UMSH_CONTROL_TOKEN = 2,       /**< umsh_acquire() and umsh_release(). */
    UMSH_CONTROL_MUTEX = 3,       /**< umsh_lock() and umsh_unlock(). */
    UMSH_CONTROL_CHANNEL = 4,     /**< umsh_send() and umsh_receive(). */
    UMSH_CONTROL_QUEUE_SIGNAL = 5 /**< umsh_enqueue_set() and umsh_enqueue_wait(). */
} umsh_control_kind;

/** How far a control operation reaches on one device. */
typedef struct umsh_control_report {
    size_t struct_size;            /**< `sizeof` this struct. */
    umsh_scope scope;              /**< The widest scope that this context grants. */
    umsh_evidence evidence;        /**< For that scope. */
    const char *scope_limit;       /**< Why the scope is no wider, or "". Lives as long as the context. */
    uint64_t kernel_wait_limit_ns; /**< A kernel's wait times out after this long at the latest. */
} umsh_control_report;

/** Options of umsh_signal_create(). */
typedef struct umsh_signal_options {
    size_t struct_size;     /**< `sizeof` this struct. */
    umsh_scope scope;       /**< Default: a running kernel. */
    uint32_t exportable;    /**< 1 lets other processes attach to it. */
    uint64_t initial_value; /**< Default: 0. */
} umsh_signal_options;

/** Options of umsh_token_create() and umsh_mutex_create(). */
typedef struct umsh_guard_options {
    size_t struct_size;  /**< `sizeof` this struct. */
    umsh_scope scope;    /**< Default: a running kernel. */
    uint32_t reserved;   /**< Must be 0. */
    umsh_memory *memory; /**< A binding whose caches are maintained at each hand-over. It is kept alive. */
    size_t offset;       /**< Where the guarded range begins. */
    size_t length;       /**< Default: to the binding's end. */
} umsh_guard_options;

/**
 * Reports the scope and the evidence of one control operation. One that the device lacks gives #UMSH_OK, and
 * #UMSH_EVIDENCE_UNSUPPORTED in the report.
 */
UMSH_API umsh_status umsh_control_info(umsh_context *context, umsh_control_kind kind,
                                       umsh_control_report *report);

/**
 * Ends every wait on a control object, on both sides, in queues and in attached processes, with
 * #UMSH_CANCELLED, until umsh_resume(). Calls that need not wait still succeed. It does not wait for the
 * waiters, and makes no call to CUDA that could block.
 */
UMSH_API umsh_status umsh_cancel(umsh_object *object);

/** Lets calls on a cancelled @p object wait again. A waiter that has not yet seen the cancel never will. */
UMSH_API umsh_status umsh_resume(umsh_object *object);

/**
 * Arms a descriptor for `poll`. It becomes readable once the CPU's next call on @p object need not wait: a
 * signal has reached @p value, a token or mutex is free, a channel has a message or room, or the wait would
 * fail. It stays readable until it is armed again. Only a signal uses @p value.
 *
 * The object owns @p fd, so do not close it. It is the same each time, so threads that watch one object
 * replace each other's @p value.
 */
UMSH_API umsh_status umsh_watch(umsh_object *object, uint64_t value, int *fd);

/**
 * The binding that holds a control object, for umsh_binding_info() and, in kernel-boundary scope, the
 * hand-over calls. It belongs to @p object and lives as long: do not release it. NULL if @p object is no
 * control object.
 */
UMSH_API const umsh_memory *umsh_control_memory(const umsh_object *object);

#endif
