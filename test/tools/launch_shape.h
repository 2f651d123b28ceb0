/* SPDX-License-Identifier: Apache-2.0 */
/* What launch_kernels.h and its test agree on. */
#ifndef LAUNCH_SHAPE_H
#define LAUNCH_SHAPE_H

#define GROUP_THREADS 32

struct Line {
    uint32_t slope;
    uint32_t offset;
};

#endif
