/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Mutexes that hold between CPU threads and kernels. umsh/control.h has the errors of waiting.
 */
#ifndef UMSH_MUTEX_H
#define UMSH_MUTEX_H

#include <umsh/control.h>

/** A lock for any number of threads on both sides. It is not recursive. */
typedef struct umsh_mutex umsh_mutex;

/**
 * Creates a free mutex. The caller releases @p mutex with umsh_mutex_destroy(). Fails with #UMSH_UNSUPPORTED
 * if the device or the guarded binding lacks the scope, or the device lacks sequentially consistent fences.
 */
UMSH_API umsh_status umsh_mutex_create(umsh_context *context, const umsh_guard_options *options,
                                       umsh_mutex **mutex);

/** Releases a mutex that no thread or kernel uses, and its hold on the guarded binding. */
UMSH_API void umsh_mutex_destroy(umsh_mutex *mutex);

/** Waits for the mutex and takes it. Earlier holders' writes, and the guarded range, are then fresh. */
UMSH_API umsh_status umsh_lock(umsh_mutex *mutex, uint64_t timeout_ns);

/** umsh_lock() with a timeout of 0: #UMSH_TIMEOUT if another thread holds the mutex or is taking it. */
UMSH_API umsh_status umsh_try_lock(umsh_mutex *mutex);

/**
 * Makes this thread's writes visible and frees the mutex. The thread need not be the one that locked. Fails
 * with #UMSH_INVALID_STATE if no CPU thread holds it.
 */
UMSH_API umsh_status umsh_unlock(umsh_mutex *mutex);

#endif
