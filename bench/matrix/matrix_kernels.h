/* SPDX-License-Identifier: Apache-2.0 */
/* The GPU's side of the matrix, for one thread. */
#include "launch/kernel.h"

#include "payload.h"

#define PATIENCE (20 * UMSH_SECOND)

/* The platform may cut a wait short, while a loaded CPU needs longer. A cancel ends the retries. */
DEVICE_FUNCTION bool reached(umsh_endpoint *signal, uint64_t value) {
    umsh_status status = UMSH_TIMEOUT;
    for (uint32_t waits = 0; waits < 4 && status == UMSH_TIMEOUT; ++waits)
        status = umsh_wait_relaxed(signal, value, PATIENCE / 4);
    return status == UMSH_OK;
}

KERNEL void matrix_read(const UMSH_SHARED uint8_t *shared, umsh_handle cpu_turns, umsh_handle gpu_turns,
                        uint32_t mode, uint32_t rounds, UMSH_SHARED uint64_t *stale_rounds) {
    umsh_endpoint written = umsh_attach(cpu_turns, umsh_thread());
    umsh_endpoint read = umsh_attach(gpu_turns, umsh_thread());
    uint64_t stale = 0;
    for (uint32_t round = 1; round <= rounds && reached(&written, round); ++round) {
        bool fresh = false;
        for (uint32_t tries = 0; tries < MATRIX_TRIES && !fresh; ++tries) {
            uint8_t bytes[MATRIX_BYTES];
            umsh_read(umsh_thread(), shared + MATRIX_OFFSET, bytes, MATRIX_BYTES, (umsh_read_mode)mode);
            fresh = true;
            for (uint32_t at = 0; at < MATRIX_BYTES; ++at)
                fresh = fresh && bytes[at] == MATRIX_BYTE(round, at);
        }
        stale += fresh ? 0 : 1;
        umsh_set_relaxed(&read, round);
    }
    *stale_rounds = stale;
}

KERNEL void matrix_write(UMSH_SHARED uint8_t *shared, umsh_handle cpu_turns, umsh_handle gpu_turns,
                         uint32_t mode, uint32_t rounds) {
    umsh_endpoint read = umsh_attach(cpu_turns, umsh_thread());
    umsh_endpoint written = umsh_attach(gpu_turns, umsh_thread());
    for (uint32_t round = 1; round <= rounds; ++round) {
        uint8_t bytes[MATRIX_BYTES];
        for (uint32_t at = 0; at < MATRIX_BYTES; ++at)
            bytes[at] = MATRIX_BYTE(round, at);
        umsh_write(umsh_thread(), shared + MATRIX_OFFSET, bytes, MATRIX_BYTES, (umsh_write_mode)mode);
        umsh_set_relaxed(&written, round);
        /* After the last round too: a kernel's end would flush for it. */
        if (!reached(&read, round))
            return;
    }
}
