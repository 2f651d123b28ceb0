// SPDX-License-Identifier: Apache-2.0
// The CPU's wait around a protocol's step.
#pragma once

#include "control.h"
#include "wait.h"

namespace umsh {

// Gives the protocols' statuses their message.
umsh_status explain(umsh_status status) noexcept;

// The protocols' timer on the CPU: it spins, sleeps, and notices a lost device or peer.
class HostTimer : public umsh_timer {
public:
    HostTimer(const Control &control, uint64_t timeout_ns)
        : umsh_timer{0, 0, &HostTimer::pause}, control_(control), wait_(control.context(), timeout_ns) {}

    void follow(const uint64_t *word) { wait_.follow(word); }

private:
    static umsh_status pause(umsh_timer *timer) noexcept;
    umsh_status check_peers(umsh_status status);

    const Control &control_;
    Wait wait_;
    bool found_gone_ = false;
};

// Repeats `step(end, timer)` until it succeeds or the wait ends.
template <typename Step>
[[gnu::always_inline]] inline umsh_status retry(const Control &control, uint64_t timeout_ns, Step &&step) {
    umsh_endpoint end = control.endpoint();
    HostTimer timer(control, timeout_ns);
    umsh_status status = UMSH_OK;
    UMSH_RETRY(status, &end, &timer, step(end, timer))
    return status == UMSH_OK ? status : explain(status);
}

} // namespace umsh
