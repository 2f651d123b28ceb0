// SPDX-License-Identifier: Apache-2.0
// How a job's time and memory grow from a tenth of its size to the whole.
#pragma once

#include "harness/process.h"
#include "harness/row.h"

namespace bench {

struct Cost {
    Timing time;     // to make everything and to release it
    double resident; // bytes that the process gains meanwhile
};

// `make()` returns the owner of all that it made, which `verify` checks and may rearrange, untimed. Each
// sample starts with an empty pool and heap.
template <typename Make, typename Verify>
Cost cost_of(const Row &row, size_t samples, const Make &make, const Verify &verify) {
    Samples making;
    Samples releasing;
    std::vector<double> bytes;
    std::vector<double> seconds;
    while (seconds.size() < samples) {
        check(umsh_trim(row.context, 0));
        const auto before = static_cast<double>(resident_bytes());
        std::optional<decltype(make())> made;
        making.take([&] { made.emplace(make()); });
        bytes.push_back(static_cast<double>(resident_bytes()) - before);
        verify(*made);
        releasing.take([&] {
            made.reset();
            check(umsh_trim(row.context, 0));
        });
        seconds.push_back(making.seconds.back() + releasing.seconds.back());
    }
    return {summarize(seconds, making.cpu + releasing.cpu), summarize(bytes, 0).median};
}

struct Growth {
    Cost tenth;
    Cost whole;
};

inline void add_growth(Row &row, const std::string &prefix, const Growth &growth) {
    row.figures.emplace_back(prefix + "tenth_ms", growth.tenth.time.median * 1e3);
    row.figures.emplace_back(prefix + "time_growth", growth.whole.time.median / growth.tenth.time.median);
    row.figures.emplace_back(prefix + "cpu_growth", growth.whole.time.cpu / growth.tenth.time.cpu);
    row.figures.emplace_back(prefix + "tenth_mib", growth.tenth.resident / mib);
    row.figures.emplace_back(prefix + "mib", growth.whole.resident / mib);
    if (growth.tenth.resident > mib / 2.0) // Less says only that the job fitted into gaps in the heap.
        row.figures.emplace_back(prefix + "memory_growth", growth.whole.resident / growth.tenth.resident);
}

inline void record(Row &row, const Growth &growth) {
    row.unit = milliseconds;
    row.result = growth.whole.time;
    add_growth(row, "", growth);
}

inline void record_baseline(Row &row, const std::string &name, const Growth &growth) {
    row.baseline = {name, growth.whole.time};
    add_growth(row, "baseline_", growth);
}

} // namespace bench
