// SPDX-License-Identifier: Apache-2.0
// The CPU cache work that a binding's plan needs: none at all where the GPU snoops. Ranges are not checked.
#pragma once

#include "arch/cache.h"
#include "memory/memory.h"

namespace umsh {

// After the CPU has written a range, and before the GPU is told.
inline void flush(const umsh_memory &memory, size_t offset, size_t length) {
    if (memory.choice->plan.upkeep == plan::Upkeep::lines)
        arch::clean(memory.host + offset, length);
    else if (memory.choice->plan.upkeep == plan::Upkeep::barriers)
        arch::drain_stores();
}

// After learning that the GPU has written a range, and before the CPU reads it.
inline void invalidate(const umsh_memory &memory, size_t offset, size_t length) {
    if (memory.choice->plan.upkeep == plan::Upkeep::lines)
        arch::invalidate(memory.host + offset, length);
    else if (memory.choice->plan.upkeep == plan::Upkeep::barriers)
        arch::order_loads();
}

} // namespace umsh
