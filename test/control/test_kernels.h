/* SPDX-License-Identifier: Apache-2.0 */
#include "launch/kernel.h"
#include "work.h"

/* A short timeout is retried, and counted, until the last resort of a long one has passed too. */
typedef struct persistence {
    uint64_t timeout_ns;
    uint64_t interruptions;
    uint32_t in_a_row;
} persistence;

DEVICE_FUNCTION uint64_t next_timeout(const persistence *trying) {
    return trying->in_a_row < 64 ? trying->timeout_ns : PATIENCE;
}

DEVICE_FUNCTION bool try_again(persistence *trying, umsh_status status) {
    const bool again = (status == UMSH_CANCELLED && trying->in_a_row != 1U << 31) ||
                       (status == UMSH_TIMEOUT && next_timeout(trying) != PATIENCE);
    trying->in_a_row = again ? trying->in_a_row + 1 : 0;
    trying->interruptions += again;
    return again;
}

KERNEL void call_once(umsh_handle handle, uint32_t call, uint64_t value, uint64_t timeout_ns,
                      UMSH_SHARED uint64_t *results) {
    umsh_endpoint end = umsh_attach(handle, umsh_thread());
    umsh_status status = UMSH_OK;
    if (call == CALL_SET)
        status = umsh_set(&end, value);
    else if (call == CALL_WAIT)
        status = umsh_wait(&end, value, timeout_ns);
    else if (call == CALL_ACQUIRE)
        status = umsh_acquire(&end, timeout_ns);
    else if (call == CALL_RELEASE)
        status = umsh_release(&end);
    else if (call == CALL_LOCK || call == CALL_LOCK_AND_UNLOCK)
        status = umsh_lock(&end, timeout_ns);
    else if (call == CALL_SEND || call == CALL_SEND_BYTE)
        status = umsh_send(&end, &value, call == CALL_SEND ? sizeof value : 1, timeout_ns);
    else if (call == CALL_RECEIVE)
        status = umsh_receive(&end, &value, sizeof value, timeout_ns);
    else if (call == CALL_CLOSE)
        status = umsh_channel_close(&end);
    if (call == CALL_UNLOCK || (call == CALL_LOCK_AND_UNLOCK && status == UMSH_OK))
        status = umsh_unlock(&end);
    results[RESULT_STATUS] = status;
    results[RESULT_VALUE] = value;
}

/* Moves the GPU's counters, so that a test need not count up to their wrap. */
KERNEL void set_own_state(umsh_handle handle, uint64_t state, uint64_t settled) {
    const umsh_endpoint end = umsh_attach(handle, umsh_thread());
    umsh_port_own_store(end.own + UMSH_OWN_STATE, state);
    umsh_port_own_store(end.own + UMSH_OWN_SETTLED, settled);
}

/* Word 0 of the payload comes with each ping, and word 16 goes with each pong. Both are ordinary accesses. */
KERNEL void answer_signals(umsh_handle ping, umsh_handle pong, UMSH_SHARED uint64_t *payload, uint64_t first,
                           uint64_t rounds) {
    umsh_endpoint in = umsh_attach(ping, umsh_thread());
    umsh_endpoint out = umsh_attach(pong, umsh_thread());
    for (uint64_t round = 0; round < rounds && umsh_wait(&in, first + round, PATIENCE) == UMSH_OK; ++round) {
        payload[16] = ~payload[0];
        umsh_set(&out, first + round);
    }
}

KERNEL void add_on_each_turn(umsh_handle handle, UMSH_SHARED uint64_t *words, uint32_t turns) {
    UMSH_DECLARE_BLOCK(team);
    umsh_endpoint token = umsh_attach(handle, team);
    for (uint32_t turn = 0; turn < turns && umsh_acquire(&token, PATIENCE) == UMSH_OK; ++turn) {
        words[team.rank] += 1;
        umsh_release(&token);
    }
}

/* The section lies inside the loop, so that threads in lockstep can compete too. */
KERNEL void count_by_thread(umsh_handle handle, UMSH_SHARED uint64_t *counter, uint32_t sections,
                            uint64_t timeout_ns) {
    umsh_endpoint mutex = umsh_attach(handle, umsh_thread());
    persistence trying = {timeout_ns, 0, 0};
    for (uint32_t done = 0; done < sections;) {
        const umsh_status status = umsh_lock(&mutex, next_timeout(&trying));
        if (status == UMSH_OK) {
            *counter += 1;
            umsh_unlock(&mutex);
            ++done;
        }
        if (!try_again(&trying, status) && status != UMSH_OK)
            break;
    }
}

KERNEL void count_by_block(umsh_handle handle, UMSH_SHARED uint64_t *counter, uint32_t sections) {
    UMSH_DECLARE_BLOCK(team);
    umsh_endpoint mutex = umsh_attach(handle, team);
    for (uint32_t done = 0; done < sections && umsh_lock(&mutex, PATIENCE) == UMSH_OK; ++done) {
        if (team.rank == done % team.size)
            *counter += 1;
        umsh_unlock(&mutex);
    }
}

#ifdef __OPENCL_C_VERSION__
#define SMALL_TEAM umsh_thread()
#else
#define SMALL_TEAM umsh_warp()
#endif

