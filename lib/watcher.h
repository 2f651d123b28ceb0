// SPDX-License-Identifier: Apache-2.0
// A context's one background thread. It polls for what no caller is waiting on, and starts with its first
// job.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

namespace umsh {

class Watcher {
public:
    // Returns whether it wants to be polled again. It must not throw, block, or drop a context's last
    // reference.
    using Job = std::function<bool()>;

    explicit Watcher(uint64_t spin_ns) : spin_ns_(spin_ns) {}
    ~Watcher();

    // Sets the one job of `owner`. The caller must hold no lock that a job takes.
    void add(const void *owner, Job job);

    // On return the job of `owner` is not running and will not run again.
    void remove(const void *owner) noexcept;

private:
    std::unique_lock<std::mutex> lock_for_caller();
    void sweep(std::unique_lock<std::mutex> &lock);
    void run();

    const uint64_t spin_ns_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::map<const void *, Job> jobs_;
    std::atomic<uint64_t> callers_arrived_{0};
    uint64_t callers_served_ = 0;
    uint64_t last_added_ns_ = 0;
    bool sweeping_ = false;
    bool stopping_ = false;
    std::thread thread_;
};

} // namespace umsh
