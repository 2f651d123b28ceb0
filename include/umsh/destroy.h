/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Releasing an object that queued work still uses.
 */
#ifndef UMSH_DESTROY_H
#define UMSH_DESTROY_H

#include <umsh/core.h>

/**
 * Releases a binding or control object once the work now on @p queue has finished. On success the handle is
 * gone; on failure it is still the caller's. A null @p object gives #UMSH_OK. It does not wait, unless it is
 * the context's last release.
 *
 * A queue that waits for a signal which only this handle could set goes ahead at once. Other waits, in queues
 * and kernels, go on until they are met or time out: call umsh_cancel() first to end them.
 */
UMSH_API umsh_status umsh_destroy_after(umsh_object *object, umsh_queue queue);

/** Like umsh_destroy_after(), for @p event as it is recorded now. The caller may destroy the event. */
UMSH_API umsh_status umsh_destroy_after_event(umsh_object *object, umsh_event event);

#endif
