// SPDX-License-Identifier: Apache-2.0
// The sets and waits that queues have pending on one signal. The CPU acts for the queues, so that this works
// on devices that cannot share live, and a wait can have a deadline and be cancelled.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "control.h"

namespace umsh {

class QueuedSignals {
public:
    explicit QueuedSignals(const Control &signal) : signal_(signal) {}
    QueuedSignals(const QueuedSignals &) = delete;
    QueuedSignals &operator=(const QueuedSignals &) = delete;
    ~QueuedSignals();

    void add_set(uint64_t value, umsh_queue queue);
    void add_wait(uint64_t value, umsh_queue queue, uint64_t timeout_ns);

    // Does what has become due. Callers run it too, so that they need not wait for the watcher's nap.
    void advance() noexcept {
        if (pending_.load(std::memory_order_acquire))
            advance_pending();
    }

    // Whether the work before a set failed, so that the set will never come.
    bool broken() const { return broken_.load(std::memory_order_relaxed); }

    // Lets every waiting queue go ahead.
    void give_up_waits() noexcept;

    // Why a wait was given up since the last call.
    umsh_status take_status();

private:
    struct Set {
        std::unique_ptr<Fence> fence;
        uint64_t value;
    };
    struct Hold {
        std::unique_ptr<Gate> gate;
        uint64_t deadline_ns;
    };
    struct Earlier {
        bool operator()(uint64_t a, uint64_t b) const { return static_cast<int64_t>(a - b) < 0; }
    };

    template <typename Add>
    void enqueue(Add &&add);
    bool advance_pending() noexcept;
    void apply_sets();
    void open_holds();

    const Control &signal_;
    std::mutex mutex_;
    std::map<umsh_queue, std::deque<Set>> sets_; // a queue's fences pass in order
    std::multimap<uint64_t, Hold, Earlier> holds_;
    uint64_t next_deadline_ns_ = UMSH_FOREVER;
    umsh_status given_up_ = UMSH_OK;
    std::atomic<uint32_t> adding_{0};
    std::atomic<bool> pending_{false};
    std::atomic<bool> broken_{false};
};

} // namespace umsh
