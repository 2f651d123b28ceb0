// SPDX-License-Identifier: Apache-2.0
// The CPU's halves of the baselines, which are the same for CUDA and OpenCL. All words start out as zeros.
#pragma once

#include <unistd.h>

#include <atomic>
#include <mutex>

#include "contest.h"
#include "exchange.h"
#include "streams.h"

namespace bench::by_hand {

using Word = std::atomic_ref<uint64_t>;

// A CPU device may need the very core that spins, so there a wait naps after about a tenth of a millisecond.
enum class Wait { spins, naps };

template <Wait wait, typename Condition>
void until(Condition &&holds) {
    constexpr uint64_t quick_polls = 300'000;
    for (uint64_t polls = 0; !holds(); ++polls) {
        require(polls < (wait == Wait::spins ? 10'000'000'000 : 2 * quick_polls),
                "the baseline's kernel does not answer");
        if (wait == Wait::naps && polls > quick_polls)
            usleep(10);
    }
}

// A flag each way, on two lines. It stops the kernel however the row ends.
template <Wait wait>
struct Flags {
    ~Flags() { Word(words[0]).store(~uint64_t{0}); }

    void there_and_back() {
        Word(words[0]).store(++round, std::memory_order_release);
        until<wait>([&] { return Word(words[LINE]).load(std::memory_order_acquire) == round; });
    }

    uint64_t *words;
    uint64_t round = 0;
};

// Reads a ring whose messages each commit their slot with LAP_OF(), and tells the senders how far it is.
template <Wait wait>
Timing take_flood(const Flood &flood, Message *slots, uint64_t &tail) {
    uint64_t taken = 0;
    return flood.time([&](size_t count) {
        uint64_t sum = 0;
        uint64_t position = taken;
        for (taken += count; position < taken;) {
            Message &slot = slots[position % RING_SLOTS];
            uint64_t second = 0;
            until<wait>([&] {
                return ((second = Word(slot.second).load(std::memory_order_acquire)) & LAP_BIT) ==
                       LAP_OF(position);
            });
            sum += slot.first + (second & ~LAP_BIT);
            if (++position % 1024 == 0)
                Word(tail).store(position, std::memory_order_release);
        }
        return sum;
    });
}

// Fills a ring whose head and tail are the two lines of `indexes`. The rest is as for Feed::time().
template <Wait wait, typename Finish>
Timing feed_ring(const Feed &feed, Message *slots, uint64_t *indexes, uint32_t receivers, Finish &&finish) {
    uint64_t head = 0;
    uint64_t tail = 0;
    const auto send = [&](const Message *messages) {
        if (head + Feed::batch > tail + RING_SLOTS)
            until<wait>([&] {
                return head + Feed::batch <=
                       (tail = Word(indexes[LINE]).load(std::memory_order_acquire)) + RING_SLOTS;
            });
        std::memcpy(&slots[head % RING_SLOTS], messages, Feed::batch * sizeof(Message));
        Word(indexes[0]).store(head += Feed::batch, std::memory_order_release);
    };
    return feed.time(receivers, send, finish);
}

// Peterson's lock behind a local mutex. The lines of `flags` are the CPU's flag, the GPU's, and the turn.
template <Wait wait, typename RunKernel>
ContestResult peterson(const Contest &contest, uint64_t *flags, uint64_t *words, RunKernel run_kernel) {
    const Word ours(flags[0]), theirs(flags[LINE]), turn(flags[2 * LINE]);
    std::mutex local;
    const auto lock = [&] {
        std::unique_lock held(local);
        ours.store(1);
        turn.store(1);
        until<wait>([&] { return theirs.load() == 0 || turn.load() == 0; });
        held.release();
    };
    const auto unlock = [&] {
        ours.store(0, std::memory_order_release);
        local.unlock();
    };
    return contest.time(words, lock, unlock, run_kernel);
}

} // namespace bench::by_hand
