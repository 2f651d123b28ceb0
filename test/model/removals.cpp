// SPDX-License-Identifier: Apache-2.0
#include "removals.h"

#include <algorithm>
#include <map>

#include "outline.h"

namespace model {
namespace {

constexpr uint64_t seeds_to_find_sites = 12;
constexpr uint64_t most_seeds_per_site = 20000;

Site site_of(const Call &call) {
    Site site{{call.operation, {}}};
    for (size_t depth = 0; depth < call.path.size() && place_of(call.path[depth]).is_under_test(); ++depth) {
        const Place &place = place_of(call.path[depth]);
        site.call.path[depth] = call.path[depth];
        site.places.push_back(place);
        site.name += (depth == 0 ? name_of(call.operation) + std::string("@") : ",") + place.text();
        if (!is_in_wrapper(place))
            break;
    }
    return site;
}

} // namespace

std::vector<Site> find_sites(const Scenarios &scenarios) {
    std::map<Call, std::vector<const Scenario *>> reached;
    for (const Scenario &scenario : scenarios) {
        if (scenario.fault != nullptr)
            continue;
        std::set<Call> made;
        calls = &made;
        const bool sound = explore_seeds(scenario, 1, seeds_to_find_sites).violation.empty();
        calls = nullptr;
        for (const Call &call : made)
            if (sound)
                reached[call].push_back(&scenario);
    }

    std::vector<CallPath> paths;
    paths.reserve(reached.size());
    for (const auto &entry : reached)
        paths.push_back(entry.first.path);
    look_up(paths);

    std::map<Call, Site> sites;
    for (const auto &[call, users] : reached)
        if (const Site site = site_of(call); !site.places.empty())
            sites.try_emplace(site.call, site).first->second.scenarios.insert(users.begin(), users.end());

    // All the calls in a macro share its line.
    std::map<std::string, unsigned> namesakes;
    std::vector<Site> found;
    for (auto &[call, site] : sites) {
        if (const unsigned count = ++namesakes[site.name]; count > 1)
            site.name += '+' + std::to_string(count);
        found.push_back(site);
    }
    return found;
}

// That the scenarios hold with the site in place is for the other tests to show.
// A few seeds catch most removals. Each round gives more, and the exhaustive searches come last.
Catch try_without(const Site &site, const Scenarios &scenarios) {
    const Without without(site);
    Catch found;
    const auto catches = [&](const Scenario &scenario, auto explore) {
        const Result result = explore();
        found.result = {found.result.schedules + result.schedules, result.violation, result.schedule};
        if (!result.violation.empty())
            found.scenario = &scenario;
        return found.scenario != nullptr;
    };
    for (uint64_t first = 1; found.result.schedules < most_seeds_per_site; first *= 2)
        for (const Scenario *scenario : site.scenarios)
            if (catches(*scenario, [&] { return explore_seeds(*scenario, first, first); }))
                return found;
    for (const Scenario &scenario : scenarios)
        if (scenario.exhaustive && scenario.fault == nullptr &&
            catches(scenario, [&] { return explore_all(scenario); }))
            break;
    return found;
}

} // namespace model
