/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * A signal is the setting side's count. The CPU stands in for queues, in its own count, so a signal that the
 * GPU sets is the later of the two.
 */
#ifndef UMSH_DEVICE_SIGNAL_PROTOCOL_H
#define UMSH_DEVICE_SIGNAL_PROTOCOL_H

#include "endpoint.h"

/** @cond */
#define UMSH_HALF_RANGE ((uint64_t)1 << 63)

UMSH_INLINE bool umsh_reached(uint64_t count, uint64_t value) {
    return count - value < UMSH_HALF_RANGE;
}

UMSH_INLINE uint64_t umsh_signal_read(const umsh_endpoint *end) {
    const uint64_t cpu = umsh_port_load(umsh_line_of(end, UMSH_LINE_COUNT, UMSH_CPU));
    if (!umsh_has(end, UMSH_LAYOUT_GPU_LEADS))
        return cpu;
    const uint64_t gpu = umsh_port_load(umsh_line_of(end, UMSH_LINE_COUNT, UMSH_GPU));
    return umsh_reached(gpu, cpu) ? gpu : cpu;
}

UMSH_INLINE void umsh_signal_raise(umsh_endpoint *end, uint64_t value, bool ordered) {
    if (umsh_reached(end->state, value))
        return;
    end->state = value;
    if (ordered)
        umsh_team_release(end->team);
    if (end->team.rank == 0)
        umsh_port_store(umsh_our(end, UMSH_LINE_COUNT), value);
}

UMSH_INLINE umsh_status umsh_signal_try_wait(umsh_endpoint *end, uint64_t value, bool ordered,
                                             const umsh_timer *timer) {
    const bool reached = umsh_has(end, UMSH_LAYOUT_GPU_LEADS)
                             ? umsh_team_agrees(end->team, umsh_reached(umsh_signal_read(end), value))
                             : umsh_team_finds(end, umsh_line_of(end, UMSH_LINE_COUNT, UMSH_CPU), value,
                                               UMSH_HALF_RANGE, timer);
    if (!reached)
        return UMSH_TIMEOUT;
    if (ordered)
        umsh_team_acquire(end->team);
    return UMSH_OK;
}
/** @endcond */

#endif
