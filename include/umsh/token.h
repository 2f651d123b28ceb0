/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Tokens: ownership that alternates between the sides.
 */
#ifndef UMSH_TOKEN_H
#define UMSH_TOKEN_H

#include <umsh/control.h>

/** Says which side owns something. Each release passes it to the other side. */
typedef struct umsh_token umsh_token;

/**
 * Creates a token that @p first can acquire at once. Fails with #UMSH_UNSUPPORTED if the device or the
 * guarded binding lacks the scope.
 */
UMSH_API umsh_status umsh_token_create(umsh_context *context, umsh_side first,
                                       const umsh_guard_options *options, umsh_token **token);

/** Releases the handle. */
UMSH_API void umsh_token_destroy(umsh_token *token);

/** Waits for the CPU's turn and takes it. The GPU's writes, and the guarded range, are then fresh. */
UMSH_API umsh_status umsh_acquire(umsh_token *token, uint64_t timeout_ns);

/** Makes this thread's writes visible and passes the turn. Fails with #UMSH_INVALID_STATE if not acquired. */
UMSH_API umsh_status umsh_release(umsh_token *token);

#endif
