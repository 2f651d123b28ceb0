/* SPDX-License-Identifier: Apache-2.0 */
/* The self-test's kernel, for one thread on any port. */
#include "self_test_layout.h"

#ifdef __OPENCL_C_VERSION__
#define UMSH_TEST_KERNEL kernel
#elif defined(__CUDACC__)
#define UMSH_TEST_KERNEL extern "C" __global__
#else
#define UMSH_TEST_KERNEL static inline
#endif

/* The port needs 64-bit atomics. A device without them can still share at kernel boundaries. */
#if !defined(__OPENCL_C_VERSION__) ||                                                                        \
    (defined(cl_khr_int64_base_atomics) && defined(cl_khr_int64_extended_atomics))
#include <umsh/device/port.h>

/* Returns how many requests it answered. Like a protocol's wait, each turn of the loop polls two words. */
UMSH_INLINE uint64_t umsh_answer_requests(UMSH_SHARED uint64_t *scratch, uint64_t polls) {
    /* The first reply asks for the first request, which a cache that took this load would hide. */
    uint64_t last = umsh_port_load(scratch + UMSH_TEST_REQUEST);
    umsh_port_store(scratch + UMSH_TEST_REPLY, ~last);

    uint64_t answered = 0;
    for (uint64_t left = polls; left != 0 && answered < UMSH_TEST_ROUNDS; --left) {
        const uint64_t request = umsh_port_load(scratch + UMSH_TEST_REQUEST);
        if (request != last) {
            scratch[UMSH_TEST_PAYLOAD] = request;
            umsh_release_writes();
            umsh_port_store(scratch + UMSH_TEST_REPLY, ~request);
            last = request;
            left = polls;
            ++answered;
        } else if (umsh_port_load(scratch + UMSH_TEST_STOP) != 0) {
            break;
        }
    }
    return answered;
}
#else
#define UMSH_SHARED global
#define umsh_answer_requests(scratch, polls) 0
#endif

UMSH_TEST_KERNEL void umsh_self_test(UMSH_SHARED uint64_t *scratch) {
    const uint64_t seed = scratch[UMSH_TEST_SEED];
    const uint64_t polls = scratch[UMSH_TEST_POLLS];
    if (scratch[UMSH_TEST_CHECKSUM] == ~(seed ^ polls))
        scratch[UMSH_TEST_ANSWERED] = umsh_answer_requests(scratch, polls);
    scratch[UMSH_TEST_ECHO] = ~seed;
}
