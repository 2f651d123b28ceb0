// SPDX-License-Identifier: Apache-2.0
// The kernel's list of this process's mappings.
#pragma once

#include <cstdint>
#include <functional>

namespace umsh {

struct Area {
    uintptr_t begin = 0;
    uintptr_t end = 0;
    bool readable = false;
    bool writable = false;
    bool copies_on_write = false; // a private mapping of a file

    bool operator==(const Area &) const = default;
};

// Returns whether it wants the next area.
using AreaVisitor = std::function<bool(const Area &)>;

// Visits the areas that end above `address`, in order.
void visit_areas(uintptr_t address, const AreaVisitor &visit);

// The same from the list's text, which passes over every lower area. Linux has only this before 6.11.
void read_areas(uintptr_t address, const AreaVisitor &visit);

} // namespace umsh
