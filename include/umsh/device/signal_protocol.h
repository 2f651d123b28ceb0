/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * A signal is the setting side's count word.
 */
#ifndef UMSH_DEVICE_SIGNAL_PROTOCOL_H
#define UMSH_DEVICE_SIGNAL_PROTOCOL_H

#include "endpoint.h"

/** @cond */
#define UMSH_HALF_RANGE ((uint64_t)1 << 63)

UMSH_INLINE UMSH_SHARED uint64_t *umsh_signal_word(const umsh_endpoint *end) {
    return umsh_leads(end) ? umsh_our(end, UMSH_LINE_COUNT) : umsh_their(end, UMSH_LINE_COUNT);
}

UMSH_INLINE umsh_status umsh_signal_raise(umsh_endpoint *end, uint64_t value, bool ordered) {
    if (!umsh_leads(end))
        return UMSH_INVALID_STATE;
    if (end->state - value < UMSH_HALF_RANGE)
        return UMSH_OK;
    end->state = value;
    if (ordered)
        umsh_team_release(end->team);
    if (end->team.rank == 0)
        umsh_port_store(umsh_signal_word(end), value);
    return UMSH_OK;
}

UMSH_INLINE umsh_status umsh_signal_try_wait(const umsh_endpoint *end, uint64_t value, bool ordered,
                                             const umsh_timer *timer) {
    if (!umsh_team_sees(end->team, umsh_signal_word(end), value, UMSH_HALF_RANGE, timer))
        return UMSH_TIMEOUT;
    if (ordered)
        umsh_team_acquire(end->team);
    return UMSH_OK;
}
/** @endcond */

#endif
