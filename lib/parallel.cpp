// SPDX-License-Identifier: Apache-2.0
#include "parallel.h"

#include <algorithm>
#include <atomic>
#include <cinttypes>
#include <csignal>
#include <pthread.h>
#include <sched.h>
#include <thread>
#include <vector>

#include "error.h"

namespace umsh {

unsigned usable_cpus() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return std::max(1U, std::thread::hardware_concurrency());
    return static_cast<unsigned>(CPU_COUNT(&allowed));
}

void begin_thread(const char *name) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    pthread_setname_np(pthread_self(), name);
}

void parallel_for(size_t count, unsigned threads, const std::function<void(size_t)> &body) {
    std::atomic<size_t> next{0};
    std::atomic<bool> failed{false};
    std::exception_ptr failure;
    const auto work = [&] {
        try {
            for (size_t index = next++; index < count && !failed; index = next++)
                body(index);
        } catch (...) {
            if (!failed.exchange(true))
                failure = std::current_exception();
        }
    };

    std::vector<std::thread> workers;
    try {
        while (workers.size() + 1 < std::min<size_t>(threads, count) && next < count)
            workers.emplace_back([&] {
                begin_thread("umsh-worker");
                work();
            });
    } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): fewer threads do the same work
    }
    work();
    for (std::thread &worker : workers)
        worker.join();
    if (failure)
        std::rethrow_exception(failure);
}

void Progress::advance(uint64_t bytes) {
    if (callback_ == nullptr)
        return;
    const std::lock_guard lock(mutex_);
    if (!cancelled_) {
        done_ = std::min(done_ + bytes, total_);
        cancelled_ = callback_(data_, done_, total_) != 0;
    }
    if (cancelled_)
        fail(UMSH_CANCELLED,
             "the progress callback cancelled the call after %" PRIu64 " of %" PRIu64 " bytes", done_,
             total_);
}

} // namespace umsh
