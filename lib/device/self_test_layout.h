/* SPDX-License-Identifier: Apache-2.0 */
/* The scratch memory of the self-test, as word indexes. Valid C++, CUDA and OpenCL C. */
#ifndef UMSH_SELF_TEST_LAYOUT_H
#define UMSH_SELF_TEST_LAYOUT_H

#include <umsh/device/layout.h>

#define UMSH_TEST_LINE(line) ((line) * (UMSH_LINE / 8))

enum umsh_test_word {
    /* The CPU writes these before the launch. */
    UMSH_TEST_SEED = UMSH_TEST_LINE(0),
    UMSH_TEST_POLLS,    /* the budget for each request */
    UMSH_TEST_CHECKSUM, /* the complement of seed ^ polls, so that garbage is not taken for a budget */

    /* These cross while the kernel runs. */
    UMSH_TEST_REQUEST = UMSH_TEST_LINE(1),
    UMSH_TEST_STOP = UMSH_TEST_LINE(2),
    UMSH_TEST_REPLY = UMSH_TEST_LINE(3),  /* the complement of the last request */
    UMSH_TEST_CANARY = UMSH_TEST_LINE(4), /* the CPU's alone; only a copy from elsewhere can change it */

    UMSH_TEST_PAYLOAD =
        UMSH_TEST_LINE(5), /* the last request, by an ordinary store that the reply releases */

    /* The kernel writes these as it ends. */
    UMSH_TEST_ECHO = UMSH_TEST_LINE(6), /* the complement of the seed */
    UMSH_TEST_ANSWERED
};

#define UMSH_TEST_ROUNDS 8u

#endif
