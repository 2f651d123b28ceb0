// SPDX-License-Identifier: Apache-2.0
#include "watcher.h"

#include <chrono>
#include <csignal>
#include <pthread.h>

#include "wait.h"

namespace umsh {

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

void Watcher::add(const void *owner, Job job) {
    const std::lock_guard lock(mutex_);
    if (!thread_.joinable())
        thread_ = std::thread(&Watcher::run, this);
    jobs_.insert_or_assign(owner, std::move(job));
    last_added_ns_ = now_ns();
    changed_.notify_one();
}

void Watcher::remove(const void *owner) noexcept {
    const std::lock_guard lock(mutex_);
    jobs_.erase(owner);
}

void Watcher::run() {
    // The application's signals are for its own threads.
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    pthread_setname_np(pthread_self(), "umsh-watcher");

    std::unique_lock lock(mutex_);
    while (!stopping_) {
        std::erase_if(jobs_, [](const auto &entry) { return !entry.second(); });
        const uint64_t waited = now_ns() - last_added_ns_;
        if (jobs_.empty()) {
            changed_.wait(lock);
        } else if (waited >= spin_ns_) {
            changed_.wait_for(lock, std::chrono::nanoseconds(nap_ns(waited)));
        } else {
            lock.unlock();
            std::this_thread::yield();
            lock.lock();
        }
    }
}

} // namespace umsh
