// SPDX-License-Identifier: Apache-2.0
// umsh-model [PATTERN]: the tests.
// umsh-model SCENARIO SCHEDULE [SITE]: one schedule's trace, with SITE removed.
#include <algorithm>
#include <cinttypes>

#include "outline.h"
#include "removals.h"
#include "scenarios/scenarios.h"
#include "search_test.h"

#include "check.h"

using namespace model;

namespace {

const char *program = "";
uint64_t seeds_per_scenario = 400;

Scenarios every_scenario() {
    Scenarios all;
    for (const auto family : {litmus_scenarios, signal_scenarios, token_scenarios, mutex_scenarios,
                              channel_scenarios, plan_scenarios})
        for (Scenario &scenario : family())
            all.push_back(std::move(scenario));
    return all;
}

bool is_as_expected(const Scenario &scenario, const Result &result) {
    if (scenario.fault == nullptr
            ? result.violation.empty() && result.schedules != 0
            : result.violation.find(scenario.fault) != std::string::npos &&
                  replay(scenario, result.schedule, false).violation == result.violation)
        return true;
    print_error("%s\n    %s %s %s\n",
                result.violation.empty() ? "nothing went wrong" : result.violation.c_str(), program,
                scenario.name.c_str(), result.schedule.c_str());
    return false;
}

void check(const Scenarios &scenarios) {
    uint64_t searched = 0;
    uint64_t exhaustive = 0;
    uint64_t seeded = 0;
    unsigned failures = 0;
    for (const Scenario &scenario : scenarios) {
        Result result;
        if (scenario.exhaustive) {
            result = explore_all(scenario);
            exhaustive += result.schedules;
            ++searched;
        } else {
            result = explore_seeds(scenario, 1, seeds_per_scenario);
            seeded += result.schedules;
        }
        failures += is_as_expected(scenario, result) ? 0 : 1;
    }
    print_message("%" PRIu64 " scenarios exhausted in %" PRIu64 " schedules; %" PRIu64 " more given %" PRIu64
                  " seeded ones\n",
                  searched, exhaustive, scenarios.size() - searched, seeded);
    assert_int_equal(failures, 0);
}

void the_machine_shows_each_weakness(void **) {
    check(litmus_scenarios());
}

void signals_hold(void **) {
    check(signal_scenarios());
}

void tokens_hold(void **) {
    check(token_scenarios());
}

void mutexes_hold(void **) {
    check(mutex_scenarios());
}

void channels_hold(void **) {
    check(channel_scenarios());
}

void every_row_of_the_plan_holds(void **) {
    check(plan_scenarios());
}

unsigned count_unreached_lines(const std::vector<Site> &sites) {
    std::set<std::string> reached;
    for (const Site &site : sites)
        for (const Place &place : site.places)
            reached.insert(place.text());
    unsigned unreached = 0;
    for (const Place &place : ordering_lines()) {
        if (!reached.contains(place.text()) && !is_excused(place)) {
            print_error("no scenario reaches %s\n", place.text().c_str());
            ++unreached;
        }
    }
    return unreached;
}

void each_removal_is_caught(void **) {
    const Scenarios scenarios = every_scenario();
    const std::vector<Site> sites = find_sites(scenarios);
    size_t caught = 0;
    size_t excused = 0;
    for (const Site &site : sites) {
        const auto [scenario, result] = try_without(site, scenarios);
        if (scenario != nullptr) {
            const Without without(site);
            const Replay again = replay(*scenario, result.schedule, false);
            assert_string_equal(again.violation.c_str(), result.violation.c_str());
            assert_true(again.trace.find("(REMOVED)") != std::string::npos);
            print_message("%s\n    %s %s %s %s\n", result.violation.c_str(), program, scenario->name.c_str(),
                          result.schedule.c_str(), site.name.c_str());
            ++caught;
        } else if (std::ranges::any_of(site.places, is_excused)) {
            print_message("%s is not missed, and its comment says why\n", site.name.c_str());
            ++excused;
        } else {
            print_error("%s is not missed in %" PRIu64
                        " schedules. Remove it, add a scenario that needs it, or "
                        "begin a comment there with \"%s\"\n",
                        site.name.c_str(), result.schedules, excuse);
        }
    }
    print_message("%zu of %zu removals caught, %zu excused\n", caught, sites.size(), excused);
    assert_false(ordering_lines().empty());
    assert_int_equal(count_unreached_lines(sites), 0);
    assert_int_equal(caught + excused, sites.size());
}

int print_trace(const std::string &scenario_name, const char *schedule_text, const char *site_name) {
    const Scenarios scenarios = every_scenario();
    const auto scenario = std::ranges::find(scenarios, scenario_name, &Scenario::name);
    if (scenario == scenarios.end()) {
        std::fprintf(stderr, "no scenario is named %s\n", scenario_name.c_str());
        return 2;
    }
    const std::vector<Site> sites = site_name == nullptr ? std::vector<Site>{} : find_sites(scenarios);
    std::optional<Without> without;
    if (site_name != nullptr) {
        const auto site = std::ranges::find(sites, site_name, &Site::name);
        if (site == sites.end()) {
            std::fprintf(stderr, "no site is named %s\n", site_name);
            return 2;
        }
        without.emplace(*site);
    }
    const auto [violation, trace] = replay(*scenario, schedule_text, true);
    std::printf("%s%s\n", trace.c_str(), violation.empty() ? "no violation" : violation.c_str());
    return violation.empty() ? 0 : 1;
}

} // namespace

int main(int argc, char **argv) {
    program = argv[0];
    if (argc > 2)
        return print_trace(argv[1], argv[2], argv[3]);
    if (argc == 2)
        cmocka_set_test_filter(argv[1]);
    if (const char *scale = std::getenv("UMSH_TEST_SCALE"))
        seeds_per_scenario *= std::max(std::atoi(scale), 1);
    const CMUnitTest tests[] = {
        cmocka_unit_test(the_machine_shows_each_weakness),
        cmocka_unit_test(the_search_misses_no_outcome),
        cmocka_unit_test(signals_hold),
        cmocka_unit_test(tokens_hold),
        cmocka_unit_test(mutexes_hold),
        cmocka_unit_test(channels_hold),
        cmocka_unit_test(every_row_of_the_plan_holds),
        cmocka_unit_test(each_removal_is_caught),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
