// SPDX-License-Identifier: Apache-2.0
#include "trace.h"

#include <cstdarg>
#include <cstdio>

#include "source.h"
#include "state.h"

namespace model {

bool tracing = false;

namespace {

std::vector<std::string> steps;
std::vector<CallPath> paths;

// The library's innermost frames, or else the scenario's.
std::string describe(const CallPath &path) {
    std::string text = place_of(path[0]).text();
    for (size_t depth = 1; depth < 4 && place_of(path[depth]).is_under_test(); ++depth)
        text += " < " + place_of(path[depth]).text();
    return text;
}

} // namespace

void trace(const void *caller, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    steps.push_back(name_of_thread(current->id) + "  " + text);
    paths.push_back(call_path(caller));
}

std::string take_trace(bool with_places) {
    constexpr size_t column = 64;
    if (with_places)
        look_up(paths);
    std::string text;
    for (size_t index = 0; index < steps.size(); ++index) {
        std::string &step = steps[index];
        if (with_places)
            step +=
                std::string(step.size() < column ? column - step.size() : 1, ' ') + describe(paths[index]);
        text += step + '\n';
    }
    steps.clear();
    paths.clear();
    return text;
}

} // namespace model
