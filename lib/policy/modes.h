// SPDX-License-Identifier: Apache-2.0
// What the CPU does in each mode. It needs only a plan and arch/cache.h, so a cache model can run it too.
#pragma once

#include <cstring>

#include <umsh/plan_rules.h>

#include "arch/cache.h"

namespace umsh {

// Uncached memory has no lines to maintain, only buffers.
inline void flush_range(const plan::Plan &plan, const std::byte *begin, size_t length) {
    if (plan.upkeep == plan::Upkeep::barriers)
        arch::drain_stores();
    else
        arch::clean(begin, length);
}

inline void invalidate_range(const plan::Plan &plan, const std::byte *begin, size_t length) {
    if (plan.upkeep == plan::Upkeep::barriers)
        arch::order_loads();
    else
        arch::invalidate(begin, length);
}

inline void flush_if_needed(const plan::Plan &plan, const std::byte *begin, size_t length) {
    if (plan.upkeep != plan::Upkeep::none)
        flush_range(plan, begin, length);
}

inline void invalidate_if_needed(const plan::Plan &plan, const std::byte *begin, size_t length) {
    if (plan.upkeep != plan::Upkeep::none)
        invalidate_range(plan, begin, length);
}

struct PlainCopy {
    void operator()(std::byte *to, const std::byte *from, size_t length) const {
        std::memcpy(to, from, length);
    }
};

// A read of a binding. The mode is not the default.
template <typename Plain = PlainCopy>
void copy(const plan::Plan &plan, umsh_read_mode mode, std::byte *to, const std::byte *from, size_t length,
          Plain plain = {}) {
    if (mode == UMSH_READ_BYPASS)
        return arch::stream_load(to, from, length);
    if (mode == UMSH_READ_AFTER_INVALIDATE)
        invalidate_range(plan, from, length);
    plain(to, from, length);
}

// A write to a binding. The mode is not the default.
template <typename Plain = PlainCopy>
void copy(const plan::Plan &plan, umsh_write_mode mode, std::byte *to, const std::byte *from, size_t length,
          Plain plain = {}) {
    if (mode == UMSH_WRITE_BYPASS)
        return arch::stream_store(to, from, length);
    plain(to, from, length);
    if (mode == UMSH_WRITE_THEN_FLUSH)
        flush_range(plan, to, length);
}

} // namespace umsh
