// SPDX-License-Identifier: Apache-2.0
// The command line of both tools. CLI11 compiles slowly, so only command_line.cpp sees it.
#pragma once

#include <string>
#include <vector>

#include <umsh/context.h>

namespace tool {

constexpr int exit_usage = 2;

struct CommonOptions {
    bool json = false;
    std::string device;
    bool allow_observed = false;

    // Points into this object.
    umsh_open_options open_options() const;
};

struct BenchOptions : CommonOptions {
    bool quick = false;
    bool list = false;
    std::vector<std::string> prefixes;
};

struct ProbeOptions : CommonOptions {
    bool matrix = false;
    bool self_test = false;
};

// Both end the program on --help, --version or a mistake.
BenchOptions parse_bench(int argc, char **argv);
ProbeOptions parse_probe(int argc, char **argv);

} // namespace tool
