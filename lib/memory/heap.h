// SPDX-License-Identifier: Apache-2.0
// The books of a context's blocks: which spans are free, and which empty blocks are beyond the limit.
// It takes no lock and makes no driver call.
#pragma once

#include <array>

#include "free_spans.h"

namespace umsh {

class Heap {
public:
    explicit Heap(uint64_t limit) : limit_(limit) {}

    // The best fit, or null.
    Span *take(const Order &order);

    // Takes the first `size` bytes of the one block in `fresh`, which joins the heap unless this fails.
    Span *add(Blocks &fresh, uint64_t kind, size_t size);

    // Takes the one block in `failed`, to be released.
    void add_surplus(Blocks &failed) noexcept;

    // Drops one holder. The last one frees the span.
    void give_back(Span &span) noexcept;

    // Sets part of the limit aside for blocks that are held from elsewhere. At most half is ever lent.
    bool lend(size_t bytes) noexcept;
    void repay(size_t bytes) noexcept { lent_ -= bytes; }

    void end_reservations() noexcept;

    // Makes surplus of the empty blocks beyond `keep` bytes, the longest unused first.
    void shrink(uint64_t keep) noexcept;

    // Hands the next block of a surplus shelf to the caller, if there is one.
    Blocks remove(Shelf surplus) noexcept;

    uint64_t bytes_on(Shelf shelf) const { return bytes_[static_cast<size_t>(shelf)]; }
    uint64_t held_bytes() const { return held_; }

    // Rises with each block that becomes surplus.
    uint64_t evictions() const { return evictions_; }

private:
    static std::list<Span> remainder(const Span &span, size_t size);
    Span *hold(Span &span, std::list<Span> &rest) noexcept;
    void join(Blocks &list) noexcept;
    void shelve(Block &block, Shelf shelf) noexcept;
    void shelve_empty(Block &block) noexcept;
    void evict(Block &block) noexcept;
    Blocks &blocks_on(Shelf shelf) { return shelves_[static_cast<size_t>(shelf)]; }

    const uint64_t limit_;
    uint64_t lent_ = 0;
    uint64_t held_ = 0;
    uint64_t evictions_ = 0;
    std::array<Blocks, 4> shelves_;
    std::array<uint64_t, 4> bytes_{};
    FreeSpans free_; // surplus blocks stay in it until they are removed
};

} // namespace umsh
