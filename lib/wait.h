// SPDX-License-Identifier: Apache-2.0
// How the CPU waits for something that cannot wake it: spin, then sleep in growing naps.
#pragma once

#include <chrono>
#include <cstdint>

#include <umsh/status.h>

struct umsh_context;

namespace umsh {

inline uint64_t now_ns() {
    return static_cast<uint64_t>(
        std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
}

// The sleep between polls, after `waited_ns` without news. It adds at most a sixteenth to the wait.
uint64_t nap_ns(uint64_t waited_ns);

class Wait {
public:
    Wait(const umsh_context &context, uint64_t timeout_ns) : context_(context), timeout_ns_(timeout_ns) {}

    // Call after each failed try. False once the deadline has passed; fails with UMSH_DEVICE_LOST.
    bool pause();

    // Past the spin, where a system call more costs nothing.
    bool sleeping() const { return sleeping_; }

    // Changes to `word` mean that the wait's end is drawing near, so each one starts the spin anew.
    void follow(const uint64_t *word) { followed_ = word; }

private:
    const umsh_context &context_;
    uint64_t timeout_ns_;
    uint64_t began_ns_ = 0;
    uint64_t next_device_poll_ns_ = 0; // counted from began_ns_
    uint64_t last_news_ns_ = 0;        // likewise
    const uint64_t *followed_ = nullptr;
    uint64_t last_seen_ = 0;
    uint32_t spins_ = 0;
    bool sleeping_ = false;
};

} // namespace umsh
