// SPDX-License-Identifier: Apache-2.0
// From a stack frame to places in the source. Code that calls the machine is built without optimisation, so
// each call in its text has one return address and every function has a frame.
#pragma once

#include <array>
#include <string>
#include <vector>

namespace model {

// Return addresses, innermost first, padded with null.
using CallPath = std::array<const void *, 7>;

CallPath call_path(const void *frame);

struct Place {
    std::string file; // empty if unknown
    unsigned line = 0;

    // The library's code, as opposed to a scenario's or a port's.
    bool is_under_test() const;
    std::string text() const;
};

// Asks addr2line about all of these at once.
void look_up(const std::vector<CallPath> &paths);

// Of an address that has been looked up.
const Place &place_of(const void *address);

} // namespace model
