// SPDX-License-Identifier: Apache-2.0
// A bounded wait for the library's own work on a device. Unlike a Wait it needs no context, and does not
// report a fault in the user's queue.
#pragma once

#include <cstdint>
#include <ctime>

#include "wait.h"

namespace umsh {

class Patience {
public:
    explicit Patience(uint64_t timeout_ns) : timeout_ns_(timeout_ns) {}

    // Call after each failed try. False once the time is up.
    bool pause() const {
        const uint64_t waited = now_ns() - began_ns_;
        if (waited > spin_ns) {
            const timespec nap{0, static_cast<long>(nap_ns(waited))};
            nanosleep(&nap, nullptr);
        }
        return waited < timeout_ns_;
    }

private:
    static constexpr uint64_t spin_ns = 50'000;

    uint64_t timeout_ns_;
    uint64_t began_ns_ = now_ns();
};

} // namespace umsh
