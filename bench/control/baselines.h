// SPDX-License-Identifier: Apache-2.0
// What a programmer writes without libumsh.
#pragma once

#include "contest.h"
#include "exchange.h"
#include "streams.h"

namespace bench {

// On OpenCL's fine-grained SVM and its atomics.
namespace svm_baseline {

// Whether the device promises those.
bool available(const Row &row);

NamedTiming resident_kernel(const Row &row, const Exchanges &exchanges);
NamedTiming flag_round_trip(const Row &row, const Exchanges &exchanges);
NamedTiming claiming_queue(const Row &row, const Flood &flood);
NamedTiming batched_ring(const Row &row, const Feed &feed);
ContestResult peterson(const Row &row, const Contest &contest);

} // namespace svm_baseline

// On libcu++. Defined only in builds with CUDA.
namespace cuda_baseline {

// Makes the row's device the runtime's current one.
void select_device(const Row &row);

NamedTiming resident_kernel(const Exchanges &exchanges);
// For whole words, up to 4 KiB. Not a protocol, but the least time in which one poller can answer.
Timing bare_echo(const Exchanges &exchanges);
Timing graph_launch(const Exchanges &exchanges);
Timing copy_launch_copy(const Exchanges &exchanges);

enum class Flag { spin, wait_notify, unordered };
Timing flag_round_trip(const Exchanges &exchanges, Flag flag);

Timing claiming_queue(const Flood &flood, bool fenced);
Timing batched_ring(const Feed &feed);
Timing pinned_copy_to_host(size_t bytes, size_t samples);

ContestResult peterson(const Contest &contest);

} // namespace cuda_baseline
} // namespace bench
