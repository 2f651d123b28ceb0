// SPDX-License-Identifier: Apache-2.0
// The calls by which ordering operations are reached, and the removal of one.
#pragma once

#include <set>

#include "machine.h"
#include "source.h"

namespace model {

// An operation and how it was reached. A removal matches every path that begins with its non-null addresses.
struct Call {
    Order operation;
    CallPath path;

    auto operator<=>(const Call &) const = default;
};

extern const Call *removal;   // null for none
extern std::set<Call> *calls; // if not null, collects each one made

// True if this operation is to be left out.
bool meet_site(Order operation, const void *caller);

const char *name_of(Order operation);

} // namespace model
