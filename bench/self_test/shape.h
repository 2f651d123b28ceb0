/* SPDX-License-Identifier: Apache-2.0 */
/* What the self-test's kernels and their host halves agree on. */
#ifndef SELF_TEST_SHAPE_H
#define SELF_TEST_SHAPE_H

/* How long either side waits for the other. */
#define PATIENCE (10 * UMSH_SECOND)

/* A payload spans several cache lines. */
#define PAYLOAD_WORDS 48

#define CONTENDERS 2

struct Guarded {
    uint64_t total;
    uint64_t by_contender[CONTENDERS];
};

#endif
