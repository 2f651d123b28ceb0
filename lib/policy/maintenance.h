// SPDX-License-Identifier: Apache-2.0
// The CPU cache work that a binding's plan needs: none at all where the GPU snoops. Ranges are not checked.
#pragma once

#include "memory/memory.h"
#include "policy/modes.h"

namespace umsh {

// After the CPU has written a range, and before the GPU is told.
inline void flush(const umsh_memory &memory, size_t offset, size_t length) {
    flush_if_needed(memory.choice->plan, memory.host + offset, length);
}

// After learning that the GPU has written a range, and before the CPU reads it.
inline void invalidate(const umsh_memory &memory, size_t offset, size_t length) {
    invalidate_if_needed(memory.choice->plan, memory.host + offset, length);
}

} // namespace umsh
