// SPDX-License-Identifier: Apache-2.0
// Work that goes on beside a measurement.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <vector>

namespace bench {

// Threads that each repeat `pass`, at least once, for as long as this lives.
class Background {
public:
    Background(unsigned threads, const std::function<void()> &pass) : Background() {
        while (threads_.size() < threads)
            threads_.push_back(std::async(std::launch::async, [this, pass] {
                do {
                    pass();
                    ++passes_;
                } while (!stop_);
            }));
    }
    ~Background() { stop_ = true; }

    uint64_t passes() const { return passes_; }

    // Ends the threads, and throws what any of them did.
    void finish() {
        stop_ = true;
        for (std::future<void> &thread : threads_)
            thread.get();
    }

private:
    Background() = default; // Delegated to, so that the destructor runs if a thread cannot start.

    std::atomic<bool> stop_{false};
    std::atomic<uint64_t> passes_{0};
    std::vector<std::future<void>> threads_;
};

} // namespace bench
