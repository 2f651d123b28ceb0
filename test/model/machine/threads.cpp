// SPDX-License-Identifier: Apache-2.0
// Simulated threads, each on a stack of its own, and the order in which they run.
#undef _FORTIFY_SOURCE // its longjmp refuses to change stacks

#include <algorithm>
#include <bit>
#include <csetjmp>
#include <cstdarg>
#include <cstdio>
#include <utility>
#include <vector>

#include <ucontext.h>

#include "schedule.h"
#include "state.h"
#include "trace.h"

namespace model {

Thread *current = nullptr;

namespace {

constexpr size_t stack_size = size_t{64} << 10U;
constexpr int16_t most_steps = 30000;

// With fresh loads, any wait that can end does so within this many tries. A mutex's waiter takes the most.
constexpr unsigned most_idle_rounds = 100;

struct Group {
    std::function<void(Team)> body;
    umsh_side side;
    unsigned first;
    uint32_t size;
    Start start;

    unsigned members() const { return ((1U << size) - 1) << first; }
};

// Where a team's members wait for each other.
struct Meeting {
    uint32_t arrived = 0;
    bool is_sync = false;
    uint32_t least = ~0U;
};

struct Fiber : Thread {
    unsigned group = 0;
    const void *awaited = nullptr;
    uint32_t vote = 0; // the result of its last meeting
    std::jmp_buf start;
    std::jmp_buf paused;
    bool started = false;
};

// Each holds a bit for every thread.
struct Sets {
    unsigned live, runnable, put_off, asleep;
};

alignas(16) std::byte stacks[max_threads][stack_size];
Fiber fibers[max_threads];
Meeting meetings[max_threads];
std::vector<Group> groups;
std::vector<std::function<void()>> final_checks;
unsigned thread_count = 0;
Sets sets;
unsigned idle_rounds = 0;
std::jmp_buf scheduler;
bool running = false;
std::string violation;

Fiber &self() {
    return *static_cast<Fiber *>(current);
}

// swapcontext() would make a system call at each switch.
void yield() {
    if (_setjmp(self().paused) == 0)
        _longjmp(scheduler, 1);
}

[[gnu::noinline]] void resume(Fiber &fiber) {
    current = &fiber;
    if (_setjmp(scheduler) == 0)
        _longjmp(std::exchange(fiber.started, true) ? fiber.paused : fiber.start, 1);
    current = nullptr;
}

// Parks at once. Each schedule then enters it afresh at that point.
void fiber_main() {
    if (_setjmp(self().start) == 0)
        _longjmp(scheduler, 1);
    const Group &group = groups[self().group];
    group.body({self().id - group.first, group.size});
    sets.live &= ~(1U << self().id);
    sets.runnable &= sets.live;
    notify(&group);
    note_progress();
    _longjmp(scheduler, 1);
}

[[gnu::noinline]] void create_fiber(unsigned id) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {.ss_sp = stacks[id], .ss_flags = 0, .ss_size = stack_size};
    makecontext(&context, fiber_main, 0);
    current = &fibers[id];
    if (_setjmp(scheduler) == 0)
        setcontext(&context);
    current = nullptr;
}

void reset_threads() {
    sets = {};
    idle_rounds = 0;
    violation.clear();
    for (unsigned index = 0; index < groups.size(); ++index) {
        const Group &group = groups[index];
        meetings[index] = {};
        sets.live |= group.members();
        if (group.start == Start::at_once)
            sets.runnable |= group.members();
        for (unsigned id = group.first; id < group.first + group.size; ++id) {
            static_cast<Thread &>(fibers[id]) = {id, group.side};
            fibers[id].group = index;
            fibers[id].awaited = nullptr;
            fibers[id].started = false;
        }
    }
}

Fiber &pick_thread() {
    unsigned candidates = sets.runnable;
    if (schedule->is_seeded())
        for (unsigned skipped = schedule->random(std::popcount(candidates)); skipped != 0; --skipped)
            candidates &= candidates - 1;
    return fibers[std::countr_zero(candidates)];
}

void wake_sleepers() {
    sets.runnable |= std::exchange(sets.asleep, 0);
}

std::string describe_deadlock() {
    std::string text = "deadlock: nothing can end the wait of";
    for (unsigned id = 0; id < thread_count; ++id)
        if ((sets.live >> id & 1U) != 0)
            text += ' ' + name_of_thread(id);
    return text;
}

[[gnu::noinline]] void run_final_checks() {
    if (_setjmp(scheduler) == 0)
        for (const auto &check : final_checks)
            check();
}

// A barrier orders the members' accesses, and a store after it follows any member's earlier release.
void share_clocks(const Group &group) {
    Clock seen{};
    Scoped released;
    for (unsigned id = group.first; id < group.first + group.size; ++id) {
        join(seen, fibers[id].seen);
        released.absorb(fibers[id].released);
    }
    for (unsigned id = group.first; id < group.first + group.size; ++id) {
        fibers[id].seen = seen;
        fibers[id].released = released;
    }
}

uint32_t meet(bool is_sync, uint32_t value) {
    begin_step();
    const Group &group = groups[self().group];
    Meeting &meeting = meetings[self().group];
    if (meeting.arrived != 0 && meeting.is_sync != is_sync)
        violate("deadlock: %s meets its team at another kind of barrier", name_of_thread(self().id).c_str());
    meeting = {meeting.arrived + 1, is_sync, std::min(meeting.least, value)};
    if (meeting.arrived < group.size) {
        wait_for(&meeting, Waiting::blocked);
        return self().vote;
    }
    if (is_sync)
        share_clocks(group);
    for (unsigned id = group.first; id < group.first + group.size; ++id)
        fibers[id].vote = meeting.least;
    meeting = {};
    notify(&meeting);
    return self().vote;
}

} // namespace

