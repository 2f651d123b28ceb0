// SPDX-License-Identifier: Apache-2.0
// What a route really does on this machine, found by running a kernel on scratch pages.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include <umsh/memory.h>

namespace umsh {

enum class Verdict {
    untested, // the route allows no such test, or the machine was too busy to tell; no veto
    passed,
    failed, // a veto
};

struct RouteCheck {
    Verdict boundary = Verdict::untested; // writes cross at kernel boundaries, given the hand-overs
    Verdict live = Verdict::untested;     // writes cross both ways while a kernel runs
    umsh_backing backing = UMSH_BACKING_UNVERIFIED;
    const char *backing_method = ""; // what was seen; it also explains a verdict other than `passed`
    uint32_t poll_ns = 1;            // what one poll by a kernel takes; never 0
    bool provisional = false;        // another try may tell more
};

// A context's results, and the scratch mappings that it cannot free while a kernel may be running.
class SelfTest {
public:
    SelfTest();
    ~SelfTest();

    struct State;
    const std::unique_ptr<State> state;
    std::atomic<unsigned> final_results{0};
};

// Whether a test waits for an earlier run that the application's kernels hold up.
enum class IfBusy { wait, give_up };

// For a route that the device has. The result lives as long as the context. umsh_open() tests the routes
// ahead, so this rarely runs a kernel; it tries again only where the machine was too busy to tell.
const RouteCheck &check_route(umsh_context &context, umsh_route route, bool gpu_uncached,
                              umsh_cpu_cache cpu_cache = UMSH_CPU_CACHE_WRITE_BACK,
                              IfBusy if_busy = IfBusy::wait);

// Tests the routes now, before the user's kernels can be in the way.
void check_routes_ahead(umsh_context &context);

} // namespace umsh
