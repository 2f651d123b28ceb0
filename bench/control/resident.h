// SPDX-License-Identifier: Apache-2.0
// What the rows with a resident kernel share.
#pragma once

#include "baselines.h"

extern const launch::Kernels control_kernels;

namespace bench {

// A CPU device runs a group's threads in turn, so more than one only costs time.
inline uint32_t team_size(const Row &row, uint32_t on_gpu) {
    return row.on_cuda() ? on_gpu : 1;
}

// Runs statements that use cuda_baseline, where the row runs on CUDA.
#ifdef HAVE_CUDA
#define ON_CUDA(row, ...)                                                                                    \
    if ((row).on_cuda()) {                                                                                   \
        cuda_baseline::select_device(row);                                                                   \
        __VA_ARGS__                                                                                          \
    }
#else
#define ON_CUDA(row, ...)
#endif

enum class Calls { relaxed, ordered };

Timing over_channels(const Row &row, const Exchanges &exchanges, Calls calls, bool single_sender);

// What OpenCL offers with no resident kernel.
NamedTiming launch_and_finish(const Row &row, Exchanges exchanges);

} // namespace bench
