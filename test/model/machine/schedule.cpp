// SPDX-License-Identifier: Apache-2.0
#include "schedule.h"

#include <algorithm>
#include <cstdio>

namespace model {

Schedule *schedule = nullptr;

// Some faults need long undisturbed runs and others constant switching, so each seed draws its own odds.
Schedule::Schedule(uint64_t seed) : bounds_{.retries = 2}, seed_(seed), random_state_(seed * seed) {
    preemption_odds_ = 4U << random(7);
    surprise_odds_ = 16U << random(4);
}

// "seed-7", or "path" and then "-INDEX:OPTION" for each decision that is not 0.
Schedule::Schedule(const std::string &text, Bounds bounds) : bounds_(bounds), replayed_(true) {
    if (unsigned long long seed = 0; std::sscanf(text.c_str(), "seed-%llu", &seed) == 1) {
        *this = Schedule(uint64_t{seed});
        return;
    }
    for (size_t at = text.find('-'); at != std::string::npos; at = text.find('-', at + 1)) {
        uint16_t index = 0;
        unsigned taken = 0;
        if (std::sscanf(&text[at], "-%hu:%u", &index, &taken) == 2) {
            decisions_.resize(std::max<size_t>(decisions_.size(), index + 1U));
            decisions_[index].taken = taken;
        }
    }
}

std::string Schedule::text() const {
    if (is_seeded())
        return "seed-" + std::to_string(seed_);
    std::string text = "path";
    for (size_t index = 0; index < decisions_.size(); ++index)
        if (decisions_[index].taken != 0)
            text += '-' + std::to_string(index) + ':' + std::to_string(decisions_[index].taken);
    return text;
}

bool Schedule::advance() {
    while (!decisions_.empty() && ++decisions_.back().taken == decisions_.back().count)
        decisions_.pop_back();
    position_ = 0;
    calm = false;
    return !decisions_.empty();
}

// Decisions with one option are counted too, so that a path does not depend on what the search had learnt.
unsigned Schedule::choose(unsigned count) {
    if (calm)
        return 0;
    if (is_seeded())
        return count > 1 && random(256) < surprise_odds_ ? 1 + random(count - 1) : 0;
    if (position_ == decisions_.size())
        decisions_.push_back({0, count});
    return std::min(decisions_[position_++].taken, count - 1);
}

// A 64-bit linear congruential generator. The standard's distributions differ between libraries.
unsigned Schedule::random(unsigned count) {
    random_state_ = random_state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<unsigned>((random_state_ >> 32U) * count >> 32U);
}

} // namespace model
