/* SPDX-License-Identifier: Apache-2.0 */
/* libumsh's side of the control-plane rows. A kernel that meets an error just leaves: the host then times
 * out. */
#include "launch/kernel.h"
#include "work.h"

#ifdef __OPENCL_C_VERSION__
#define SMALL_TEAM umsh_thread()
#define ANY_GROUP_SIZE
#define clock_ns() 0
#else
#define SMALL_TEAM umsh_warp()
#define ANY_GROUP_SIZE __launch_bounds__(1024)
DEVICE_FUNCTION uint64_t clock_ns() {
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}
#endif

/* A macro, since the buffer may be in any address space. */
#define SERVE(team, buffer, bytes)                                                                           \
    umsh_endpoint in = umsh_attach(requests, team);                                                          \
    umsh_endpoint out = umsh_attach(replies, team);                                                          \
    while ((ordered ? umsh_receive(&in, buffer, bytes, PATIENCE_NS)                                          \
                    : umsh_receive_relaxed(&in, buffer, bytes, PATIENCE_NS)) == UMSH_OK) {                   \
        for (uint32_t i = (team).rank; i * 4 < (bytes); i += (team).size)                                    \
            (buffer)[i] ^= REPLY_MASK;                                                                       \
        if ((ordered ? umsh_send(&out, buffer, bytes, PATIENCE_NS)                                           \
                     : umsh_send_relaxed(&out, buffer, bytes, PATIENCE_NS)) != UMSH_OK)                      \
            break;                                                                                           \
    }

KERNEL void serve_64(umsh_handle requests, umsh_handle replies, uint32_t ordered) {
    GROUP_LOCAL uint32_t message[16];
    const umsh_team team = SMALL_TEAM;
    SERVE(team, message, 64)
}

KERNEL void ANY_GROUP_SIZE serve_small(umsh_handle requests, umsh_handle replies, uint32_t ordered,
                                       uint32_t size) {
    GROUP_LOCAL uint32_t message[1024];
    UMSH_DECLARE_BLOCK(team);
    SERVE(team, message, size)
}

/* Large messages are read and written in place. */
KERNEL void ANY_GROUP_SIZE serve_large(umsh_handle requests, umsh_handle replies, uint32_t size) {
    UMSH_DECLARE_BLOCK(team);
    umsh_endpoint in = umsh_attach(requests, team);
    umsh_endpoint out = umsh_attach(replies, team);
    UMSH_SHARED void *request = 0;
    UMSH_SHARED void *reply = 0;
    while (umsh_borrow(&out, PATIENCE_NS, &reply) == UMSH_OK &&
           umsh_borrow(&in, PATIENCE_NS, &request) == UMSH_OK) {
        const UMSH_SHARED uint4 *__restrict__ from = (const UMSH_SHARED uint4 *)request;
        UMSH_SHARED uint4 *__restrict__ to = (UMSH_SHARED uint4 *)reply;
        for (uint32_t i = team.rank; i < size / 16; i += team.size) {
            uint4 words = from[i];
            words.x ^= REPLY_MASK, words.y ^= REPLY_MASK, words.z ^= REPLY_MASK, words.w ^= REPLY_MASK;
            to[i] = words;
        }
        umsh_publish(&out, reply);
        umsh_return(&in, request);
    }
}

/* What a program with no resident kernel launches for each request. */
KERNEL void answer_once(UMSH_SHARED uint32_t *request, UMSH_SHARED uint32_t *reply, uint32_t size) {
    for (uint32_t i = thread_index(); i * 4 < size; i += group_size())
        reply[i] = request[i] ^ REPLY_MASK;
}

KERNEL void echo_signal(umsh_handle ping, umsh_handle pong) {
    umsh_endpoint in = umsh_attach(ping, umsh_thread());
    umsh_endpoint out = umsh_attach(pong, umsh_thread());
    for (uint64_t round = 1; umsh_wait(&in, round, PATIENCE_NS) == UMSH_OK; ++round)
        umsh_set(&out, round);
}

