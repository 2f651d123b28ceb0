// SPDX-License-Identifier: Apache-2.0
// From what a caller asks for to the route that delivers it on this device.
#pragma once

#include <array>
#include <atomic>
#include <forward_list>
#include <mutex>

#include <umsh/plan_rules.h>

#include "device/self_test.h"

namespace umsh {

using RouteRequest = plan::Request;

struct RouteChoice {
    umsh_route route{};
    umsh_attributes effective{}; // but for the page size, which is read back for each binding
    umsh_source cpu_cache_source{};
    umsh_source gpu_cache_source{};
    umsh_source coherency_source{};
    bool write_combined_flag = false; // for MapRequest
    bool gpu_uncached_flag = false;
    umsh_scope scope{};
    umsh_evidence evidence{};
    const char *scope_limit = ""; // why the scope is no wider
    umsh_backing backing{};
    const char *backing_method = "";
    uint32_t poll_ns = 0;                  // what one poll by a kernel took in the self-test
    uint64_t wait_limit_ns = UMSH_FOREVER; // the longest that a kernel may spin
    plan::Plan plan;                       // what the policies follow
    bool provisional = false;              // it rests on a self-test that was put off or undecided
    unsigned final_results = 0;            // how many the self-test had before it was made
};

// A context's choices so far. It only grows, so readers need no lock.
class RouteCache {
public:
    const RouteChoice *find(uint64_t key) const;

    // A choice made with more of the self-test's results hides the earlier one.
    const RouteChoice &add(uint64_t key, const RouteChoice &choice);

private:
    struct Entry {
        uint64_t key;
        const Entry *next;
        RouteChoice choice;
    };

    std::array<std::atomic<const Entry *>, 61> buckets_{};
    std::mutex mutex_;
    std::forward_list<Entry> entries_;
};

// Fails with UMSH_UNSUPPORTED, naming what is missing, or UMSH_INVALID_ARGUMENT for an unknown value. The
// result lives as long as the context, and asking again takes no lock and makes no driver call,
// but that a provisional choice is made anew once the self-test has more to say.
const RouteChoice &choose_route(umsh_context &context, const RouteRequest &request);

// For a provisional choice: runs its route's self-test, unless the same kernels are still in the way.
const RouteCheck &check_again(umsh_context &context, const RouteChoice &choice);

} // namespace umsh
