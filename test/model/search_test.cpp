// SPDX-License-Identifier: Apache-2.0
// The exhaustive search skips interleavings that it holds to be alike. Random schedules skip nothing, so on
// small racy programs they must find no outcome that it missed.
#include "search_test.h"

#include <algorithm>
#include <array>
#include <set>

#include "explore.h"

#include "check.h"

namespace model {
namespace {

constexpr unsigned threads = 3;
constexpr unsigned steps = 3;

using Program = std::array<unsigned, threads * steps>;
using Outcome = std::array<uint64_t, threads * steps>;

// Each side stores to its own word with atomics alone, since plain stores must not race with each other.
uint64_t perform(unsigned instruction, uint64_t *ours, const uint64_t *theirs, uint64_t bit) {
    switch (instruction) {
    case 0:
    case 1:
        return modify(ours, Change::add, bit);
    case 2:
        return load(ours, Scope::link);
    case 3:
    case 4:
        return load(theirs, Scope::link);
    default:
        order(std::array{Order::acquire, Order::release, Order::seq_cst}.at(instruction - 5));
        return 0;
    }
}

void build(const Program &program, std::set<Outcome> &outcomes) {
    uint64_t *words[] = {allocate<uint64_t>("x", Region::words), allocate<uint64_t>("y", Region::words)};
    auto *outcome = allocate<Outcome>("outcome", Region::ghost);
    for (unsigned thread = 0; thread < threads; ++thread)
        add_team(static_cast<umsh_side>(thread % 2), 1, [=](Team) {
            for (unsigned at = thread * steps; at < (thread + 1) * steps; ++at)
                (*outcome)[at] = perform(program[at], words[thread % 2], words[1 - thread % 2], 1U << at);
        });
    at_end([outcome, &outcomes] { outcomes.insert(*outcome); });
}

} // namespace

void the_search_misses_no_outcome(void ** /*state*/) {
    Schedule dice(uint64_t{1});
    size_t most_outcomes = 0;
    for (unsigned round = 0; round < 60; ++round) {
        Program program;
        std::ranges::generate(program, [&] { return dice.random(8); });
        std::set<Outcome> outcomes;
        const Scenario scenario{"random", hardware::two_way, [&] { build(program, outcomes); }, Bounds{}};
        assert_string_equal(explore_all(scenario).violation.c_str(), "");
        const size_t searched = outcomes.size();
        assert_string_equal(explore_seeds(scenario, 1, 2000).violation.c_str(), "");
        assert_int_equal(outcomes.size(), searched);
        most_outcomes = std::max(most_outcomes, searched);
    }
    assert_true(most_outcomes > 50);
}

} // namespace model
