// SPDX-License-Identifier: Apache-2.0
// What the rows that load files share.
#pragma once

#include "harness/row.h"
#include "load/data_set.h"

namespace bench::load {

// A data set, written to a folder of its own for as long as this lives. Skips the row if the drive is too
// full.
class Scratch {
public:
    Scratch(size_t count, size_t bytes);
    Scratch(const Scratch &) = delete;
    ~Scratch() { remove(); }

    const DataSet data;

private:
    void remove() const;
};

Memory bind_and_load(const Row &row, const DataSet &data, const umsh_load_options *options = nullptr);

// For a row that times the drive, given the report of a load after DataSet::evict().
void skip_unless_direct(const umsh_load_report &report, const DataSet &data);

} // namespace bench::load
