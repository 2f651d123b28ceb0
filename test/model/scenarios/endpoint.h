// SPDX-License-Identifier: Apache-2.0
// Control objects in the machine's memory, and one interface to both sides' calls on them.
#pragma once

#include <umsh/device/kernel.h>

#include "explore.h"

namespace model {

// Any timeout that is neither 0 nor UMSH_FOREVER may expire at any pause.
inline constexpr uint64_t a_while = 1;

struct Object {
    Object(const char *name, umsh_descriptor descriptor);

    // A view with no state, as Control::endpoint() gives in the library.
    umsh_endpoint view(umsh_side side) const;

    // Sets bits of the cancel word.
    void cancel(uint64_t bits = 1) const;

    umsh_handle handle;
    uint64_t *turn; // the library's mutex among the CPU's threads
};

inline uint32_t led_by(umsh_side side) {
    return side == UMSH_GPU ? uint32_t{UMSH_LAYOUT_GPU_LEADS} : 0;
}

inline umsh_side other(umsh_side side) {
    return side == UMSH_CPU ? UMSH_GPU : UMSH_CPU;
}

// A kernel's calls are those of kernel.h. The CPU's repeat the few lines by which lib/control/ drives the
// steps.
class Endpoint {
public:
    Endpoint(const Object &object, umsh_side side, Team team);

    void attach_again();
    umsh_status set(uint64_t value, bool ordered = true);
    umsh_status wait(uint64_t value, uint64_t timeout_ns, bool ordered = true);
    umsh_status acquire(uint64_t timeout_ns);
    umsh_status release();
    umsh_status lock(uint64_t timeout_ns);
    umsh_status unlock();
    umsh_status send(uint8_t *messages, size_t count, uint64_t timeout_ns, size_t *sent, bool ordered);
    umsh_status receive(uint8_t *messages, size_t count, uint64_t timeout_ns, size_t *received, bool ordered);
    umsh_status borrow(uint64_t timeout_ns, void **slot);
    umsh_status end_loan(const void *slot);
    umsh_status close();

private:
    template <typename Step>
    umsh_status alone(Step step);
    template <typename Step>
    umsh_status channel_step(Step step);
    template <typename Step>
    umsh_status retry(uint64_t timeout_ns, Step step);

    bool in_kernel() const { return end_.side == UMSH_GPU; }

    const Object &object_;
    umsh_endpoint end_;
};

void expect_status(umsh_status got, umsh_status expected);

inline void expect_ok(umsh_status got) {
    expect_status(got, UMSH_OK);
}

// Calls `attempt(timeout_ns)`. If impatient, it lets a try and then a timed wait fail before it waits for
// ever.
template <typename Attempt>
umsh_status insist(bool impatient, Attempt attempt) {
    umsh_status status = UMSH_TIMEOUT;
    for (const uint64_t timeout_ns : {uint64_t{0}, a_while, uint64_t{UMSH_FOREVER}})
        if (status == UMSH_TIMEOUT && (impatient || timeout_ns == UMSH_FOREVER))
            status = attempt(timeout_ns);
    return status;
}

} // namespace model
