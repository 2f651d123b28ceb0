// SPDX-License-Identifier: Apache-2.0
// A program that sends numbered messages through a channel and accounts for each.
#pragma once

#include <string>

#include "machine/machine.h"

namespace model {

enum class Style : uint8_t { ordered, relaxed, batch, loan };

enum class Ending : uint8_t {
    counted,         // the receiver takes every message
    sender_closes,   // the first sender does, while the others may still be sending
    receiver_closes, // after its first message
    cancelled        // at any moment, by another thread
};

struct Traffic {
    umsh_side from = UMSH_CPU;
    bool tagged = false;
    bool single_sender = false;
    uint32_t size = 8;
    uint32_t capacity_log2 = 0;
    uint32_t start = 0;    // the first position
    uint32_t messages = 2; // from each sender
    uint32_t senders = 1;
    uint32_t receivers = 1;
    uint32_t team = 1; // of each sender or receiver on the GPU
    Style sending = Style::ordered;
    Style receiving = Style::ordered;
    Ending ending = Ending::counted;
    bool impatient = false;
    bool attaches_each_time = false;

    std::string name() const;
    void build() const;
};

} // namespace model
