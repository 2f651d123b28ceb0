/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Copies between shared memory and a caller's buffer, which a team shares out. The shared side moves in
 * aligned units whatever the range. Neither copy fences, nor waits for the rest of the team.
 */
#ifndef UMSH_DEVICE_COPY_H
#define UMSH_DEVICE_COPY_H

#include "port.h"

/** @cond */
#ifndef UMSH_PORT_COPIES
/* The bytes before the first whole unit. */
UMSH_INLINE size_t umsh_copy_head(const UMSH_SHARED uint8_t *shared, size_t size) {
    const size_t head = (0 - (uintptr_t)shared) % sizeof(umsh_unit);
    return head < size ? head : size;
}

UMSH_INLINE void umsh_copy_in(umsh_team team, umsh_bytes to, size_t offset, const UMSH_SHARED uint8_t *from,
                              size_t size, bool bypass) {
    const size_t head = umsh_copy_head(from, size);
    const size_t body = (size - head) / sizeof(umsh_unit) * sizeof(umsh_unit);
    const size_t stride = team.size * sizeof(umsh_unit);
    UMSH_NO_UNROLL
    for (size_t at = team.rank * sizeof(umsh_unit); at < body; at += UMSH_PORT_UNITS_IN_FLIGHT * stride) {
        umsh_unit units[UMSH_PORT_UNITS_IN_FLIGHT];
        UMSH_UNROLL
        for (uint32_t i = 0; i < UMSH_PORT_UNITS_IN_FLIGHT; ++i)
            if (at + i * stride < body)
                units[i] = umsh_port_read_unit(from + head + at + i * stride, bypass);
        UMSH_UNROLL
        for (uint32_t i = 0; i < UMSH_PORT_UNITS_IN_FLIGHT; ++i)
            if (at + i * stride < body)
                umsh_bytes_put_unit(to, offset + head + at + i * stride, units[i]);
    }
    UMSH_NO_UNROLL
    for (size_t edge = team.rank; edge < size - body; edge += team.size) {
        const size_t at = edge < head ? edge : edge + body;
        umsh_bytes_put(to, offset + at, 1, 0, umsh_port_read_byte(from + at, bypass));
    }
}

UMSH_INLINE void umsh_copy_out(umsh_team team, UMSH_SHARED uint8_t *to, umsh_bytes from, size_t offset,
                               size_t size, bool bypass) {
    const size_t head = umsh_copy_head(to, size);
    const size_t body = (size - head) / sizeof(umsh_unit) * sizeof(umsh_unit);
    UMSH_NO_UNROLL
    for (size_t at = team.rank * sizeof(umsh_unit); at < body; at += team.size * sizeof(umsh_unit))
        umsh_port_write_unit(to + head + at, umsh_bytes_get_unit(from, offset + head + at), bypass);
    UMSH_NO_UNROLL
    for (size_t edge = team.rank; edge < size - body; edge += team.size) {
        const size_t at = edge < head ? edge : edge + body;
        umsh_port_write_byte(to + at, (uint8_t)umsh_bytes_get(from, offset + at, 1, 0), bypass);
    }
}
#endif
/** @endcond */

#endif
