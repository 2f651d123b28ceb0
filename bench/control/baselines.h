// SPDX-License-Identifier: Apache-2.0
// What a CUDA programmer writes without libumsh. Defined only in builds with CUDA.
#pragma once

#include "contest.h"
#include "exchange.h"
#include "streams.h"

namespace bench {

namespace cuda_baseline {

// Makes the row's device the runtime's current one.
void select_device(const Row &row);

Timing resident_kernel(const Exchanges &exchanges);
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
