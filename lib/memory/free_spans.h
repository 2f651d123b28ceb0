// SPDX-License-Identifier: Apache-2.0
// The free spans, in a list for each kind and size. A tree of all of them would outgrow the CPU's caches.
#pragma once

#include "block.h"

namespace umsh {

class FreeSpans {
public:
    // Gives a new span its entry. Nothing else here allocates.
    static void prepare(Span &span);

    // A smallest span of `kind` that has `size` bytes, or null.
    Span *best_fit(uint64_t kind, size_t size) const;

    void insert(Span &span) noexcept;

    // Does nothing if the span is not listed.
    void erase(Span &span) noexcept;

private:
    SpansBySize firsts_; // each has lent its entry to this map
};

} // namespace umsh
