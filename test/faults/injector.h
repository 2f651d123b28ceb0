// SPDX-License-Identifier: Apache-2.0
// Makes the Nth allocation, system call or driver call fail, on any thread, and counts what the process
// holds.
#pragma once

#include <cstddef>
#include <cstdint>

namespace faults {

enum class Mode {
    shortage,    // one call finds no memory
    error,       // one system or driver call fails for another reason
    exhaustion,  // that call and all later ones find no memory
    device_lost, // the device is lost at one driver call
};

enum Point { allocation, mapping, system_call, driver_call, point_kinds };

// The first call that was made to fail.
struct Injected {
    const char *function = nullptr; // null if the Nth call never came
    Point point{};
};

void arm(Mode mode, uint64_t nth);
Injected disarm();

struct Holdings {
    int64_t heap_blocks;
    int64_t mapped_pages;
    int64_t descriptors;
};

Holdings holdings();

} // namespace faults
