/* SPDX-License-Identifier: Apache-2.0 */
/* How the examples give up. The `serve` programs do without it, so that each can be copied alone. */
#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>

#include <umsh/umsh.h>

#define PATIENCE (30 * UMSH_SECOND)

static inline void require(int holds, const char *otherwise) {
    if (!holds) {
        fprintf(stderr, "%s\n", otherwise);
        exit(EXIT_FAILURE);
    }
}

static inline void check(umsh_status status) {
    require(status == UMSH_OK, umsh_error_message());
}

#ifdef __CUDACC__
static inline void check_cuda(cudaError_t result) {
    require(result == cudaSuccess, cudaGetErrorString(result));
}
#endif

#endif
