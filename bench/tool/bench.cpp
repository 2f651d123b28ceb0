// SPDX-License-Identifier: Apache-2.0
// umsh-bench: runs the selected rows and prints them.
#include <cmath>
#include <cstdio>

#include "context/open_rows.h"
#include "harness/runner.h"
#include "launch/vendor.h"
#include "tool/command_line.h"
#include "tool/json.h"

namespace {

using bench::in_unit;
using bench::Outcome;
using tool::Json;

double speedup(const bench::Row &row) {
    return row.baseline->timing.median / row.result->median;
}

void add_timing(Json &to, const std::string &prefix, const bench::Unit &unit, const bench::Timing &timing) {
    to[prefix + "value"] = in_unit(unit, timing.median);
    to[prefix + "p99"] = in_unit(unit, timing.p99);
    to[prefix + "p999"] = in_unit(unit, timing.p999);
    to[prefix + "cpu_us"] = in_unit(bench::microseconds, timing.cpu);
}

Json measured_json(const Outcome &outcome) {
    const bench::Row &row = outcome.row;
    Json json;
    json["name"] = outcome.name;
    json["unit"] = row.unit.name;
    add_timing(json, "", row.unit, *row.result);
    json["baseline"] = json["baseline_value"] = json["speedup"] = nullptr;
    if (row.baseline) {
        json["baseline"] = row.baseline->name;
        json["speedup"] = speedup(row);
        add_timing(json, "baseline_", row.unit, row.baseline->timing);
    }
    for (const bench::NamedTiming &other : row.for_scale) {
        Json &entry = json["for_scale"].emplace_back();
        entry["name"] = other.name;
        add_timing(entry, "", row.unit, other.timing);
    }
    for (const auto &[name, value] : row.figures)
        json[name] = value;
    if (!row.note.empty())
        json["note"] = row.note;
    return json;
}

void print_report(const umsh_device_report &device, bool quick, const std::vector<Outcome> &outcomes) {
    Json json;
    json["device"] = device.name;
    json["device_id"] = device.id;
    json["driver"] = device.driver;
    json["version"] = umsh_version();
    json["quick"] = quick;
    json["rows"] = json["skipped"] = json["failed"] = Json::array();
    for (const Outcome &outcome : outcomes) {
        if (outcome.kind == Outcome::Kind::measured) {
            json["rows"].push_back(measured_json(outcome));
            continue;
        }
        Json &entry = json[outcome.kind == Outcome::Kind::skipped ? "skipped" : "failed"].emplace_back();
        entry["name"] = outcome.name;
        entry["reason"] = outcome.reason;
    }
    tool::print_json(json);
}

// One that is too long gets a line of its own, so that the columns stay aligned.
void print_label(const std::string &label) {
    constexpr int width = 52;
    const bool fits = label.size() <= width;
    if (!fits)
        std::puts(label.c_str());
    std::printf("%-*s", width, fits ? label.c_str() : "");
}

void print_heading(const umsh_device_report &device) {
    std::printf("%s: %s (%s)\n\n", device.id, device.name, device.driver);
    print_label("row");
    std::printf(" %10s %-4s %10s %10s %10s %8s\n", "median", "", "p99", "p99.9", "CPU us", "speedup");
}

// About four significant digits, and never an exponent.
void print_number(double value) {
    const double size = std::abs(value);
    std::printf(" %10.*f", size >= 1000 || size == 0 ? 0 : size >= 100 ? 1 : size >= 10 ? 2 : 3, value);
}

void print_timing(const std::string &label, const bench::Unit &unit, const bench::Timing &timing) {
    print_label(label);
    print_number(in_unit(unit, timing.median));
    std::printf(" %-4s", unit.name);
    print_number(in_unit(unit, timing.p99));
    print_number(in_unit(unit, timing.p999));
    print_number(in_unit(bench::microseconds, timing.cpu));
}

void print_row(const Outcome &outcome) {
    const bench::Row &row = outcome.row;
    if (outcome.kind != Outcome::Kind::measured) {
        const char *verdict = outcome.kind == Outcome::Kind::skipped ? "skipped" : "FAILED";
        std::printf("%s: %s: %s\n", outcome.name.c_str(), verdict, outcome.reason.c_str());
        return;
    }
    print_timing(outcome.name, row.unit, *row.result);
    if (row.baseline) {
        std::printf(" %7.2fx\n", speedup(row));
        print_timing("  baseline: " + row.baseline->name, row.unit, row.baseline->timing);
    }
    for (const bench::NamedTiming &other : row.for_scale) {
        std::putchar('\n');
        print_timing("  for scale: " + other.name, row.unit, other.timing);
    }
    std::putchar('\n');
    if (!row.note.empty())
        std::printf("  note: %s\n", row.note.c_str());
    for (const auto &[name, value] : row.figures) {
        print_label("  " + name);
        print_number(value);
        std::putchar('\n');
    }
}

int run_rows(const tool::BenchOptions &options) {
    const std::vector<bench::Entry> entries = bench::select(options.prefixes);
    if (options.list) {
        for (const bench::Entry &entry : entries)
            std::puts(entry.name.c_str());
        return EXIT_SUCCESS;
    }

    umsh_open_options open_options = options.open_options();
    // Held throughout, so that the vendor's runtime starts once and not for each row.
    const auto context = launch::make<umsh_context>(umsh_open, &open_options);
    const auto device = launch::ask<umsh_device_report>(umsh_context_info, context.get());
    if (device.backend == UMSH_BACKEND_OPENCL) {
        // So that the rows can share their kernels.
        open_options.opencl_context = launch::opencl_of(context.get()).context;
        launch::keep_opencl_builds();
    }
    if (!options.json)
        print_heading(device);

    std::vector<Outcome> outcomes;
    int status = EXIT_SUCCESS;
    for (const bench::Entry &entry : entries) {
        const Outcome &outcome = outcomes.emplace_back(bench::run(entry, open_options, options.quick));
        if (outcome.kind == Outcome::Kind::failed)
            status = EXIT_FAILURE;
        if (!options.json)
            print_row(outcome);
        std::fflush(stdout);
    }
    if (options.json)
        print_report(device, options.quick, outcomes);
    return status;
}

} // namespace

int main(int argc, char **argv) try {
    const tool::BenchOptions options = tool::parse_bench(argc, argv);
    if (!options.time_start)
        return tool::flushed(run_rows(options));
    bench::print_start_times(*options.time_start, options.open_options());
    return EXIT_SUCCESS;
} catch (const std::exception &error) {
    std::fprintf(stderr, "umsh-bench: %s\n", error.what());
    return dynamic_cast<const std::invalid_argument *>(&error) != nullptr ? tool::exit_usage : EXIT_FAILURE;
}
