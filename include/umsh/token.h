/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Tokens: ownership that alternates between the sides. umsh/control.h has the errors of waiting.
 */
#ifndef UMSH_TOKEN_H
#define UMSH_TOKEN_H

#include <umsh/control.h>

/** Says which side owns something. Each release passes it to the other side. */
typedef struct umsh_token umsh_token;

/**
 * Creates a token that @p first can acquire at once. The caller releases @p token with umsh_token_destroy().
 * Fails with #UMSH_UNSUPPORTED if the device or the guarded binding lacks the scope.
 */
UMSH_API umsh_status umsh_token_create(umsh_context *context, umsh_side first,
                                       const umsh_guard_options *options, umsh_token **token);

/** Releases a token that no thread or kernel uses, and its hold on the guarded binding. */
UMSH_API void umsh_token_destroy(umsh_token *token);

/**
 * Waits for the CPU's turn and takes it. The GPU's writes, and the guarded range, are then fresh. Each turn
 * goes to one of the threads that wait.
 */
UMSH_API umsh_status umsh_acquire(umsh_token *token, uint64_t timeout_ns);

/**
 * Makes this thread's writes visible and passes the turn; the handle stays. The thread need not be the one
 * that acquired. Fails with #UMSH_INVALID_STATE if the CPU has not acquired the token.
 */
UMSH_API umsh_status umsh_release(umsh_token *token);

#endif
