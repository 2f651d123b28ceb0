// SPDX-License-Identifier: Apache-2.0
// Selects and runs the rows that files have added.
#pragma once

#include "harness/row.h"

namespace bench {

struct Entry {
    std::string name;
    std::function<void(Row &)> run;
};

struct Outcome {
    enum class Kind { measured, skipped, failed };

    std::string name;
    Row row;
    Kind kind = Kind::measured;
    std::string reason;
};

// The rows whose names begin with one of the prefixes, or all. Throws if a prefix matches none.
std::vector<Entry> select(const std::vector<std::string> &prefixes);

Outcome run(const Entry &entry, const umsh_open_options &options, bool quick);

double in_unit(const Unit &unit, double seconds);

} // namespace bench
