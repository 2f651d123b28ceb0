// SPDX-License-Identifier: Apache-2.0
#include "scenarios.h"

#include <cinttypes>

#include "machine/state.h"

namespace model {

void add_everywhere(Scenarios &scenarios, const std::string &name, std::optional<Bounds> exhaustive,
                    const std::function<void()> &build) {
    const size_t count = exhaustive ? std::size(hardware::every_coherency) : every_machine().size();
    for (size_t index = 0; index < count; ++index) {
        const Hardware &machine = every_machine()[index];
        scenarios.push_back({name + '@' + machine.name, machine, build, exhaustive});
    }
}

Path usual_path(const void *address, umsh_side side) {
    const Cache &cache = cache_of(address, side);
    return cache.snooped || cache.invalidates ? Path::cached : Path::bypass;
}

void put(uint64_t *word, uint64_t value, umsh_side side, Team team) {
    if (is_last(team))
        write(word, &value, sizeof value, usual_path(word, side));
}

uint64_t get(const uint64_t *word, umsh_side side) {
    uint64_t value = 0;
    read(&value, word, sizeof value, usual_path(word, side));
    return value;
}

void expect_value(const uint64_t *word, uint64_t value, umsh_side side) {
    if (const uint64_t got = get(word, side); got != value)
        violate("wrong data: %s holds %" PRIu64 ", not %" PRIu64, name_of(word).c_str(), got, value);
}

} // namespace model
