// SPDX-License-Identifier: Apache-2.0
// One-way streams of 16-byte messages, and their checksums, whatever carries them.
#pragma once

#include <cstdint>
#include <vector>

#include "harness/row.h"
#include "work.h"

namespace bench {

struct Message {
    uint64_t first;
    uint64_t second;
};

// GPU threads that send to one CPU thread. A sample is `each` messages from every sender.
struct Flood {
    uint32_t senders;
    uint32_t each;
    size_t samples;

    uint32_t threads_per_block() const { return senders < 128 ? senders : 128; }
    uint32_t blocks() const { return (senders + 127) / 128; }
    size_t per_sample() const { return size_t{senders} * each; }
    uint32_t each_in_all() const { return static_cast<uint32_t>(calls_for(samples) * each); }

    // `take(count)` receives that many messages and returns the sum of their words.
    template <typename Take>
    Timing time(Take &&take) const {
        uint64_t sum = 0;
        const Timing timing = measure(samples, [&] { sum += take(per_sample()); });
        const uint64_t n = each_in_all();
        const uint64_t firsts = (uint64_t{senders} * (senders - 1) / 2 << 32) * n + n * (n - 1) / 2 * senders;
        require(sum == 2 * firsts + SECOND_WORD(0) * n * senders, "the messages' checksum is wrong");
        return timing;
    }
};

// One CPU thread that sends batches to one block.
struct Feed {
    size_t batches; // in a sample
    size_t samples;
    static constexpr size_t batch = 1024;
    static constexpr uint32_t threads = 1024;

    size_t per_sample() const { return batches * batch; }

    // `send(messages)` sends a batch. `finish()` ends the stream and returns each GPU thread's sum.
    template <typename Send, typename Finish>
    Timing time(uint32_t receivers, Send &&send, Finish &&finish) const {
        std::vector<Message> messages(batch);
        uint64_t sum = 0;
        for (uint64_t i = 0; i < batch; ++i) {
            messages[i] = {i * i, SECOND_WORD(i * i)};
            sum += messages[i].first + messages[i].second;
        }
        const Timing timing = measure(samples, [&] {
            for (size_t i = 0; i < batches; ++i)
                send(messages.data());
        });
        sum *= calls_for(samples) * batches;
        const uint64_t *sums = finish();
        for (uint32_t i = 0; i < receivers; ++i)
            sum -= sums[i];
        require(sum == 0, "the messages' checksum is wrong");
        return timing;
    }
};

} // namespace bench
