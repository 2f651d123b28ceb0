// SPDX-License-Identifier: Apache-2.0
#include "tool/command_line.h"

#include <CLI/CLI.hpp>

namespace tool {
namespace {

void add_common(CLI::App &app, CommonOptions &options) {
    app.set_version_flag("--version", app.get_name() + " " + umsh_version());
    app.add_flag("--json", options.json, "Print JSON instead of a table");
    app.add_flag("--quick", options.quick, "Take few samples, of small inputs");
    app.add_option("--device", options.device, "Such as cuda:0. Default: UMSH_DEVICE, else the best")
        ->type_name("ID");
    app.add_flag("--allow-observed", options.allow_observed, "Also use what the vendor does not guarantee");
}

void parse_or_exit(CLI::App &app, int argc, char **argv) {
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError &error) {
        std::exit(app.exit(error) == 0 ? EXIT_SUCCESS : exit_usage);
    }
}

} // namespace

umsh_open_options CommonOptions::open_options() const {
    umsh_open_options options{sizeof options};
    options.device = device.empty() ? nullptr : device.c_str();
    options.allow_observed = allow_observed ? 1 : 0;
    return options;
}

BenchOptions parse_bench(int argc, char **argv) {
    BenchOptions options;
    CLI::App app("Times libumsh beside the vendor's own methods, and checks the data.", "umsh-bench");
    add_common(app, options);
    app.add_flag("--list", options.list, "Name the rows without running them")->excludes("--json");
    app.add_option("PREFIX", options.prefixes, "Run only the rows whose names begin with one of these");
    app.add_option_function<std::string>("--time-start",
                                         [&](const std::string &name) { options.time_start = name; })
        ->group("");
    parse_or_exit(app, argc, argv);
    return options;
}

ProbeOptions parse_probe(int argc, char **argv) {
    ProbeOptions options;
    CLI::App app("Reports what this machine's CPU and GPU can share, and how surely.", "umsh-probe");
    add_common(app, options);
    app.add_flag("--matrix", options.matrix, "Run every write policy against every read policy");
    app.add_flag("--self-test", options.self_test, "Test each of the library's claims on this machine");
    parse_or_exit(app, argc, argv);
    return options;
}

int flushed(int status) {
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0)
        return status;
    std::fputs("the report could not be written to standard output\n", stderr);
    return EXIT_FAILURE;
}

} // namespace tool
