// SPDX-License-Identifier: Apache-2.0
// The command line of both tools. CLI11 compiles slowly, so only command_line.cpp sees it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <umsh/context.h>

namespace tool {

constexpr int exit_usage = 2;

struct CommonOptions {
    bool json = false;
    bool quick = false;
    std::string device;
    bool allow_observed = false;

    // Points into this object.
    umsh_open_options open_options() const;
};

struct BenchOptions : CommonOptions {
    bool list = false;
    std::vector<std::string> prefixes;
    std::optional<std::string> time_start; // See print_start_times().
};

struct ProbeOptions : CommonOptions {
    bool matrix = false;
    bool self_test = false;
};

// Both end the program on --help, --version or a mistake.
BenchOptions parse_bench(int argc, char **argv);
ProbeOptions parse_probe(int argc, char **argv);

// `status`, or a failure if the output could not be written in full.
int flushed(int status);

} // namespace tool
