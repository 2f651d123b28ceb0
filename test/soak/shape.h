/* SPDX-License-Identifier: Apache-2.0 */
/* What the soak's threads and kernels agree on. */
#ifndef TEST_SOAK_SHAPE_H
#define TEST_SOAK_SHAPE_H

/* A CPU device runs few kernels at once, so one may wait long for its turn. */
#define PATIENCE 60000000000UL

enum {
    CLIENTS = 3,        /* CPU threads on each channel and mutex */
    LONGEST_WORDS = 32, /* of a message */
    RECORD_WORDS = 40   /* that a mutex or token guards, over three lines */
};

#endif
