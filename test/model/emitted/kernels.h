/* SPDX-License-Identifier: Apache-2.0 */
/* One function for each call whose instructions are checked, on every port. They are never run. */
#include <umsh/device/kernel.h>

#if defined(__OPENCL_C_VERSION__)
#define KERNEL kernel
#elif defined(__CUDACC__)
#define KERNEL extern "C" __global__
#else
#define KERNEL extern "C"
#endif

/* The endpoint is spelt out, so that each kernel holds one call on one layout and nothing else. */
#define OPERATION(name, layout_kind, layout_flags, call)                                                     \
    KERNEL void name(UMSH_SHARED uint64_t *shared, UMSH_SHARED uint64_t *data, uint64_t state) {             \
        umsh_endpoint end = {                                                                                \
            shared, shared, {UMSH_LAYOUT_VERSION, layout_kind, layout_flags, 8, 2, 1, WAIT}};                \
        end.team = umsh_thread();                                                                            \
        end.side = UMSH_GPU;                                                                                 \
        end.own = umsh_our(&end, UMSH_LINE_OWN);                                                             \
        end.state = state;                                                                                   \
        end.settled = (uint32_t)(state >> 32);                                                               \
        call;                                                                                                \
    }

#define SIGNAL(name, flags, call) OPERATION(name, UMSH_LAYOUT_SIGNAL, flags, call)
#define CHANNEL(name, flags, call) OPERATION(name, UMSH_LAYOUT_CHANNEL, flags, call)
#define SENDS UMSH_LAYOUT_GPU_LEADS
#define WAIT UMSH_SECOND

SIGNAL(signal_set, SENDS, umsh_set(&end, 1))
SIGNAL(signal_set_relaxed, SENDS, umsh_set_relaxed(&end, 1))
SIGNAL(signal_wait, 0, umsh_wait(&end, 1, WAIT))
SIGNAL(signal_wait_relaxed, 0, umsh_wait_relaxed(&end, 1, WAIT))
OPERATION(token_acquire, UMSH_LAYOUT_TOKEN, 0, umsh_acquire(&end, WAIT))
OPERATION(token_release, UMSH_LAYOUT_TOKEN, 0, umsh_release(&end))
OPERATION(mutex_lock, UMSH_LAYOUT_MUTEX, 0, umsh_lock(&end, WAIT))
OPERATION(mutex_unlock, UMSH_LAYOUT_MUTEX, 0, umsh_unlock(&end))
CHANNEL(tagged_send, SENDS | UMSH_LAYOUT_TAGGED, umsh_send(&end, data, 8, WAIT))
CHANNEL(tagged_send_relaxed, SENDS | UMSH_LAYOUT_TAGGED, umsh_send_relaxed(&end, data, 8, WAIT))
CHANNEL(tagged_receive, UMSH_LAYOUT_TAGGED, umsh_receive(&end, data, 8, WAIT))
CHANNEL(tagged_receive_relaxed, UMSH_LAYOUT_TAGGED, umsh_receive_relaxed(&end, data, 8, WAIT))
CHANNEL(plain_send, SENDS, umsh_send(&end, data, 8, WAIT))
CHANNEL(plain_receive, 0, umsh_receive(&end, data, 8, WAIT))

/* Away from the buffer's start, where a compiler may choose another kind of access. */
#define READ(name, mode)                                                                                     \
    KERNEL void name(UMSH_SHARED uint64_t *data) {                                                           \
        *(UMSH_SHARED uint8_t *)data = (uint8_t)(umsh_read_u64(data + 16, mode) % 251);                      \
    }
#define WRITE(name, mode)                                                                                    \
    KERNEL void name(UMSH_SHARED uint64_t *data) {                                                           \
        umsh_write_u64(data + 16, 1, mode);                                                                  \
    }

READ(read_alone, UMSH_READ_ALONE)
READ(read_after_invalidate, UMSH_READ_AFTER_INVALIDATE)
READ(read_bypass, UMSH_READ_BYPASS)
WRITE(write_alone, UMSH_WRITE_ALONE)
WRITE(write_then_flush, UMSH_WRITE_THEN_FLUSH)
WRITE(write_bypass, UMSH_WRITE_BYPASS)
