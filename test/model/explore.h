// SPDX-License-Identifier: Apache-2.0
// Runs a scenario under many schedules.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "machine/machine.h"
#include "machine/schedule.h"

namespace model {

struct Scenario {
    std::string name; // unique, and free of spaces
    Hardware hardware;
    std::function<void()> build;
    std::optional<Bounds> exhaustive; // without these it gets seeded schedules alone
    const char *fault = nullptr;      // words of the violation that it must show; null if it must show none
};

using Scenarios = std::vector<Scenario>;

struct Result {
    uint64_t schedules = 0; // that ran to their end
    std::string violation;  // the first, or empty
    std::string schedule;   // which gave it
};

// Every schedule within the scenario's bounds.
Result explore_all(const Scenario &scenario);

// The seeds from `first`, which is at least 1.
Result explore_seeds(const Scenario &scenario, uint64_t first, uint64_t count);

struct Replay {
    std::string violation;
    std::string trace;
};

Replay replay(const Scenario &scenario, const std::string &schedule_text, bool with_places);

} // namespace model
