/* SPDX-License-Identifier: Apache-2.0 */
#include "launch/kernel.h"

#include "../../doc/examples/frame_pipeline/yuyv.h"

KERNEL void convert(const UMSH_SHARED uint32_t *frame, UMSH_SHARED uint64_t *result) {
    const uint32_t word = frame[global_index()];
    result[global_index()] = RGBA(word, 0) | (uint64_t)RGBA(word, 1) << 32;
}
