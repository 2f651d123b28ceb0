/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * A token is two counts of acquires and releases, which each side shows at its release. It is the first
 * side's turn when they are equal, and otherwise the second's. A side holds it while its own count is odd.
 */
#ifndef UMSH_DEVICE_TOKEN_PROTOCOL_H
#define UMSH_DEVICE_TOKEN_PROTOCOL_H

#include "endpoint.h"

/** @cond */
UMSH_INLINE bool umsh_token_is_ours(umsh_endpoint *end, const umsh_timer *timer) {
    const uint64_t awaited = end->state + (umsh_leads(end) ? 0 : 2);
    return end->state % 2 == 0 && umsh_team_finds(end, umsh_their(end, UMSH_LINE_COUNT), awaited, 1, timer);
}

UMSH_INLINE umsh_status umsh_token_try_take(umsh_endpoint *end, const umsh_timer *timer) {
    if (!umsh_token_is_ours(end, timer))
        return UMSH_TIMEOUT;
    umsh_endpoint_save(end, end->state + 1);
    umsh_team_acquire(end->team);
    return UMSH_OK;
}

UMSH_INLINE umsh_status umsh_token_pass(umsh_endpoint *end) {
    if (end->state % 2 == 0)
        return UMSH_INVALID_STATE;
    umsh_team_release(end->team);
    if (end->team.rank == 0)
        umsh_port_store(umsh_our(end, UMSH_LINE_COUNT), end->state + 1);
    umsh_endpoint_save(end, end->state + 1);
    return UMSH_OK;
}
/** @endcond */

#endif
