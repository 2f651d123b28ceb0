// SPDX-License-Identifier: Apache-2.0
// What a file of benchmark rows includes:
//
//     const bench::Rows rows([] {
//         bench::add("area/name", [](bench::Row &row) {
//             row.unit = bench::microseconds;
//             row.result = bench::measure(row.pick(10000, 100), [&] { ... });
//             row.baseline = {"what it is", bench::measure(...)};
//             bench::require(got == expected, "the reply differs from the request");
//         });
//     });
//
// A row that throws fails the run, unless it calls skip() or libumsh refuses it as unsupported.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/timing.h"
#include "launch/owners.h"

namespace bench {

using launch::check;
using Memory = launch::Owner<umsh_memory>;

constexpr size_t kib = 1024;
constexpr size_t mib = 1024 * kib;
constexpr size_t gib = 1024 * mib;

// How a Timing is shown: as `scale` times its seconds or, for a rate, `scale` over them.
struct Unit {
    const char *name;
    double scale;
    bool is_rate = false;
};

constexpr Unit nanoseconds{"ns", 1e9};
constexpr Unit microseconds{"us", 1e6};
constexpr Unit milliseconds{"ms", 1e3};

constexpr Unit gigabytes_per_second(size_t bytes_per_operation) {
    return {"GB/s", static_cast<double>(bytes_per_operation) / 1e9, true};
}

constexpr Unit millions_per_second(size_t items_per_operation) {
    return {"M/s", static_cast<double>(items_per_operation) / 1e6, true};
}

struct NamedTiming {
    std::string name;
    Timing timing;
};

struct Row {
    // Given to the row.
    umsh_context *context;     // Opened for this row alone. On CUDA it is current.
    umsh_open_options options; // What opened it. Copy them to open another.
    umsh_device_report device;
    bool quick; // Take well under a second, and at most 64 MiB.

    // Filled in by the row.
    Unit unit = microseconds;
    std::optional<Timing> result;
    std::optional<NamedTiming> baseline;
    std::vector<NamedTiming> for_scale;                  // Other methods, in the row's unit.
    std::vector<std::pair<std::string, double>> figures; // Other numbers, under snake_case names.
    std::string note;                                    // Such as "_relaxed calls".

    bool on_cuda() const { return device.backend == UMSH_BACKEND_CUDA; }
    size_t pick(size_t full, size_t when_quick) const { return quick ? when_quick : full; }
};

void add(std::string name, std::function<void(Row &)> run);

// Defined at file scope, has its function called to add() that file's rows.
struct Rows {
    explicit Rows(void (*add_rows)()) noexcept;
};

// Ends the row as one that this machine cannot run.
[[noreturn]] void skip(const std::string &reason);

// Skips the row unless `needed` bytes would leave a fifth of those that are `free` of `what`, such as
// "memory".
void skip_unless_room(uint64_t needed, uint64_t free, const std::string &what);

// Fails the row, and so the run.
inline void require(bool holds, const char *otherwise) {
    if (!holds)
        throw std::runtime_error(otherwise);
}

// "64", "4K", "2M", "1G": a size in a row's name.
std::string size_name(size_t bytes);

} // namespace bench
