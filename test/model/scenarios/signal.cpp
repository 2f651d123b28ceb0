// SPDX-License-Identifier: Apache-2.0
#include "endpoint.h"
#include "scenarios.h"

namespace model {
namespace {

struct Rally {
    umsh_side server;
    uint32_t team = 1;
    uint64_t rounds = 1;
    uint64_t initial = 0;
    bool impatient = false;
};

Object make_signal(const char *name, umsh_side setter, uint64_t initial = 0) {
    const Object signal(name, {.kind = UMSH_LAYOUT_SIGNAL, .flags = led_by(setter)});
    const umsh_endpoint end = signal.view(UMSH_CPU);
    umsh_port_store(umsh_our(&end, UMSH_LINE_COUNT), initial);
    umsh_port_store(umsh_their(&end, UMSH_LINE_COUNT), initial);
    return signal;
}

// The sides take turns to check one word and raise it, and each tells the other by a signal.
void rally(Rally game) {
    const Object signals[] = {make_signal("from-cpu", UMSH_CPU, game.initial),
                              make_signal("from-gpu", UMSH_GPU, game.initial)};
    auto *ball = allocate<uint64_t>("ball", Region::payload);
    for (const umsh_side side : {UMSH_CPU, UMSH_GPU})
        add_team(side, team_on(side, game.team), [=](Team team) {
            Endpoint ours(signals[side], side, team);
            Endpoint theirs(signals[other(side)], side, team);
            for (uint64_t hit = side == game.server ? 0 : 1; hit <= 2 * game.rounds; hit += 2) {
                expect_ok(insist(game.impatient, [&](uint64_t timeout_ns) {
                    return theirs.wait(game.initial + hit, timeout_ns);
                }));
                expect_value(ball, hit, side);
                umsh_team_sync(team);
                put(ball, hit + 1, side, team);
                expect_ok(ours.set(game.initial + hit + 1));
            }
        });
}

// Waiters on both sides, each of which may miss values.
void broadcast(umsh_side setter) {
    constexpr uint64_t count = 3;
    const Object signal = make_signal("signal", setter);
    auto *news = allocate<uint64_t>("news", Region::payload, count);
    add_team(setter, team_on(setter, 2), [=](Team team) {
        Endpoint end(signal, setter, team);
        for (uint64_t index = 0; index < count; ++index) {
            put(news + index, index + 1, setter, team);
            expect_ok(end.set(index + 1));
            expect_ok(end.set(index, false));
        }
    });
    for (const umsh_side side : {UMSH_CPU, UMSH_CPU, UMSH_GPU, UMSH_GPU})
        add_team(side, team_on(side, 2), [=](Team team) {
            Endpoint end(signal, side, team);
            for (uint64_t index = 0; index < count; ++index) {
                expect_ok(end.wait(index + 1, UMSH_FOREVER));
                expect_value(news + index, index + 1, side);
            }
        });
}

// The counter must not fall, or the waiter would never see the higher value again.
void rival_setters() {
    const Object signal = make_signal("signal", UMSH_CPU);
    for (const uint64_t value : {1, 2})
        add_team(UMSH_CPU, 1, [=](Team team) { expect_ok(Endpoint(signal, UMSH_CPU, team).set(value)); });
    add_team(UMSH_GPU, 1, [=](Team team) {
        Endpoint end(signal, UMSH_GPU, team);
        expect_ok(end.wait(2, UMSH_FOREVER));
        expect_ok(end.wait(2, 0, false));
    });
}

void cancelled_wait(umsh_side waiter) {
    const Object signal = make_signal("signal", other(waiter));
    add_team(waiter, team_on(waiter, 2), [=](Team team) {
        expect_status(Endpoint(signal, waiter, team).wait(1, UMSH_FOREVER), UMSH_CANCELLED);
    });
    add_team(UMSH_CPU, 1, [=](Team) { signal.cancel(); });
}

} // namespace

Scenarios signal_scenarios() {
    Scenarios all;
    for (const umsh_side side : {UMSH_CPU, UMSH_GPU}) {
        const std::string name = std::string("signal/") + name_of(side);
        const uint64_t last = ~uint64_t{0};
        add_everywhere(all, name + "-serves", Bounds{}, [=] { rally({side, 2, 2, last - 1}); });
        add_everywhere(all, name + "-serves/timeouts", Bounds{}, [=] { rally({side, 1, 1, 0, true}); });
        add_everywhere(all, name + "-serves/long", {}, [=] { rally({side, 3, 5, last / 2 - 3, true}); });
        add_everywhere(all, name + "-broadcasts", {}, [=] { broadcast(side); });
        add_everywhere(all, name + "-is-cancelled", Bounds{.retries = 3}, [=] { cancelled_wait(side); });
    }
    add_everywhere(all, "signal/rival-setters", Bounds{.retries = 2}, rival_setters);
    return all;
}

} // namespace model
