// SPDX-License-Identifier: Apache-2.0
#include "endpoint.h"
#include "scenarios.h"

namespace model {
namespace {

struct Relay {
    umsh_side first;
    uint32_t team = 1;
    uint32_t cpu_threads = 1;
    uint32_t turns = 1; // of each CPU thread
    bool impatient = false;
    bool attaches_each_time = false;
};

void take_turns(const Object &token, uint64_t *count, const Relay &relay, umsh_side side, Team team,
                uint32_t turns) {
    Endpoint end(token, side, team);
    for (uint32_t turn = 0; turn < turns; ++turn) {
        expect_ok(insist(relay.impatient, [&](uint64_t timeout_ns) { return end.acquire(timeout_ns); }));
        const uint64_t before = get(count, side);
        if (before % 2 != (side == relay.first ? 0 : 1))
            violate("broken exclusion: the %s has the token out of turn", name_of(side));
        umsh_team_sync(team);
        put(count, before + 1, side, team);
        expect_ok(end.release());
        if (relay.attaches_each_time)
            end.attach_again();
    }
}

// The GPU's last turn is a second kernel's, which must take up where the first left off.
void pass_round(Relay relay) {
    const Object token("token", {.kind = UMSH_LAYOUT_TOKEN, .flags = led_by(relay.first)});
    auto *count = allocate<uint64_t>("count", Region::payload);
    const uint32_t turns = relay.cpu_threads * relay.turns;
    const auto kernel = [=](uint32_t its_turns) {
        return add_team(
            UMSH_GPU, relay.team,
            [=](Team team) { take_turns(token, count, relay, UMSH_GPU, team, its_turns); }, Start::on_launch);
    };
    const unsigned kernels[] = {kernel(turns - 1), kernel(1)};
    add_team(UMSH_CPU, 1, [=](Team) {
        for (const unsigned next : kernels) {
            launch(next);
            finish(next);
        }
    });
    for (uint32_t thread = 0; thread < relay.cpu_threads; ++thread)
        add_team(UMSH_CPU, 1,
                 [=](Team team) { take_turns(token, count, relay, UMSH_CPU, team, relay.turns); });
    at_end([=] { expect_value(count, uint64_t{2} * turns, UMSH_CPU); });
}

} // namespace

Scenarios token_scenarios() {
    Scenarios all;
    for (const umsh_side first : {UMSH_CPU, UMSH_GPU}) {
        const std::string name = std::string("token/") + name_of(first) + "-first";
        add_everywhere(all, name, Bounds{}, [=] { pass_round({first, 2, 1, 3}); });
        add_everywhere(all, name + "/two-threads", Bounds{}, [=] { pass_round({first, 1, 2, 1}); });
        add_everywhere(all, name + "/timeouts", Bounds{}, [=] { pass_round({first, 1, 1, 2, true}); });
        add_everywhere(all, name + "/reattaching", Bounds{}, [=] {
            pass_round({first, 2, 1, 3, false, true});
        });
        add_everywhere(all, name + "/long", {}, [=] { pass_round({first, 2, 2, 3, true}); });
    }
    return all;
}

} // namespace model
