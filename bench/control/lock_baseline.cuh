// SPDX-License-Identifier: Apache-2.0
// Peterson's lock on libcu++, behind a local mutex on each side that has several threads.
#pragma once

#include <cuda/std/chrono>

#include "cuda_support.cuh"

namespace bench::cuda_baseline {
namespace {

struct Peterson {
    uint64_t *words; // each side's flag, then the turn
    uint64_t side;

    __device__ void ask() const {
        SystemWord(words[side * LINE]).store(1);
        SystemWord(words[2 * LINE]).store(1 - side);
    }
    __device__ bool granted() const {
        return SystemWord(words[(1 - side) * LINE]).load() == 0 || SystemWord(words[2 * LINE]).load() == side;
    }
    __device__ void unlock() const { SystemWord(words[side * LINE]).store(0, cuda::memory_order_release); }
};

__global__ void contend(Peterson link, uint64_t *tickets, uint64_t *words, uint32_t each) {
    using clock = cuda::std::chrono::system_clock;
    const DeviceWord next(tickets[0]), serving(tickets[LINE]);
    uint64_t worst_wait = 0;
    for (uint32_t i = 0; i < each; ++i) {
        const auto asked = clock::now();
        const uint64_t ticket = gridDim.x > 1 ? next.fetch_add(1, cuda::memory_order_relaxed) : 0;
        if (gridDim.x > 1 && !device_spin([&] { return serving.load(cuda::memory_order_acquire) == ticket; }))
            break;
        link.ask();
        if (!device_spin([&] { return link.granted(); }))
            break;
        const uint64_t waited = cuda::std::chrono::nanoseconds(clock::now() - asked).count();
        words[LOCK_COUNTER] += 1;
        link.unlock();
        if (gridDim.x > 1)
            serving.store(ticket + 1, cuda::memory_order_release);
        worst_wait = max(worst_wait, waited);
    }
    words[LOCK_WORST_WAIT + blockIdx.x] = worst_wait;
}

} // namespace

ContestResult peterson(const Contest &contest) {
    const auto flags = pinned<uint64_t>(3 * LINE);
    const auto words = pinned<uint64_t>(LOCK_WORDS);
    const auto tickets = on_device<uint64_t>(2 * LINE);
    const Stream stream;
    return by_hand::peterson<wait>(contest, flags.get(), words.get(), [&] {
        contend<<<contest.warps, 1, 0, stream.handle>>>({flags.get(), 1}, tickets.get(), words.get(),
                                                        contest.each);
        stream.finish();
    });
}

} // namespace bench::cuda_baseline