KERNEL void return_token(umsh_handle handle) {
    umsh_endpoint token = umsh_attach(handle, umsh_thread());
    while (umsh_acquire(&token, PATIENCE_NS) == UMSH_OK)
        umsh_release(&token);
}

KERNEL void flood(umsh_handle handle, uint32_t senders, uint32_t each, uint32_t ordered) {
    umsh_endpoint out = umsh_attach(handle, umsh_thread());
    for (uint32_t i = 0; global_index() < senders && i < each; ++i) {
        const uint64_t first = global_index() << 32 | i;
        const uint64_t message[2] = {first, SECOND_WORD(first)};
        if ((ordered ? umsh_send(&out, message, 16, PATIENCE_NS)
                     : umsh_send_relaxed(&out, message, 16, PATIENCE_NS)) != UMSH_OK)
            break;
    }
}

#ifdef __OPENCL_C_VERSION__
#define BATCH 1024
#else
#define BATCH 32768
__device__ ulong2 batch[BATCH];
#endif

KERNEL void ANY_GROUP_SIZE drain(umsh_handle handle, UMSH_SHARED uint64_t *sums) {
#ifdef __OPENCL_C_VERSION__
    local ulong2 batch[BATCH];
#endif

    UMSH_DECLARE_BLOCK(team);
    umsh_endpoint in = umsh_attach(handle, team);
    uint64_t sum = 0;
    size_t count = 0;
    while (umsh_receive_batch(&in, batch, 16, BATCH, PATIENCE_NS, &count) == UMSH_OK)
        for (uint32_t i = team.rank; i < count; i += team.size)
            sum += batch[i].x + batch[i].y;
    sums[team.rank] = sum;
}

/* Each group fills whole frames with their number. */
KERNEL void send_frames(umsh_handle handle, uint32_t each, uint32_t size) {
    UMSH_DECLARE_BLOCK(team);
    umsh_endpoint out = umsh_attach(handle, team);
    UMSH_SHARED void *slot = 0;
    for (uint32_t frame = 0; frame < each && umsh_borrow(&out, PATIENCE_NS, &slot) == UMSH_OK; ++frame) {
        ulong2 stamp;
        stamp.x = stamp.y = (uint64_t)frame * group_count() + group_index();
        for (uint32_t i = team.rank; i < size / 16; i += team.size)
            ((UMSH_SHARED ulong2 *)slot)[i] = stamp;
        umsh_publish(&out, slot);
    }
}

KERNEL void contend(umsh_handle handle, UMSH_SHARED uint64_t *words, uint32_t each) {
    umsh_endpoint mutex = umsh_attach(handle, umsh_thread());
    uint64_t worst_wait = 0;
    for (uint32_t i = 0; i < each; ++i) {
        const uint64_t asked = clock_ns();
        if (umsh_lock(&mutex, PATIENCE_NS) != UMSH_OK)
            break;
        const uint64_t waited = clock_ns() - asked;
        words[LOCK_COUNTER] += 1;
        umsh_unlock(&mutex);
        worst_wait = waited > worst_wait ? waited : worst_wait;
    }
    words[LOCK_WORST_WAIT + group_index()] = worst_wait;
}

KERNEL void use_each(umsh_handle signal_handle, umsh_handle token_handle, umsh_handle mutex_handle,
                     umsh_handle channel_handle, uint64_t number) {
    umsh_endpoint signal = umsh_attach(signal_handle, umsh_thread());
    umsh_endpoint token = umsh_attach(token_handle, umsh_thread());
    umsh_endpoint mutex = umsh_attach(mutex_handle, umsh_thread());
    umsh_endpoint channel = umsh_attach(channel_handle, umsh_thread());
    if (umsh_wait(&signal, number, 0) == UMSH_OK && umsh_acquire(&token, 0) == UMSH_OK &&
        umsh_release(&token) == UMSH_OK && umsh_try_lock(&mutex) == UMSH_OK && umsh_unlock(&mutex) == UMSH_OK)
        umsh_send(&channel, &number, sizeof number, 0);
}

/* Here, so that an OpenCL runtime builds one program for both sides of a row. */
#ifdef UMSH_HAS_ORDERED_ATOMICS
#include "svm_kernels.h"
#endif
