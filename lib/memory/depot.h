// SPDX-License-Identifier: Apache-2.0
// The part of a context's pool that all threads share. It decides when, and on which thread, memory is freed:
// - what waits for a fence is given back by whoever first sees it pass, at the latest the release thread;
// - a free that cannot wait for a kernel runs on the release thread, unless it is short;
// - a free that may wait for kernels runs only on a caller's thread: in trim(), or in a tidy_now() that
//   finds the device idle. Never in an unbind: asking breaks graph captures, and the answer may be stale.
#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <thread>

#include "heap.h"
#include "object.h"

namespace umsh {

// Even an idle device takes a moment to pass a new fence.
constexpr uint64_t idle_fence_ns = 200'000;

// What may become of a span once its binding is gone.
struct Afterlife {
    bool reusable = true;
    bool fenced = false; // the depot holds it for a fence too
    bool unordered =
        false; // any work that is now in the context may use it; giving it back makes no driver call
};

class Depot {
public:
    struct Figures {
        uint64_t held = 0;
        uint64_t free = 0;
        uint64_t surplus = 0;
        uint64_t releasable = 0; // by trim()
    };

    Depot(Device &device, uint64_t limit) : device_(device), heap_(limit) {}

    // Waits for every fence, and ends the release thread. The blocks are freed with the depot.
    void shut_down() noexcept;

    // Runs `change(heap)` under the lock.
    template <typename Change>
    auto with_heap(Change &&change) {
        const Lock lock(*this);
        return change(heap_);
    }

    void give_back(Span &span, Afterlife afterlife) noexcept;

    // Holds `span`, which may be null, until `fence` passes, and takes `object` over unless this fails.
    // The fences of one `queue` pass in order.
    void defer(const void *queue, std::unique_ptr<Fence> fence, Span *span, const Object *object);

    // Lets go of what waited for fences that have passed.
    void collect() noexcept;

    bool has_surplus() const { return has_surplus_.load(std::memory_order_relaxed); }

    // Frees the surplus blocks whose release cannot wait for a kernel.
    void tidy() noexcept {
        if (has_surplus())
            free_surplus(false);
    }

    // For callers that go to the driver anyway: frees the others too if the device is idle, and fences the
    // unordered spans.
    void tidy_now() noexcept {
        if (parked_.load(std::memory_order_relaxed) != nullptr)
            fence_parked();
        if (has_surplus())
            free_surplus(true);
    }

    // Frees the empty blocks beyond `keep` bytes. It may wait for running kernels.
    void trim(uint64_t keep) noexcept;

    Figures figures();

private:
    // What is let go of once a fence has passed.
    struct Deferred {
        std::unique_ptr<Fence> fence;
        Span *span = nullptr;
        Ref<const Object> object; // keeps no context alive
        Span *parked = nullptr;
    };

    // Publishes the heap's state as it unlocks.
    class Lock : public std::unique_lock<std::mutex> {
    public:
        explicit Lock(Depot &depot) : unique_lock(depot.mutex_), depot_(depot) {}
        ~Lock();

    private:
        Depot &depot_;
    };

    Deferred &append(const void *queue);
    template <typename Settle>
    void settle_parked(const Settle &settle) noexcept;
    void unpark(Span *first) noexcept;
    void fence_parked() noexcept;
    void finish_parked() noexcept;
    void free_surplus(bool ask_device) noexcept;
    bool free_next(Shelf surplus) noexcept;
    bool device_idle() noexcept;
    bool over(Fence &fence) const noexcept;
    void start_thread();
    void run();

    Device &device_;

    // Read by every unbind, so apart from what is written often.
    alignas(UMSH_LINE) std::atomic<bool> has_surplus_{false};
    std::atomic<uint64_t> next_tidy_ns_{0};
    std::atomic<bool> stopping_{false};
    std::atomic<Span *> parked_{nullptr}; // unordered spans that have no fence yet; changed under the lock

    alignas(UMSH_LINE) std::mutex mutex_;
    std::condition_variable changed_;
    Heap heap_;
    uint64_t seen_evictions_ = 0;
    uint64_t being_freed_ = 0;
    std::map<const void *, std::list<Deferred>> deferred_;
    uint64_t last_deferred_ns_ = 0;
    std::thread thread_;

    std::mutex collect_mutex_; // its holder alone removes from deferred_

    std::mutex idle_mutex_;
    std::unique_ptr<Fence> busy_until_;
};

} // namespace umsh
