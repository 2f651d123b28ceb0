/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * What signals, tokens, mutexes and channels have in common.
 *
 * A call that takes a timeout can fail with #UMSH_TIMEOUT, #UMSH_CANCELLED or #UMSH_DEVICE_LOST, and then
 * has changed nothing. An object may be destroyed once no thread, kernel or queued work uses it.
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

/** Reports the scope and the evidence of one control operation. */
UMSH_API umsh_status umsh_control_info(umsh_context *context, umsh_control_kind kind,
                                       umsh_control_report *report);

/**
 * Ends every wait on @p object, on both sides and in queues, with #UMSH_CANCELLED, until umsh_resume().
 * Calls that need not wait still succeed. It makes no call to CUDA that could block.
 */
UMSH_API umsh_status umsh_cancel(umsh_object *object);

/** Lets calls on a cancelled @p object wait again. */
UMSH_API umsh_status umsh_resume(umsh_object *object);

/**
 * Arms a descriptor for `poll`. It becomes readable once the CPU's next call on @p object need not wait: a
 * signal has reached @p value, a token or mutex is free, a channel has a message or room, or the wait would
 * fail. It stays readable until it is armed again. The object owns @p fd, which is the same each time.
 */
UMSH_API umsh_status umsh_watch(umsh_object *object, uint64_t value, int *fd);

/**
 * The binding that holds a control object, for umsh_binding_info() and, in kernel-boundary scope, the
 * hand-over calls. It lives as long as @p object. NULL if that is no control object.
 */
UMSH_API const umsh_memory *umsh_control_memory(const umsh_object *object);

#endif
