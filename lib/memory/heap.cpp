// SPDX-License-Identifier: Apache-2.0
#include "heap.h"

namespace umsh {
namespace {

bool empty(const Block &block) {
    return block.spans.size() == 1 && block.spans.front().holders == 0;
}

// A span with its entry, in a list of its own, from which it can be spliced without failing.
std::list<Span> make_span(Block &block, uint64_t kind, size_t offset, size_t size) {
    std::list<Span> made;
    Span &span = made.emplace_back(Span{&block, kind, offset, size});
    span.position = made.begin();
    FreeSpans::prepare(span);
    return made;
}

} // namespace

Span *Heap::take(const Order &order) {
    Span *span = free_.best_fit(order.kind, order.span_size);
    if (span == nullptr || (!order.shared && span->size / 2 > order.span_size))
        return nullptr;
    std::list<Span> rest = remainder(*span, order.span_size);
    free_.erase(*span);
    return hold(*span, rest);
}

Span *Heap::add(Blocks &fresh, uint64_t kind, size_t size) {
    Block &block = fresh.front();
    block.spans = make_span(block, kind, 0, block.size);
    std::list<Span> rest = remainder(block.spans.front(), size);
    join(fresh);
    return hold(block.spans.front(), rest);
}

void Heap::add_surplus(Blocks &failed) noexcept {
    Block &block = failed.front();
    block.reusable = false;
    join(failed);
    evict(block);
}

std::list<Span> Heap::remainder(const Span &span, size_t size) {
    if (!span.block->shared || span.size == size)
        return {};
    return make_span(*span.block, span.kind, span.offset + size, span.size - size);
}

Span *Heap::hold(Span &span, std::list<Span> &rest) noexcept {
    if (!rest.empty()) {
        span.size -= rest.front().size;
        free_.insert(rest.front());
        span.block->spans.splice(std::next(span.position), rest);
    }
    span.holders = 1;
    held_ += span.size;
    shelve(*span.block, Shelf::in_use);
    return &span;
}

void Heap::give_back(Span &span) noexcept {
    if (--span.holders != 0)
        return;
    held_ -= span.size;
    span.zeroed = false;
    Block &block = *span.block;
    const auto absorb = [&](std::list<Span>::iterator neighbour) {
        if (neighbour->holders != 0)
            return;
        free_.erase(*neighbour);
        span.offset = std::min(span.offset, neighbour->offset);
        span.size += neighbour->size;
        block.spans.erase(neighbour);
    };
    if (span.position != block.spans.begin())
        absorb(std::prev(span.position));
    if (std::next(span.position) != block.spans.end())
        absorb(std::next(span.position));
    if (block.reusable)
        free_.insert(span);
    if (empty(block))
        shelve_empty(block);
}

bool Heap::lend(size_t bytes) noexcept {
    if (lent_ + bytes > limit_ / 2)
        return false;
    lent_ += bytes;
    shrink(limit_ - lent_);
    return true;
}

void Heap::end_reservations() noexcept {
    Blocks &blocks = blocks_on(Shelf::in_use);
    for (auto next = blocks.begin(); next != blocks.end();) {
        Block &block = *next++;
        block.reserved = false;
        if (empty(block))
            shelve_empty(block);
    }
}

void Heap::shrink(uint64_t keep) noexcept {
    while (bytes_on(Shelf::kept) > keep)
        evict(blocks_on(Shelf::kept).front());
}

Blocks Heap::remove(Shelf surplus) noexcept {
    Blocks removed;
    if (blocks_on(surplus).empty())
        return removed;
    Block &block = blocks_on(surplus).front();
    if (!block.spans.empty())
        free_.erase(block.spans.front());
    bytes_[static_cast<size_t>(surplus)] -= block.size;
    removed.splice(removed.end(), blocks_on(surplus), block.position);
    return removed;
}

void Heap::join(Blocks &list) noexcept {
    list.front().position = list.begin();
    bytes_[static_cast<size_t>(Shelf::in_use)] += list.front().size;
    blocks_on(Shelf::in_use).splice(blocks_on(Shelf::in_use).end(), list);
}

void Heap::shelve(Block &block, Shelf shelf) noexcept {
    if (block.shelf == shelf)
        return;
    bytes_[static_cast<size_t>(block.shelf)] -= block.size;
    bytes_[static_cast<size_t>(shelf)] += block.size;
    blocks_on(shelf).splice(blocks_on(shelf).end(), blocks_on(block.shelf), block.position);
    block.shelf = shelf;
}

void Heap::shelve_empty(Block &block) noexcept {
    if (block.reusable && block.reserved)
        return;
    // One that can never stay must not push the others out first.
    if (!block.reusable || block.size > limit_ - lent_)
        return evict(block);
    shelve(block, Shelf::kept);
    shrink(limit_ - lent_);
}

void Heap::evict(Block &block) noexcept {
    shelve(block, block.release_blocks ? Shelf::surplus_blocking : Shelf::surplus);
    ++evictions_;
}

} // namespace umsh
