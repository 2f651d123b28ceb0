// SPDX-License-Identifier: Apache-2.0
// Every scenario, and what they share.
#pragma once

#include "explore.h"

namespace model {

Scenarios litmus_scenarios();
Scenarios signal_scenarios();
Scenarios token_scenarios();
Scenarios mutex_scenarios();
Scenarios channel_scenarios();
Scenarios plan_scenarios();

// The three coherencies, and then each platform with its control objects' binding.
const std::vector<Hardware> &every_machine();

// Adds the scenario once for each coherency if it has bounds, and else for every machine.
void add_everywhere(Scenarios &scenarios, const std::string &name, std::optional<Bounds> exhaustive,
                    const std::function<void()> &build);

inline const char *name_of(umsh_side side) {
    return side == UMSH_CPU ? "cpu" : "gpu";
}

// Only kernels have teams.
inline uint32_t team_on(umsh_side side, uint32_t size) {
    return side == UMSH_GPU ? size : 1;
}

// A team's writes are left to the member that the protocols give no work, so that they must wait for it.
inline bool is_last(Team team) {
    return team.rank + 1 == team.size;
}

// Ordinary accesses wherever the port can keep those fresh.
Path usual_path(const void *address, umsh_side side);

// One member writes the word, and all read it.
void put(uint64_t *word, uint64_t value, umsh_side side, Team team);
uint64_t get(const uint64_t *word, umsh_side side);
void expect_value(const uint64_t *word, uint64_t value, umsh_side side);

} // namespace model
