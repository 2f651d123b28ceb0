// SPDX-License-Identifier: Apache-2.0
#include "depot.h"

#include <chrono>

#include "wait.h"

namespace umsh {
namespace {

constexpr uint64_t short_free_bytes = huge_page;
constexpr uint64_t tidy_interval_ns = 10'000'000;

} // namespace

Depot::Lock::~Lock() {
    const Heap &heap = depot_.heap_;
    const bool surplus = heap.bytes_on(Shelf::surplus) + heap.bytes_on(Shelf::surplus_blocking) != 0;
    if (depot_.has_surplus_.load(std::memory_order_relaxed) != surplus)
        depot_.has_surplus_.store(surplus, std::memory_order_relaxed);
    if (std::exchange(depot_.seen_evictions_, heap.evictions()) != heap.evictions())
        depot_.next_tidy_ns_.store(0, std::memory_order_relaxed);
}

void Depot::shut_down() noexcept {
    finish_parked();
    {
        const Lock lock(*this);
        stopping_ = true;
    }
    changed_.notify_all();
    if (thread_.joinable())
        thread_.join();
}

void Depot::give_back(Span &span, Afterlife afterlife) noexcept {
    const Lock lock(*this);
    span.block->reusable &= afterlife.reusable;
    if (afterlife.unordered)
        span.next_parked = parked_.exchange(&span);
    else
        heap_.give_back(span);
}

// Under the lock. The new entry is empty.
Depot::Deferred &Depot::append(const void *queue) {
    start_thread();
    std::list<Deferred> entry(1);
    std::list<Deferred> &waiting = deferred_[queue];
    waiting.splice(waiting.end(), entry);
    last_deferred_ns_ = now_ns();
    changed_.notify_all();
    return waiting.back();
}

void Depot::defer(const void *queue, std::unique_ptr<Fence> fence, Span *span, const Object *object) {
    const Lock lock(*this);
    Deferred &entry = append(queue);
    entry = {std::move(fence), span, Ref<const Object>::adopt(object)};
    if (span != nullptr)
        ++span->holders;
}

// Gives the parked spans to `settle`, which returns whether it took them. Else they stay parked.
template <typename Settle>
void Depot::settle_parked(const Settle &settle) noexcept {
    Span *first = with_heap([&](const Heap &) { return parked_.exchange(nullptr); });
    try {
        if (first == nullptr || settle(first))
            return;
    } catch (...) { // NOLINT(bugprone-empty-catch): they stay parked
    }
    const Lock lock(*this);
    while (Span *span = first) {
        first = span->next_parked;
        span->next_parked = parked_.exchange(span);
    }
}

void Depot::fence_parked() noexcept {
    settle_parked([&](Span *first) {
        std::unique_ptr<Fence> fence = device_.fence_of_context();
        if (!fence)
            return false;
        const Lock lock(*this);
        Deferred &entry = append(this);
        entry.fence = std::move(fence);
        entry.parked = first;
        return true;
    });
}

void Depot::finish_parked() noexcept {
    settle_parked([&](Span *first) {
        device_.finish();
        const Lock lock(*this);
        unpark(first);
        return true;
    });
}

void Depot::unpark(Span *first) noexcept {
    while (first != nullptr)
        heap_.give_back(*std::exchange(first, first->next_parked));
}

// A lost device runs nothing more. Any other failure leaves the work's state unknown, so the memory stays.
bool Depot::over(Fence &fence) const noexcept {
    try {
        return fence.passed();
    } catch (const Error &error) {
        return error.status == UMSH_DEVICE_LOST || stopping_;
    } catch (...) {
        return stopping_;
    }
}

void Depot::collect() noexcept {
    const std::lock_guard collecting(collect_mutex_);
    std::list<Deferred> finished; // destroyed after the lock: an object's destructor comes back to the depot
    Lock lock(*this);
    for (auto queue = deferred_.begin(); queue != deferred_.end();) {
        std::list<Deferred> &waiting = queue->second;
        Deferred &first = waiting.front();
        lock.unlock();
        const bool passed = over(*first.fence);
        lock.lock();
        if (!passed) {
            ++queue;
            continue;
        }
        if (first.span != nullptr)
            heap_.give_back(*first.span);
        unpark(first.parked);
        finished.splice(finished.end(), waiting, waiting.begin());
        if (waiting.empty())
            queue = deferred_.erase(queue);
    }
}

void Depot::free_surplus(bool ask_device) noexcept {
    const uint64_t now = now_ns();
    if (!ask_device && now < next_tidy_ns_.load(std::memory_order_relaxed))
        return;
    next_tidy_ns_.store(now + tidy_interval_ns, std::memory_order_relaxed);

    const bool delegated = with_heap([&](const Heap &heap) {
        if (heap.bytes_on(Shelf::surplus) <= (device_.facts().slow_frees ? 0 : short_free_bytes))
            return false;
        try {
            start_thread();
        } catch (const std::exception &) {
            return false;
        }
        changed_.notify_all();
        return true;
    });
    while (!delegated && free_next(Shelf::surplus)) {
    }
    while (ask_device &&
           with_heap([](const Heap &heap) { return heap.bytes_on(Shelf::surplus_blocking) != 0; }) &&
           device_idle() && free_next(Shelf::surplus_blocking)) {
    }
}

bool Depot::free_next(Shelf surplus) noexcept {
    Lock lock(*this);
    Blocks removed = heap_.remove(surplus);
    if (removed.empty())
        return false;
    const size_t size = removed.front().size;
    being_freed_ += size;
    lock.unlock();
    removed.clear();
    lock.lock();
    being_freed_ -= size;
    changed_.notify_all();
    return true;
}

bool Depot::device_idle() noexcept try {
    const std::unique_lock lock(idle_mutex_, std::try_to_lock);
    if (!lock || (busy_until_ && !busy_until_->passed()))
        return false;
    busy_until_ = device_.fence_of_context();
    if (!busy_until_)
        return false;
    const uint64_t deadline = now_ns() + idle_fence_ns;
    while (!busy_until_->passed())
        if (now_ns() >= deadline)
            return false;
    return true;
} catch (const Error &error) {
    return error.status == UMSH_DEVICE_LOST;
} catch (...) {
    return false;
}

void Depot::trim(uint64_t keep) noexcept {
    finish_parked();
    with_heap([&](Heap &heap) { heap.shrink(keep); });
    while (free_next(Shelf::surplus) || free_next(Shelf::surplus_blocking)) {
    }
    Lock lock(*this);
    changed_.wait(lock, [&] { return being_freed_ == 0; });
}

Depot::Figures Depot::figures() {
    const Lock lock(*this);
    const uint64_t kept = heap_.bytes_on(Shelf::kept);
    const uint64_t surplus =
        heap_.bytes_on(Shelf::surplus) + heap_.bytes_on(Shelf::surplus_blocking) + being_freed_;
    uint64_t parked = 0;
    for (const Span *span = parked_; span != nullptr; span = span->next_parked)
        parked += span->size;
    const uint64_t gaps = heap_.bytes_on(Shelf::in_use) - heap_.held_bytes();
    return {heap_.held_bytes(), gaps + kept, surplus, kept + surplus + parked};
}

void Depot::start_thread() {
    if (!stopping_ && !thread_.joinable())
        thread_ = std::thread(&Depot::run, this);
}

void Depot::run() {
    begin_thread("umsh-release");
    for (;;) {
        collect();
        if (free_next(Shelf::surplus))
            continue;
        Lock lock(*this);
        if (!deferred_.empty())
            changed_.wait_for(lock, std::chrono::nanoseconds(nap_ns(now_ns() - last_deferred_ns_)));
        else if (stopping_)
            return;
        else if (heap_.bytes_on(Shelf::surplus) == 0)
            changed_.wait(lock);
    }
}

} // namespace umsh
