// SPDX-License-Identifier: Apache-2.0
// A burst is one short run of one check, on objects of its own.
#pragma once

#include <array>

#include "harness/timing.h"
#include "launch/owners.h"
#include "self_test/self_test.h"
#include "self_test/shape.h"

namespace self_test {

using launch::check;
using launch::KernelStopper;
using Payload = std::array<uint64_t, PAYLOAD_WORDS>;

struct Burst {
    umsh_context *context;
    launch::Program &program;
    double seconds;

    // Calls `round_holds` with 1, 2, ... until the time is up. The first may wait for a kernel to start.
    template <typename Round>
    Tally repeat(Round &&round_holds) const {
        Tally tally;
        const auto play = [&] { tally.violations += round_holds(++tally.rounds) ? 0 : 1; };
        play();
        for (const double end = bench::now() + seconds; bench::now() < end;)
            play();
        return tally;
    }

    launch::Owner<umsh_signal> signal(umsh_direction direction,
                                      umsh_scope scope = UMSH_SCOPE_RUNNING_KERNEL) const {
        const umsh_signal_options options{sizeof options, scope};
        return launch::make<umsh_signal>(umsh_signal_create, context, direction, &options);
    }

    // Zeroed, and large enough for a payload and its answer.
    launch::Owner<umsh_memory> bind(umsh_scope scope, umsh_route route = UMSH_ROUTE_DEFAULT) const;
};

Payload payload_of(uint64_t round);
bool is_answer(const Payload &payload, uint64_t round);

// litmus.cpp
Tally cross_boundaries(const Burst &burst, umsh_route route);
Tally pass_messages(const Burst &burst, umsh_route route, bool ordered);
Tally buffer_stores(const Burst &burst, bool ordered);

// control.cpp
Tally take_turns(const Burst &burst);
Tally contend(const Burst &burst);
Tally serve_requests(const Burst &burst, umsh_slot_format format);
Tally serve_between_kernels(const Burst &burst);
Tally gate_queue(const Burst &burst);

} // namespace self_test
