// SPDX-License-Identifier: Apache-2.0
// What stands in for a vendor's runtime: an in-order queue whose kernels are CPU threads.
#pragma once

#include <functional>
#include <future>
#include <mutex>
#include <utility>

#include "wait.h"

namespace threads {

// The end of a piece of work, and the nanoseconds that it took.
using Event = std::shared_future<uint64_t>;

// Destroying it waits for its work.
class Queue {
public:
    Event push(std::function<void()> work) {
        const std::lock_guard lock(mutex_);
        last_ = std::async(std::launch::async, [before = last_, work = std::move(work)]() mutable {
            if (before.valid())
                std::exchange(before, {}).wait();
            const uint64_t began_ns = umsh::now_ns();
            work();
            return umsh::now_ns() - began_ns;
        });
        return last_;
    }

    // Not valid before the first push.
    Event last() const {
        const std::lock_guard lock(mutex_);
        return last_;
    }

private:
    mutable std::mutex mutex_;
    Event last_;
};

} // namespace threads
