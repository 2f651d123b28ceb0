/* SPDX-License-Identifier: Apache-2.0 */
#include "launch/kernel.h"

KERNEL void increment(UMSH_SHARED uint32_t *words, uint64_t count) {
    for (uint64_t i = global_index(); i < count; i += global_size())
        words[i] += 1;
}

DEVICE_FUNCTION uint64_t checksum_of(const UMSH_SHARED uint32_t *words, uint64_t count) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < count; ++i)
        sum += words[i] * (i + 1);
    return sum;
}

KERNEL void checksum(UMSH_SHARED uint32_t *words, uint64_t count, UMSH_SHARED uint64_t *result) {
    result[0] = checksum_of(words, count);
}

/* Gives the checksum, then the wait's status. */
KERNEL void checksum_when_set(umsh_handle go, UMSH_SHARED uint32_t *words, uint64_t count,
                              UMSH_SHARED uint64_t *result) {
    umsh_endpoint signal = umsh_attach(go, umsh_thread());
    result[1] = umsh_wait(&signal, 1, 30 * UMSH_SECOND);
    result[0] = checksum_of(words, count);
}

/* Gives the number of messages that came in order, then the status that ended them. */
KERNEL void drain(umsh_handle from, uint64_t first, UMSH_SHARED uint64_t *result) {
    umsh_endpoint channel = umsh_attach(from, umsh_thread());
    uint64_t message = 0;
    uint64_t count = 0;
    umsh_status status = UMSH_OK;
    while ((status = umsh_receive(&channel, &message, sizeof message, 30 * UMSH_SECOND)) == UMSH_OK &&
           message == first + count)
        ++count;
    result[0] = count;
    result[1] = status;
}

/* Sends 0 to `count` - 1, and gives what drain() does. */
KERNEL void feed(umsh_handle to, uint64_t count, UMSH_SHARED uint64_t *result) {
    umsh_endpoint channel = umsh_attach(to, umsh_thread());
    uint64_t sent = 0;
    umsh_status status = UMSH_OK;
    while (sent < count && (status = umsh_send(&channel, &sent, sizeof sent, 30 * UMSH_SECOND)) == UMSH_OK)
        ++sent;
    result[0] = sent;
    result[1] = status;
}
