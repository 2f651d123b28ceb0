// SPDX-License-Identifier: Apache-2.0
// What varies between simulated machines: how each side caches each binding.
#pragma once

#include <umsh/status.h>

namespace model {

// One side's write-back cache, as it treats one binding.
struct Cache {
    bool snooped = true;     // the other side sees into it, or it keeps nothing
    bool bypasses = true;    // a bypassing access gets past it
    bool flushes = true;     // umsh_port_flush() writes it back
    bool invalidates = true; // umsh_port_invalidate() drops its clean lines
    bool whole_lines = true; // a write-back carries the line's untouched bytes too
};

struct Caching {
    Cache cpu;
    Cache gpu;

    const Cache &of(umsh_side side) const { return side == UMSH_CPU ? cpu : gpu; }
};

struct Hardware {
    const char *name = "";
    Caching control; // of control objects, a channel's slots included
    Caching payload; // of every other binding
};

namespace hardware {

// The CPU's copies are memcpy, whatever they are asked.
inline constexpr Cache unsnooped_cpu{.snooped = false, .bypasses = false};
inline constexpr Cache unsnooped_gpu{.snooped = false};

inline constexpr Hardware non_coherent{
    "non-coherent", {unsnooped_cpu, unsnooped_gpu}, {unsnooped_cpu, unsnooped_gpu}};
inline constexpr Hardware one_way{"one-way", {{}, unsnooped_gpu}, {{}, unsnooped_gpu}};
inline constexpr Hardware two_way{"two-way"};

inline constexpr Hardware every_coherency[] = {non_coherent, one_way, two_way};

} // namespace hardware
} // namespace model
