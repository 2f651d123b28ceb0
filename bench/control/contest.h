// SPDX-License-Identifier: Apache-2.0
// CPU threads that compete for a lock for as long as a kernel does, the same way whatever the lock.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <future>
#include <vector>

#include "harness/row.h"
#include "work.h"

namespace bench {

struct ContestResult {
    Timing gpu_section; // the contest's length over the GPU's sections
    double cpu_share = 0;
    double cpu_worst_wait_us = 0;
    double gpu_worst_wait_us = 0;
};

struct Contest {
    uint32_t cpu_threads;
    uint32_t warps; // one thread of each competes
    uint32_t each;  // sections of a GPU thread
    size_t samples;

    // `run_kernel` launches the GPU's part and waits for it.
    template <typename Lock, typename Unlock, typename RunKernel>
    ContestResult time(uint64_t *words, Lock lock, Unlock unlock, RunKernel run_kernel) const {
        struct Tally {
            uint64_t sections = 0;
            double worst_wait = 0;
        };
        struct Stop {
            std::atomic<bool> &flag;
            ~Stop() { flag = true; }
        };
        words[LOCK_COUNTER] = 0;
        std::atomic<bool> stop{false};
        std::vector<std::future<Tally>> threads;
        ContestResult result;
        {
            const Stop stop_at_end{stop};
            for (uint32_t i = 0; i < cpu_threads; ++i)
                threads.push_back(std::async(std::launch::async, [&] {
                    Tally tally;
                    for (; !stop.load(std::memory_order_relaxed); ++tally.sections) {
                        const double asked = now();
                        lock();
                        words[LOCK_COUNTER] += 1;
                        unlock();
                        tally.worst_wait = std::max(tally.worst_wait, now() - asked);
                    }
                    return tally;
                }));
            result.gpu_section =
                per_operation(measure(samples, run_kernel), static_cast<double>(warps) * each);
        }
        uint64_t cpu_sections = 0;
        for (auto &thread : threads) {
            const Tally tally = thread.get();
            cpu_sections += tally.sections;
            result.cpu_worst_wait_us = std::max(result.cpu_worst_wait_us, tally.worst_wait * 1e6);
        }
        const uint64_t all = cpu_sections + calls_for(samples) * warps * each;
        require(words[LOCK_COUNTER] == all, "the guarded counter is not exact");
        result.cpu_share = static_cast<double>(cpu_sections) / static_cast<double>(all);
        result.gpu_worst_wait_us =
            static_cast<double>(*std::max_element(words + LOCK_WORST_WAIT, words + LOCK_WORST_WAIT + warps)) /
            1e3;
        return result;
    }
};

} // namespace bench
