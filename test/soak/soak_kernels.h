/* SPDX-License-Identifier: Apache-2.0 */
/* The GPU's halves of the jobs. A kernel that meets an error leaves, which its job then notices. */
#include "launch/kernel.h"

#include "shape.h"

KERNEL void copy_bytes(const UMSH_SHARED uint8_t *from, UMSH_SHARED uint8_t *to, uint64_t size) {
    for (uint64_t i = global_index(); i < size; i += global_size())
        to[i] = from[i];
}

/* A request begins with its client and that client's count. Its reply is its complement. */
KERNEL void answer(umsh_handle request_handle, umsh_handle reply_handle, uint32_t words) {
    umsh_endpoint requests = umsh_attach(request_handle, umsh_thread());
    umsh_endpoint replies = umsh_attach(reply_handle, umsh_thread());
    uint64_t counts[CLIENTS] = {0};
    uint64_t message[LONGEST_WORDS];
    while (umsh_receive(&requests, message, words * 8, PATIENCE) == UMSH_OK && message[0] < CLIENTS &&
           message[1] == counts[message[0]]++) {
        for (uint32_t i = 0; i < words; ++i)
            message[i] = ~message[i];
        if (umsh_send(&replies, message, words * 8, PATIENCE) != UMSH_OK)
            break;
    }
    umsh_channel_close(&replies);
}

DEVICE_FUNCTION void raise_record(UMSH_SHARED uint64_t *record) {
    for (uint32_t i = 0; i < RECORD_WORDS; ++i)
        ++record[i];
}

/* Each group is one thread. It keeps up with the CPU's `pace`, so that the sides do meet. */
KERNEL void contend(umsh_handle mutex_handle, umsh_handle pace_handle, UMSH_SHARED uint64_t *record,
                    uint32_t sections) {
    umsh_endpoint mutex = umsh_attach(mutex_handle, umsh_thread());
    umsh_endpoint pace = umsh_attach(pace_handle, umsh_thread());
    for (uint32_t i = 1; i <= sections; ++i) {
        if (umsh_wait(&pace, i, PATIENCE) != UMSH_OK || umsh_lock(&mutex, PATIENCE) != UMSH_OK)
            return;
        raise_record(record);
        umsh_unlock(&mutex);
    }
}

KERNEL void take_turns(umsh_handle token_handle, UMSH_SHARED uint64_t *record, uint32_t turns) {
    umsh_endpoint token = umsh_attach(token_handle, umsh_thread());
    for (uint32_t i = 0; i < turns && umsh_acquire(&token, PATIENCE) == UMSH_OK; ++i) {
        raise_record(record);
        umsh_release(&token);
    }
}