KERNEL void invert_64_bytes(umsh_handle requests, umsh_handle replies) {
    GROUP_LOCAL uint64_t message[8];
    const umsh_team team = SMALL_TEAM;
    umsh_endpoint in = umsh_attach(requests, team);
    umsh_endpoint out = umsh_attach(replies, team);
    while (umsh_receive_relaxed(&in, message, sizeof message, PATIENCE) == UMSH_OK) {
        for (uint32_t i = team.rank; i < 8; i += team.size)
            message[i] = ~message[i];
        umsh_send_relaxed(&out, message, sizeof message, PATIENCE);
    }
}

/* Passes messages on, masked, in batches of up to `most`. The buffer starts `skew` bytes off its alignment.
 */
#define DEFINE_RELAY(name, declare_team)                                                                     \
    KERNEL void name(umsh_handle from, umsh_handle to, uint32_t size, uint32_t most, uint32_t skew,          \
                     uint64_t timeout_ns, UMSH_SHARED uint64_t *results) {                                   \
        GROUP_LOCAL uint8_t storage[RELAY_BYTES + 16];                                                       \
        declare_team;                                                                                        \
        umsh_endpoint in = umsh_attach(from, team);                                                          \
        umsh_endpoint out = umsh_attach(to, team);                                                           \
        persistence trying = {timeout_ns, 0, 0};                                                             \
        umsh_status status = UMSH_OK;                                                                        \
        size_t count = 0;                                                                                    \
        size_t sent = 0;                                                                                     \
        while (try_again(&trying, status) || status == UMSH_OK) {                                            \
            size_t moved = 0;                                                                                \
            if (sent == count) {                                                                             \
                status = umsh_receive_batch(&in, storage + skew, size, most, next_timeout(&trying), &moved); \
                count = moved;                                                                               \
                sent = 0;                                                                                    \
                for (uint32_t i = team.rank; i < count * size; i += team.size)                               \
                    storage[skew + i] ^= RELAY_MASK;                                                         \
            } else {                                                                                         \
                status = umsh_send_batch(&out, storage + skew + sent * size, size, count - sent,             \
                                         next_timeout(&trying), &moved);                                     \
                sent += moved;                                                                               \
            }                                                                                                \
        }                                                                                                    \
        umsh_channel_close(&out);                                                                            \
        results[RESULT_STATUS] = status;                                                                     \
        results[RESULT_INTERRUPTIONS] = trying.interruptions;                                                \
    }

DEFINE_RELAY(relay_by_thread, const umsh_team team = umsh_thread())
DEFINE_RELAY(relay_by_block, UMSH_DECLARE_BLOCK(team))
#ifndef __OPENCL_C_VERSION__
DEFINE_RELAY(relay_by_warp, const umsh_team team = umsh_warp())
#endif

/* Passes one message on through `array`, from `skew` bytes into it, and leaves a copy of the whole array. */
#define ECHO_THROUGH(array, copy)                                                                            \
    for (uint32_t i = 0; i < ARRAY_BYTES; ++i)                                                               \
        (array)[i] = ARRAY_FILL;                                                                             \
    umsh_receive(&in, (array) + skew, size, PATIENCE);                                                       \
    umsh_send(&out, (array) + skew, size, PATIENCE);                                                         \
    for (uint32_t i = 0; i < ARRAY_BYTES; ++i)                                                               \
        (copy)[i] = (array)[i];

/* For a block of one thread. */
KERNEL void echo_in_each_space(umsh_handle from, umsh_handle to, uint32_t size, uint32_t skew,
                               UMSH_SHARED uint8_t *arrays) {
    uint8_t in_private[ARRAY_BYTES];
    GROUP_LOCAL uint8_t in_local[ARRAY_BYTES];
    UMSH_DECLARE_BLOCK(team);
    umsh_endpoint in = umsh_attach(from, team);
    umsh_endpoint out = umsh_attach(to, team);
    ECHO_THROUGH(arrays, arrays)
    ECHO_THROUGH(in_private, arrays + ARRAY_BYTES)
    ECHO_THROUGH(in_local, arrays + 2 * ARRAY_BYTES)
}

KERNEL void relay_in_place(umsh_handle from, umsh_handle to, uint32_t size) {
    UMSH_DECLARE_BLOCK(team);
    umsh_endpoint in = umsh_attach(from, team);
    umsh_endpoint out = umsh_attach(to, team);
    UMSH_SHARED void *full = 0;
    UMSH_SHARED void *empty = 0;
    while (umsh_borrow(&in, PATIENCE, &full) == UMSH_OK && umsh_borrow(&out, PATIENCE, &empty) == UMSH_OK) {
        for (uint32_t i = team.rank; i < size; i += team.size)
            ((UMSH_SHARED uint8_t *)empty)[i] = ((UMSH_SHARED uint8_t *)full)[i] ^ RELAY_MASK;
        umsh_publish(&out, empty);
        umsh_return(&in, full);
    }
    umsh_channel_close(&out);
}

/* Each thread sends its index and a rising number. */
KERNEL void send_from_each_thread(umsh_handle handle, uint32_t each, uint32_t ordered, uint64_t timeout_ns) {
    umsh_endpoint out = umsh_attach(handle, umsh_thread());
    persistence trying = {timeout_ns, 0, 0};
    for (uint32_t sent = 0; sent < each;) {
        const uint64_t message[2] = {global_index(), sent};
        const umsh_status status =
            ordered ? umsh_send(&out, message, sizeof message, next_timeout(&trying))
                    : umsh_send_relaxed(&out, message, sizeof message, next_timeout(&trying));
        sent += status == UMSH_OK;
        if (!try_again(&trying, status) && status != UMSH_OK)
            break;
    }
}

#ifndef __OPENCL_C_VERSION__
KERNEL void fault() {
    __trap();
}
#endif
