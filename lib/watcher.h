// SPDX-License-Identifier: Apache-2.0
// A context's one background thread. It polls for what no caller is waiting on, and starts with its first
// job.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <unordered_map>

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
    void run();

    const uint64_t spin_ns_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::unordered_map<const void *, Job> jobs_;
    uint64_t last_added_ns_ = 0;
    bool stopping_ = false;
    std::thread thread_;
};

} // namespace umsh
