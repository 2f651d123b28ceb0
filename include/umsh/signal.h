/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Signals: rising counters that one side sets.
 */
#ifndef UMSH_SIGNAL_H
#define UMSH_SIGNAL_H

#include <umsh/control.h>

/** A 64-bit counter. It may wrap, and may rise by less than 2^63 in all. */
typedef struct umsh_signal umsh_signal;

/**
 * Creates a signal that the CPU sets (#UMSH_TO_GPU) or that kernels and queues set (#UMSH_TO_CPU). Anyone can
 * wait on it. Fails with #UMSH_UNSUPPORTED if the device lacks the scope.
 */
UMSH_API umsh_status umsh_signal_create(umsh_context *context, umsh_direction direction,
                                        const umsh_signal_options *options, umsh_signal **signal);

/** Releases the signal, and any queue that still waits on it. */
UMSH_API void umsh_signal_destroy(umsh_signal *signal);

/**
 * Raises the counter to @p value, after this thread's earlier writes. A value already reached changes
 * nothing. Fails with #UMSH_INVALID_STATE on a signal that the GPU sets.
 */
UMSH_API umsh_status umsh_set(umsh_signal *signal, uint64_t value);

/** Like umsh_set(), but orders no other write. */
UMSH_API umsh_status umsh_set_relaxed(umsh_signal *signal, uint64_t value);

/** Waits until the counter reaches @p value. What the setter wrote before is then visible. */
UMSH_API umsh_status umsh_wait(umsh_signal *signal, uint64_t value, uint64_t timeout_ns);

/** Like umsh_wait(), but orders no other read. */
UMSH_API umsh_status umsh_wait_relaxed(umsh_signal *signal, uint64_t value, uint64_t timeout_ns);

/** Reads the counter, ordered like umsh_wait(). */
UMSH_API umsh_status umsh_signal_value(const umsh_signal *signal, uint64_t *value);

/** Raises a #UMSH_TO_CPU signal to @p value once the work now on @p queue has finished. */
UMSH_API umsh_status umsh_enqueue_set(umsh_signal *signal, uint64_t value, umsh_queue queue);

/**
 * Holds back later work on @p queue until the counter reaches @p value. The work also goes ahead when
 * @p timeout_ns has passed since this call, or the signal is cancelled or destroyed: see
 * umsh_enqueue_wait_status().
 */
UMSH_API umsh_status umsh_enqueue_wait(umsh_signal *signal, uint64_t value, umsh_queue queue,
                                       uint64_t timeout_ns);

/** Why a queue went ahead without its value since the last such call, or #UMSH_OK if none did. */
UMSH_API umsh_status umsh_enqueue_wait_status(umsh_signal *signal);

#endif
