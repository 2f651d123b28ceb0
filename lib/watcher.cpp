// SPDX-License-Identifier: Apache-2.0
#include "watcher.h"

#include <algorithm>
#include <chrono>

#include "parallel.h"
#include "wait.h"

namespace umsh {
namespace {

constexpr unsigned jobs_between_callers = 64;

// With many jobs, it sleeps this many times as long as it works.
constexpr uint64_t rest_per_work = 16;
constexpr uint64_t longest_rest_ns = 20'000'000;

} // namespace

Watcher::~Watcher() {
    if (!thread_.joinable())
        return;
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    changed_.notify_one();
    thread_.join();
}

std::unique_lock<std::mutex> Watcher::lock_for_caller() {
    ++callers_arrived_;
    std::unique_lock lock(mutex_);
    ++callers_served_;
    return lock;
}

void Watcher::add(const void *owner, Job job) {
    const auto lock = lock_for_caller();
    changed_.notify_one();
    if (!thread_.joinable())
        thread_ = std::thread(&Watcher::run, this);
    jobs_.insert_or_assign(owner, std::move(job));
    last_added_ns_ = now_ns();
}

void Watcher::remove(const void *owner) noexcept {
    const auto lock = lock_for_caller();
    if (sweeping_)
        changed_.notify_one();
    jobs_.erase(owner);
}

// It stops for those who wait for the lock, so that their calls do not grow with the number of jobs.
void Watcher::sweep(std::unique_lock<std::mutex> &lock) {
    sweeping_ = true;
    unsigned done = 0;
    for (auto job = jobs_.begin(); job != jobs_.end();) {
        const void *owner = job->first;
        job = job->second() ? std::next(job) : jobs_.erase(job);
        if (++done % jobs_between_callers == 0) {
            changed_.wait(lock,
                          [this, arrived = callers_arrived_.load()] { return callers_served_ >= arrived; });
            job = jobs_.upper_bound(owner);
        }
    }
    sweeping_ = false;
}

void Watcher::run() {
    begin_thread("umsh-watcher");
    std::unique_lock lock(mutex_);
    while (!stopping_) {
        const uint64_t began = now_ns();
        sweep(lock);
        const uint64_t ended = now_ns();
        const uint64_t waited = ended - last_added_ns_;
        if (jobs_.empty()) {
            changed_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
        } else if (waited >= spin_ns_) {
            const uint64_t rest =
                jobs_.size() < jobs_between_callers ? 0 : std::min(ended - began, waited) * rest_per_work;
            changed_.wait_for(
                lock, std::chrono::nanoseconds(std::max(nap_ns(waited), std::min(rest, longest_rest_ns))));
        } else {
            lock.unlock();
            std::this_thread::yield();
            lock.lock();
        }
    }
}

} // namespace umsh
