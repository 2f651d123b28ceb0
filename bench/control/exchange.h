// SPDX-License-Identifier: Apache-2.0
// Times requests and checks their replies, the same way whatever carries them.
#pragma once

#include <cstdint>
#include <cstring>
#include <random>
#include <vector>

#include "harness/row.h"
#include "work.h"

namespace bench {

struct Exchanges {
    size_t size;
    size_t samples = 0;
    bool random_pauses = false;
    double seconds = 0; // If not 0, how long to go on back to back, whatever `samples` is.

    // `exchange(request, reply)` carries one request there and its reply back.
    template <typename Exchange>
    Timing time(Exchange &&exchange) const {
        constexpr size_t variants = 3; // no ring has this many slots, so a stale reply cannot pass
        const size_t words = (size + 3) / 4;
        std::minstd_rand random(static_cast<uint32_t>(size));
        std::vector<uint32_t> requests(variants * words), expected(requests.size()), reply(words);
        for (size_t i = 0; i < requests.size(); ++i) {
            requests[i] = static_cast<uint32_t>(random());
            expected[i] = requests[i] ^ REPLY_MASK;
        }
        size_t at = 0;
        return pace([&] {
            at = at + words == requests.size() ? 0 : at + words;
            exchange(&requests[at], reply.data());
            require(std::memcmp(reply.data(), &expected[at], size) == 0,
                    "a reply does not match its request");
        });
    }

    // The same through two buffers, where `carry()` turns the one into the other.
    template <typename Carry>
    Timing time_through(void *request, const void *reply, Carry &&carry) const {
        return time([&](const void *from, void *to) {
            std::memcpy(request, from, size);
            carry();
            std::memcpy(to, reply, size);
        });
    }

    // Times `body` back to back, or after pauses of up to 10 us, which keep it out of step with a poller.
    template <typename Body>
    Timing pace(Body &&body) const {
        std::minstd_rand random(static_cast<uint32_t>(samples));
        const auto pause = [&] { spin_for(std::uniform_real_distribution<double>(0, 10e-6)(random)); };
        if (seconds != 0)
            return measure_for(seconds, body);
        return random_pauses ? measure_prepared(samples, pause, body) : measure(samples, body);
    }
};

} // namespace bench
