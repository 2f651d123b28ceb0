// SPDX-License-Identifier: Apache-2.0
// Takes each fence, flush, invalidate and barrier out of the library's code in turn.
#pragma once

#include <set>

#include "explore.h"
#include "machine/sites.h"

namespace model {

// One operation, as called from one line that does more than order, through any wrappers.
struct Site {
    Call call;
    std::vector<Place> places;            // innermost first
    std::string name;                     // such as flush@port.h:53,endpoint.h:118,token_protocol.h:30
    std::set<const Scenario *> scenarios; // seen to reach it
};

// Runs the scenarios to see which sites they reach.
std::vector<Site> find_sites(const Scenarios &scenarios);

// Leaves a site out while it lives.
struct Without {
    explicit Without(const Site &site) { removal = &site.call; }
    ~Without() { removal = nullptr; }
    Without(const Without &) = delete;
    Without &operator=(const Without &) = delete;
};

struct Catch {
    const Scenario *scenario = nullptr; // null if the removal survived
    Result result;
};

// Looks for a schedule that goes wrong without the site.
Catch try_without(const Site &site, const Scenarios &scenarios);

} // namespace model