unsigned add_team(umsh_side side, uint32_t size, std::function<void(Team)> body, Start start) {
    if (thread_count + size > max_threads)
        violate("the scenario needs more than %u threads", max_threads);
    groups.push_back({std::move(body), side, thread_count, size, start});
    for (uint32_t rank = 0; rank < size; ++rank)
        create_fiber(thread_count++);
    return groups.size() - 1;
}

void at_end(std::function<void()> check) {
    final_checks.push_back(std::move(check));
}

void violate(const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!running) {
        std::fprintf(stderr, "while building a scenario: %s\n", text);
        std::abort();
    }
    violation = text;
    _longjmp(scheduler, 1);
}

std::string name_of_thread(unsigned id) {
    return (fibers[id].side == UMSH_CPU ? "cpu" : "gpu") + std::to_string(id);
}

bool is_on_a_stack(const void *frame) {
    return reinterpret_cast<uintptr_t>(frame) - reinterpret_cast<uintptr_t>(stacks) < sizeof stacks - 16;
}

unsigned live_threads() {
    return sets.live;
}

void clear_threads() {
    groups.clear();
    final_checks.clear();
    thread_count = 0;
}

Thread &begin_step() {
    if (++current->seen[current->id] == most_steps)
        violate("livelock: %s has taken %d steps", name_of_thread(current->id).c_str(), most_steps);
    return *current;
}

Thread &begin_visible_step() {
    if (schedule->is_seeded() && schedule->preempts())
        yield();
    return begin_step();
}

void wait_for(const void *event, Waiting why) {
    self().awaited = event;
    sets.runnable &= ~(1U << self().id);
    if (why == Waiting::put_off)
        sets.put_off |= 1U << self().id;
    yield();
}

void notify(const void *event) {
    for (unsigned waiting = sets.live & ~sets.runnable; waiting != 0; waiting &= waiting - 1) {
        Fiber &fiber = fibers[std::countr_zero(waiting)];
        if (fiber.awaited == event) {
            fiber.awaited = nullptr;
            sets.runnable |= 1U << fiber.id;
            sets.put_off &= ~sets.runnable;
        }
    }
}

void note_progress() {
    idle_rounds = 0;
    if (schedule->is_seeded()) {
        schedule->calm = false;
        wake_sleepers();
    }
}

void sync_team() {
    meet(true, 0);
}

uint32_t team_min(uint32_t value, const void *caller) {
    const uint32_t least = meet(false, value);
    if (tracing)
        trace(caller, "vote %#x, giving %#x", value, least);
    return least;
}

Timer start_timer(uint64_t timeout_ns) {
    idle_rounds = 0;
    return {timeout_ns, 0};
}

umsh_status pause(Timer &timer, const void *caller) {
    begin_visible_step();
    const bool spent = timer.retries++ >= schedule->bounds().retries;
    if (timer.timeout_ns != 0 && timer.timeout_ns != UMSH_FOREVER && (spent || schedule->choose(2) != 0))
        timer.timeout_ns = 0;
    if (tracing)
        trace(caller, timer.timeout_ns == 0 ? "time out" : "pause");
    if (timer.timeout_ns == 0)
        return UMSH_TIMEOUT;
    if (spent) {
        sets.asleep |= 1U << self().id;
        wait_for(nullptr, Waiting::blocked);
    }
    return UMSH_OK;
}

bool is_due() {
    return !schedule->is_seeded() || schedule->choose(2) == 0;
}

void launch(unsigned team, const void *caller) {
    const Thread &thread = begin_step();
    if (tracing)
        trace(caller, "launch");
    log_maintenance(Order::invalidate, UMSH_GPU, Means::lines);
    const Group &group = groups[team];
    for (unsigned id = group.first; id < group.first + group.size; ++id)
        fibers[id].seen = thread.seen;
    sets.runnable |= group.members();
}

void finish(unsigned team, const void *caller) {
    const Group &group = groups[team];
    while ((sets.live & group.members()) != 0)
        wait_for(&group, Waiting::blocked);
    Thread &thread = begin_step();
    if (tracing)
        trace(caller, "finish");
    for (unsigned id = group.first; id < group.first + group.size; ++id)
        join(thread.seen, fibers[id].seen);
    log_maintenance(Order::flush, UMSH_GPU, Means::lines);
}

Outcome run_threads() {
    reset_threads();
    running = true;
    while (sets.live != 0 && violation.empty()) {
        if (sets.runnable != 0) {
            resume(pick_thread());
        } else if (sets.put_off != 0) {
            break;
        } else if (sets.asleep == 0 || ++idle_rounds > most_idle_rounds) {
            violation = describe_deadlock();
        } else {
            schedule->calm = true;
            wake_sleepers();
        }
    }
    if (sets.live == 0 && violation.empty())
        run_final_checks();
    running = false;
    return {sets.live != 0 && violation.empty(), violation};
}

} // namespace model
