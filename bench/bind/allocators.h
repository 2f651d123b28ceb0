// SPDX-License-Identifier: Apache-2.0
// The vendors' own ways to get shared memory and give it back.
#pragma once

#include "harness/row.h"

namespace bench {

// Allocates and frees once.
using Cycle = std::function<void()>;

struct Allocator {
    std::string name;
    // Called on the thread that will run the cycle.
    std::function<Cycle()> prepare;
};

// Fresh, resident memory each time. The first is the baseline.
std::vector<Allocator> cold_allocators(const Row &row, size_t size);

// From the vendor's pool, where it has one. The first is the baseline.
std::vector<Allocator> warm_allocators(const Row &row, size_t size);

} // namespace bench
