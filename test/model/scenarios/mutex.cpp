// SPDX-License-Identifier: Apache-2.0
// Two holders at once show as unordered accesses to the count, and a mutex left locked as a deadlock.
#include "endpoint.h"
#include "scenarios.h"

namespace model {
namespace {

struct Contender {
    umsh_side side;
    uint32_t attempts = 1;
    uint64_t timeout_ns = UMSH_FOREVER;
    uint32_t team = 1;
};

enum class Twist : uint8_t { none, wrap, cancel };

void start_before_wrap(const Object &mutex) {
    for (const umsh_side side : {UMSH_CPU, UMSH_GPU}) {
        const umsh_endpoint end = mutex.view(side);
        *end.own = 0 - UMSH_MUTEX_LEFT;
        *umsh_our(&end, UMSH_LINE_COUNT) = umsh_mutex_request(*end.own) - 1;
    }
}

void contend(const std::vector<Contender> &contenders, Twist twist) {
    const Object mutex("mutex", {.kind = UMSH_LAYOUT_MUTEX});
    auto *count = allocate<uint64_t>("count", Region::payload);
    auto *sections = allocate<uint64_t>("sections", Region::ghost);
    if (twist == Twist::wrap)
        start_before_wrap(mutex);
    for (const Contender &contender : contenders)
        add_team(contender.side, contender.team, [=](Team team) {
            Endpoint end(mutex, contender.side, team);
            for (uint32_t attempt = 0; attempt < contender.attempts; ++attempt) {
                const umsh_status status = end.lock(contender.timeout_ns);
                if ((status == UMSH_TIMEOUT && contender.timeout_ns != UMSH_FOREVER) ||
                    (status == UMSH_CANCELLED && twist == Twist::cancel))
                    continue;
                expect_ok(status);
                const uint64_t before = get(count, contender.side);
                umsh_team_sync(team);
                put(count, before + 1, contender.side, team);
                *sections += is_last(team) ? 1 : 0;
                expect_ok(end.unlock());
            }
        });
    if (twist == Twist::cancel)
        add_team(UMSH_CPU, 1, [=](Team) { mutex.cancel(); });
    at_end([=] { expect_value(count, *sections, UMSH_CPU); });
}

// With its rival gone, a side must get the mutex at its first try.
void free_after_giving_up(umsh_side survivor) {
    const Object mutex("mutex", {.kind = UMSH_LAYOUT_MUTEX});
    std::vector<unsigned> quitters;
    for (const umsh_side side : {other(survivor), other(survivor), other(survivor), survivor})
        quitters.push_back(add_team(side, 1, [=](Team team) {
            Endpoint end(mutex, side, team);
            for (const uint64_t timeout_ns : {a_while, uint64_t{0}, a_while})
                if (end.lock(timeout_ns) == UMSH_OK)
                    expect_ok(end.unlock());
        }));
    const unsigned last = add_team(
        survivor, 1, [=](Team team) { expect_ok(Endpoint(mutex, survivor, team).lock(0)); },
        Start::on_launch);
    add_team(UMSH_CPU, 1, [=](Team) {
        for (const unsigned quitter : quitters)
            finish(quitter);
        launch(last);
    });
}

} // namespace

Scenarios mutex_scenarios() {
    Scenarios all;
    const auto add = [&](const std::string &name, std::optional<Bounds> exhaustive,
                         const std::vector<Contender> &contenders, Twist twist = Twist::none) {
        add_everywhere(all, "mutex/" + name, exhaustive, [=] { contend(contenders, twist); });
    };
    constexpr uint64_t ever = UMSH_FOREVER;
    add("team", Bounds{.retries = 2}, {{UMSH_CPU}, {UMSH_GPU, 1, ever, 2}});
    add("twice-each", Bounds{}, {{UMSH_CPU, 2}, {UMSH_GPU, 2}}, Twist::wrap);
    for (const umsh_side side : {UMSH_CPU, UMSH_GPU}) {
        const std::string name = name_of(side);
        const umsh_side rival = other(side);
        add(name + "-times-out", Bounds{}, {{side, 2, a_while}, {rival}});
        add(name + "-pair", Bounds{}, {{side}, {side}, {rival}});
        add(name + "-pair/try", Bounds{}, {{side}, {side, 1, 0}, {rival}});
        add(name + "-run-of-waiters", {}, {{side, 7}, {side, 7}, {side, 7}, {side, 7}, {rival, 3}});
        add(name + "-waiters-leave", {}, {{side, 4}, {side, 4, a_while}, {side, 4, 0}, {rival, 4}},
            Twist::wrap);
        add_everywhere(all, "mutex/" + name + "-finds-it-free", {}, [=] { free_after_giving_up(side); });
    }
    const std::vector<Contender> crowd{{UMSH_CPU, 3},
                                       {UMSH_CPU, 3, a_while},
                                       {UMSH_GPU, 3, ever, 2},
                                       {UMSH_GPU, 3, a_while, 2},
                                       {UMSH_GPU, 3}};
    add("crowd", {}, crowd);
    add("crowd/cancelled", {}, crowd, Twist::cancel);
    return all;
}

} // namespace model
