// SPDX-License-Identifier: Apache-2.0
#include "source.h"

#include <cstdio>
#include <cstdlib>
#include <map>

#include <unistd.h>

#include "state.h"

namespace model {
namespace {

std::map<const void *, Place> places{{nullptr, {}}};

Place parse_place(const std::string &text) {
    const size_t colon = text.rfind(':');
    const std::string file = text.substr(0, colon);
    std::string inside; // the path from the last of these folders on
    for (const char *top : {"/test/model/", "/include/umsh/", "/lib/policy/"})
        if (const size_t at = file.rfind(top);
            at != std::string::npos && (inside.empty() || file.size() - at <= inside.size()))
            inside = file.substr(at + 1);
    return {inside, static_cast<unsigned>(std::atoi(&text[colon + 1]))};
}

} // namespace

// On x86-64 and arm64 alike, a frame holds its caller's frame and then the return address.
CallPath call_path(const void *frame) {
    CallPath path{};
    for (size_t depth = 0; depth < path.size() && is_on_a_stack(frame); ++depth) {
        const auto *record = static_cast<const void *const *>(frame);
        if (!is_on_a_stack(record[0]))
            break;
        path[depth] = record[1];
        frame = record[0];
    }
    return path;
}

bool Place::is_under_test() const {
    return !file.empty() && !file.starts_with("test/");
}

std::string Place::text() const {
    return file.substr(file.rfind('/') + 1) + ':' + std::to_string(line);
}

void look_up(const std::vector<CallPath> &paths) {
    std::vector<const void *> unknown;
    std::string command = "addr2line --exe=/proc/" + std::to_string(getpid()) + "/exe";
    for (const CallPath &path : paths) {
        for (const void *address : path) {
            if (!places.try_emplace(address).second)
                continue;
            char argument[24];
            std::snprintf(argument, sizeof argument, " %zx", reinterpret_cast<uintptr_t>(address) - 1);
            command += argument;
            unknown.push_back(address);
        }
    }
    if (unknown.empty())
        return;
    FILE *output = popen(command.c_str(), "r");
    char line[4096];
    for (const void *address : unknown)
        if (output != nullptr && std::fgets(line, sizeof line, output) != nullptr)
            places[address] = parse_place(line);
    if (output == nullptr || pclose(output) != 0) {
        std::fputs("the model needs addr2line, from binutils\n", stderr);
        std::abort();
    }
}

const Place &place_of(const void *address) {
    return places.at(address);
}

} // namespace model
