// SPDX-License-Identifier: Apache-2.0
// Each weakness that the machine claims must show in a program that lacks the cure, and not in its twin.
#include "endpoint.h"
#include "scenarios.h"

namespace model {
namespace {

using Steps = std::vector<Order>;

void perform(const Steps &steps) {
    for (const Order step : steps)
        order(step);
}

void await(const uint64_t *flag) {
    for (Timer timer = start_timer(UMSH_FOREVER); load(flag, Scope::link) == 0;)
        pause(timer);
}

// One side does `first` and raises a flag; the other sees the flag and does `second`.
template <typename First, typename Second>
auto hand_over(umsh_side from, Region region, First first, const Steps &before, const Steps &after,
               Second second) {
    return [=] {
        auto *flag = allocate<uint64_t>("flag", Region::words);
        auto *data = allocate<uint64_t>("data", region, 2);
        add_team(other(from), 1, [=](Team) {
            await(flag);
            perform(after);
            second(data);
        });
        add_team(from, 1, [=](Team) {
            first(data);
            perform(before);
            store(flag, 1, Scope::link);
        });
    };
}

void write_one(uint64_t *data) {
    const uint64_t one = 1;
    write(data, &one, 8, Path::cached);
}

void write_neighbour(uint64_t *data) {
    write_one(data + 1);
}

void read_data(uint64_t *data) {
    uint64_t value = 0;
    read(&value, data, 8, Path::cached);
}

auto passing_bytes(umsh_side from, const Steps &before, const Steps &after) {
    return hand_over(from, Region::payload, write_one, before, after, read_data);
}

auto passing_word(const Steps &before, const Steps &after) {
    return hand_over(
        UMSH_CPU, Region::words, [](uint64_t *data) { store(data, 1, Scope::link); }, before, after,
        [](uint64_t *data) {
            if (load(data, Scope::link) == 0)
                violate("the flag overtook the word");
        });
}

auto storing_twice(const Steps &before) {
    const auto store_one = [](uint64_t *data) { store(data, 1, Scope::link); };
    return hand_over(UMSH_CPU, Region::words, store_one, before, {Order::acquire}, store_one);
}

auto store_buffering(const Steps &between) {
    return [=] {
        uint64_t *flags[] = {allocate<uint64_t>("x", Region::words), allocate<uint64_t>("y", Region::words)};
        auto *found = allocate<uint64_t>("found", Region::ghost);
        for (const umsh_side side : {UMSH_CPU, UMSH_GPU})
            add_team(side, 1, [=](Team) {
                store(flags[side], 1, Scope::link);
                perform(between);
                const uint64_t theirs = load(flags[other(side)], Scope::link);
                *found += theirs;
            });
        at_end([=] {
            if (*found == 0)
                violate("both stores were still buffered");
        });
    };
}

auto wide_access(size_t size) {
    return [=] {
        auto *wide = allocate<uint64_t>("wide", Region::words, 2);
        add_team(UMSH_CPU, 1, [=](Team) {
            const uint64_t ones[] = {~uint64_t{0}, ~uint64_t{0}};
            write(wide, ones, size, Path::bypass);
        });
        add_team(UMSH_GPU, 1, [=](Team) {
            uint8_t bytes[16];
            read(bytes, wide, size, Path::bypass);
            if (bytes[0] != bytes[size - 1])
                violate("the access tore");
        });
    };
}

auto two_additions(umsh_side rival) {
    return [=] {
        auto *sum = allocate<uint64_t>("sum", Region::words);
        for (const umsh_side side : {UMSH_GPU, rival})
            add_team(side, 1, [=](Team) { modify(sum, Change::add, 1); });
        at_end([=] {
            if (*sum != 2)
                violate("an addition was lost");
        });
    };
}

auto waiting(bool is_raised) {
    return [=] {
        auto *flag = allocate<uint64_t>("flag", Region::words);
        add_team(UMSH_GPU, 1, [=](Team) { await(flag); });
        add_team(UMSH_CPU, 1, [=](Team) { store(flag, is_raised ? 1 : 0, Scope::link); });
    };
}

} // namespace

Scenarios litmus_scenarios() {
    using enum Order;
    using namespace hardware;
    Scenarios all;
    const auto add = [&](const char *name, const Hardware &machine, std::function<void()> build,
                         const char *fault = nullptr) {
        all.push_back(
            {std::string("litmus/") + name + '@' + machine.name, machine, std::move(build), Bounds{}, fault});
    };
    const Steps publish{flush, release};
    const Steps consume{acquire, invalidate};

    add("word", non_coherent, passing_word({release}, {acquire}));
    add("word/store-passes-store", two_way, passing_word({}, {acquire}), "overtook");
    add("word/load-passes-load", two_way, passing_word({release}, {}), "overtook");
    add("word/narrow-release", two_way, passing_word({own_release}, {acquire}), "overtook");
    add("word/narrow-acquire", two_way, passing_word({release}, {own_acquire}), "overtook");
    add("two-stores", two_way, storing_twice({release}));
    add("two-stores/late-landing", two_way, storing_twice({}), "may land after");
    add("store-buffer", non_coherent, store_buffering({seq_cst}));
    add("store-buffer/weak-fences", two_way, store_buffering({release, acquire}), "still buffered");
    add("read-then-flag", two_way,
        hand_over(UMSH_GPU, Region::payload, read_data, {release}, {acquire}, write_one));
    add("read-then-flag/store-passes-load", two_way,
        hand_over(UMSH_GPU, Region::payload, read_data, {}, {acquire}, write_one), "overwritten");

    add("to-gpu", non_coherent, passing_bytes(UMSH_CPU, publish, consume));
    add("to-gpu/no-flush", non_coherent, passing_bytes(UMSH_CPU, {release}, consume), "writer's cache");
    add("to-gpu/late-flush", non_coherent, passing_bytes(UMSH_CPU, {release, flush}, consume),
        "writer's cache");
    add("to-gpu/no-flush", one_way, passing_bytes(UMSH_CPU, {release}, consume));
    add("to-gpu/no-invalidate", one_way, passing_bytes(UMSH_CPU, publish, {acquire}), "stale line");
    add("to-gpu/early-invalidate", one_way, passing_bytes(UMSH_CPU, publish, {invalidate, acquire}),
        "stale line");
    add("to-gpu/fences-alone", two_way, passing_bytes(UMSH_CPU, {release}, {acquire}));
    add("to-cpu", non_coherent, passing_bytes(UMSH_GPU, publish, consume));
    add("to-cpu/no-invalidate", non_coherent, passing_bytes(UMSH_GPU, publish, {acquire}), "stale line");
    add("to-cpu/no-invalidate", one_way, passing_bytes(UMSH_GPU, publish, {acquire}));
    add("to-cpu/no-flush", one_way, passing_bytes(UMSH_GPU, {release}, consume), "writer's cache");
    add("to-cpu/fences-alone", two_way, passing_bytes(UMSH_GPU, {release}, {acquire}));
    add("shared-line", one_way,
        hand_over(UMSH_CPU, Region::payload, write_one, publish, consume, write_neighbour));
    add("shared-line/stale-write-back", one_way,
        hand_over(UMSH_CPU, Region::payload, write_one, publish, {acquire}, write_neighbour), "lost write");
    add("shared-line/late-eviction", one_way,
        hand_over(UMSH_GPU, Region::payload, write_one, {release}, consume, write_neighbour), "lost write");

    add("8-bytes", two_way, wide_access(8));
    add("16-bytes", two_way, wide_access(16), "tore");
    add("additions/one-side", non_coherent, two_additions(UMSH_GPU));
    add("additions/across", two_way, two_additions(UMSH_CPU), "addition was lost");
    add("wait", non_coherent, waiting(true));
    add("wait/never-raised", two_way, waiting(false), "deadlock");
    return all;
}

} // namespace model
