// SPDX-License-Identifier: Apache-2.0
#include "pool.h"

#include <algorithm>
#include <vector>

#include "wait.h"

namespace umsh {
namespace {

constexpr size_t largest_cached_block = 4 * huge_page;

Span *remove_cached(Shard &shard, size_t index) {
    Span *span = shard.cache[index];
    for (--shard.cached; index < shard.cached; ++index)
        shard.cache[index] = shard.cache[index + 1];
    shard.pinned_bytes -= span->block->size;
    return span;
}

} // namespace

Shard &Pool::own_shard() {
    static std::atomic<unsigned> threads{0};
    thread_local const unsigned thread = threads++;
    return shards_[thread % shards_.size()];
}

Lease Pool::take(const Order &order, Progress &progress) {
    Shard &shard = own_shard();
    std::unique_lock lock(shard.mutex);
    Span *span = nullptr;
    for (size_t index = shard.cached; index-- > 0 && span == nullptr;)
        if (shard.cache[index]->kind == order.kind && shard.cache[index]->size == order.span_size)
            span = remove_cached(shard, index);
    if (span == nullptr) {
        lock.unlock();
        span = take_slowly(order, progress);
        lock.lock();
    }
    enter(shard, *span);
    return {span, &shard};
}

Span *Pool::take_slowly(const Order &order, Progress &progress) {
    const auto take_free = [&](Heap &heap) { return heap.take(order); };
    if (Span *span = depot.with_heap(take_free))
        return span;
    gather();
    if (Span *span = depot.with_heap(take_free))
        return span;
    depot.collect();
    if (Span *span = depot.with_heap(take_free))
        return span;

    depot.tidy_now();
    const auto create = [&](Block &block) { create_block(block, device_, order, progress); };
    return with_room(order.block_size, [&] { return add_block(order.kind, order.span_size, create); });
}

Lease Pool::take_pages(const RouteChoice &choice, std::unique_ptr<Pages> pages) {
    depot.tidy_now();
    Span *span = add_block(Span::foreign, pages->size, [&](Block &block) {
        block.reusable = false;
        block.pages = std::move(pages);
        map_pages(block, device_, choice);
    });
    Shard &shard = own_shard();
    const std::lock_guard lock(shard.mutex);
    enter(shard, *span);
    return {span, &shard};
}

template <typename Fill>
Span *Pool::add_block(uint64_t kind, size_t size, const Fill &fill) {
    Blocks fresh(1);
    try {
        fill(fresh.front());
        fresh.front().ready_ns = now_ns();
        Span *span = depot.with_heap([&](Heap &heap) { return heap.add(fresh, kind, size); });
        span->zeroed = span->block->pages && span->block->pages->zeroed;
        return span;
    } catch (...) {
        // Even a roll-back must not wait for a kernel.
        if (fresh.front().mapping && (fresh.front().release_blocks || device_.facts().slow_frees)) {
            depot.with_heap([&](Heap &heap) { heap.add_surplus(fresh); });
            depot.tidy();
        }
        throw;
    }
}

// Frees the pool, which may wait for kernels, but only if that could let `bytes` be bound.
bool Pool::make_room(uint64_t bytes) {
    const uint64_t releasable = depot.figures().releasable;
    const uint64_t needed = cost_of_pinning(bytes);
    if (releasable == 0 || needed - std::min(needed, releasable) > read_budget().bytes)
        return false;
    depot.trim(0);
    return true;
}

void Pool::give_back(const Lease &lease, Afterlife afterlife) noexcept {
    Span &span = *lease.span;
    if (lease.shard == nullptr)
        return depot.give_back(span, afterlife);

    const size_t bytes = span.size;
    const bool plain = afterlife.reusable && !afterlife.fenced && !afterlife.unordered;
    Shard &shard = *lease.shard;
    std::unique_lock lock(shard.mutex);
    if (!plain || !cache(shard, span))
        depot.give_back(span, afterlife);
    if (depot.has_surplus() && !afterlife.unordered) {
        lock.unlock();
        depot.tidy();
        lock.lock();
    }
    leave(std::move(lock), shard, bytes);
}

bool Pool::cache(Shard &shard, Span &span) noexcept {
    const size_t pinned = span.block->size;
    if (pinned > largest_cached_block)
        return false;
    if (shard.cached == shard.cache.size() || shard.pinned_bytes + pinned > shard.borrowed_bytes) {
        const bool room = depot.with_heap([&](Heap &heap) {
            if (shard.cached == shard.cache.size())
                heap.give_back(*remove_cached(shard, 0));
            if (shard.pinned_bytes + pinned > shard.borrowed_bytes && heap.lend(pinned))
                shard.borrowed_bytes += pinned;
            // With nothing more to borrow, older spans make way.
            while (pinned <= shard.borrowed_bytes && shard.pinned_bytes + pinned > shard.borrowed_bytes)
                heap.give_back(*remove_cached(shard, 0));
            return pinned <= shard.borrowed_bytes;
        });
        if (!room)
            return false;
    }
    shard.cache[shard.cached++] = &span;
    shard.pinned_bytes += pinned;
    return true;
}

// Returns every cached span to the heap.
void Pool::gather() noexcept {
    for (Shard &shard : shards_) {
        const std::lock_guard lock(shard.mutex);
        if (shard.borrowed_bytes == 0)
            continue;
        depot.with_heap([&](Heap &heap) {
            heap.repay(std::exchange(shard.borrowed_bytes, 0));
            while (shard.cached != 0)
                heap.give_back(*remove_cached(shard, 0));
        });
    }
}

void Pool::enter(Shard &shard, const Span &span) {
    if (!std::exchange(shard.holds_context, true))
        context_.retain();
    ++shard.bindings;
    shard.bound_bytes += span.size;
}

void Pool::leave(std::unique_lock<std::mutex> lock, Shard &shard, size_t bytes) noexcept {
    shard.bound_bytes -= bytes;
    if (--shard.bindings != 0 || !closed_.load(std::memory_order_relaxed))
        return;
    shard.holds_context = false;
    lock.unlock();
    context_.release();
}

void Pool::disown(Lease &lease) noexcept {
    Shard &shard = *std::exchange(lease.shard, nullptr);
    leave(std::unique_lock(shard.mutex), shard, lease.span->size);
}

void Pool::close() noexcept {
    closed_ = true;
    for (Shard &shard : shards_) {
        const std::lock_guard lock(shard.mutex);
        if (shard.bindings == 0 && std::exchange(shard.holds_context, false))
            context_.release(); // never the last: the caller has one
    }
}

void Pool::reserve(const Order &order, size_t count, Progress &progress) {
    // Refuse the whole before pinning a part.
    const size_t each_block = order.block_size / order.span_size;
    const uint64_t bytes = (count + each_block - 1) / each_block * order.block_size;
    gather();
    const Depot::Figures figures = depot.figures();
    claim_for(order, bytes - std::min(bytes, figures.free + figures.surplus));

    std::vector<Span *> spans;
    spans.reserve(count);
    const auto give_all_back = [&](bool reserved) {
        depot.with_heap([&](Heap &heap) {
            for (Span *span : spans) {
                span->block->reserved |= reserved;
                heap.give_back(*span);
            }
        });
        depot.tidy();
    };
    try {
        while (spans.size() < count)
            spans.push_back(take_slowly(order, progress));
    } catch (...) {
        give_all_back(false);
        throw;
    }
    give_all_back(true);
}

void Pool::trim(uint64_t keep) {
    depot.collect();
    gather();
    depot.with_heap([](Heap &heap) { heap.end_reservations(); });
    depot.trim(keep);
}

umsh_usage_report Pool::usage() {
    depot.collect();
    depot.tidy_now();
    umsh_usage_report report{sizeof report, read_budget().bytes};
    uint64_t cached = 0;
    std::array<std::unique_lock<std::mutex>, std::tuple_size_v<decltype(shards_)>> locks;
    for (size_t index = 0; index < shards_.size(); ++index) {
        Shard &shard = shards_[index];
        locks[index] = std::unique_lock(shard.mutex);
        report.bindings += shard.bindings;
        report.bound += shard.bound_bytes;
        for (size_t entry = 0; entry < shard.cached; ++entry)
            cached += shard.cache[entry]->size;
    }
    const Depot::Figures figures = depot.figures();
    const uint64_t fenced = figures.held - std::min(figures.held, report.bound + cached);
    report.pooled = figures.free + cached;
    report.awaiting_release = figures.surplus + fenced;
    return report;
}

} // namespace umsh
