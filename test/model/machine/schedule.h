// SPDX-License-Identifier: Apache-2.0
// The source of every decision that the machine takes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace model {

// What keeps an exhaustive search finite.
struct Bounds {
    uint32_t retries = 1; // of each wait; after them it times out, or the schedule ends with fresh loads
    int overtakes = 8;    // times that each thread is put off at a word that it and a rival both store to
};

class Schedule {
public:
    // The first of all schedules within `bounds`.
    explicit Schedule(Bounds bounds) : bounds_(bounds) {}

    // One random schedule.
    explicit Schedule(uint64_t seed);

    // The one that text() described.
    Schedule(const std::string &text, Bounds bounds);

    std::string text() const;

    // Moves to the next exhaustive schedule. False after the last.
    bool advance();

    bool is_seeded() const { return seed_ != 0; }
    bool is_replayed() const { return replayed_; }
    const Bounds &bounds() const { return bounds_; }

    // One of `count` options, where 0 is the least surprising.
    unsigned choose(unsigned count);

    // Seeded schedules only.
    bool preempts() { return random(256) < preemption_odds_; }
    unsigned random(unsigned count);

    // While set, choose() gives 0: time passes, so that whatever was stored arrives.
    bool calm = false;

private:
    struct Decision {
        unsigned taken;
        unsigned count;
    };

    Bounds bounds_;
    uint64_t seed_ = 0;
    uint64_t random_state_ = 0;
    unsigned preemption_odds_ = 0; // in 256
    unsigned surprise_odds_ = 0;
    std::vector<Decision> decisions_;
    size_t position_ = 0;
    bool replayed_ = false;
};

// The one being run.
extern Schedule *schedule;

} // namespace model
