// SPDX-License-Identifier: Apache-2.0
// What this process holds of the machine.
#pragma once

#include <cstdint>
#include <string>

namespace bench {

// After malloc has given back what it can, since a CPU runtime's memory is the heap.
uint64_t resident_bytes();

uint64_t open_descriptors();
uint64_t live_threads();

// For mkdtemp() or mkstemp(): a name in TMPDIR, else in /var/tmp, which unlike /tmp is seldom in memory.
std::string scratch_template();

} // namespace bench
