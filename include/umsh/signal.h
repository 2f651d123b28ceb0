/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Signals: rising counters that one side sets. umsh/control.h has the errors of creating and waiting.
 */
#ifndef UMSH_SIGNAL_H
#define UMSH_SIGNAL_H

#include <umsh/control.h>

/** A 64-bit counter. It may wrap, and may rise by less than 2^63 in all. */
typedef struct umsh_signal umsh_signal;

/**
 * Creates a signal that the CPU sets (#UMSH_TO_GPU) or that kernels and queues set (#UMSH_TO_CPU). Anyone can
 * wait on it. The caller releases @p signal with umsh_signal_destroy().
 */
UMSH_API umsh_status umsh_signal_create(umsh_context *context, umsh_direction direction,
                                        const umsh_signal_options *options, umsh_signal **signal);

/** Releases a signal that no thread or kernel uses. A queue that still waits for it goes ahead. */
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

/**
 * Raises a signal to @p value once the work now on @p queue has finished. Does not wait. Fails with
 * #UMSH_INVALID_STATE unless the signal is #UMSH_TO_CPU. If the work fails, the CPU's waits on the signal
 * give #UMSH_DEVICE_LOST.
 */
UMSH_API umsh_status umsh_enqueue_set(umsh_signal *signal, uint64_t value, umsh_queue queue);

/**
 * Holds back later work on @p queue until the counter reaches @p value. The caller does not wait. The work
 * also goes ahead when @p timeout_ns has passed since this call, or the signal is cancelled or destroyed: see
 * umsh_enqueue_wait_status().
 */
UMSH_API umsh_status umsh_enqueue_wait(umsh_signal *signal, uint64_t value, umsh_queue queue,
                                       uint64_t timeout_ns);

/**
 * Tells why a queue first went ahead without its value, and forgets it: #UMSH_TIMEOUT, #UMSH_CANCELLED,
 * #UMSH_PEER_GONE or #UMSH_DEVICE_LOST. #UMSH_OK if none has since any thread last asked.
 */
UMSH_API umsh_status umsh_enqueue_wait_status(umsh_signal *signal);

#endif
