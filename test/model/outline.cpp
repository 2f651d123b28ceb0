// SPDX-License-Identifier: Apache-2.0
// The headers are formatted, so a function runs from a line that begins with UMSH_INLINE to a lone brace.
#include "outline.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

namespace model {
namespace {

using Names = std::set<std::string>;

struct Function {
    std::string file;
    unsigned first_line;
    std::string name;
    bool returns_nothing;
    std::vector<Names> calls; // of each line, from the first
    bool is_wrapper = false;
};

struct Outline {
    std::vector<Function> functions;
    Names ordering{"umsh_port_acquire",     "umsh_port_release",     "umsh_port_seq_cst",
                   "umsh_port_own_acquire", "umsh_port_own_release", "umsh_port_flush",
                   "umsh_port_invalidate",  "umsh_team_sync"};

    bool orders(const Names &names) const {
        return std::ranges::any_of(names, [&](const std::string &name) { return ordering.contains(name); });
    }

    bool only_orders(const Function &function) const {
        Names all;
        for (const Names &names : function.calls)
            all.insert(names.begin(), names.end());
        return function.returns_nothing && !all.empty() && std::ranges::includes(ordering, all);
    }
};

std::vector<std::string> lines_of(const std::string &file) {
    std::ifstream stream(SOURCE_ROOT "/" + file);
    std::vector<std::string> lines;
    for (std::string line; std::getline(stream, line);)
        lines.push_back(line);
    return lines;
}

Names names_called(const std::string &line) {
    Names names;
    const std::string code = line.substr(0, line.find("/*"));
    for (size_t at = code.find("umsh_"); at != std::string::npos; at = code.find("umsh_", at + 1)) {
        const size_t end = code.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789", at);
        if (end != std::string::npos && code[end] == '(')
            names.insert(code.substr(at, end - at));
    }
    return names;
}

void add_functions(const std::string &file, std::vector<Function> &functions) {
    bool inside = false;
    unsigned number = 0;
    for (const std::string &line : lines_of(file)) {
        ++number;
        const Names names = names_called(line);
        if (line.starts_with("UMSH_INLINE ") && !names.empty()) {
            functions.push_back(
                {file, number, *names.begin(), line.starts_with("UMSH_INLINE void "), {Names{}}});
            inside = true;
        } else if (inside) {
            functions.back().calls.push_back(names);
            inside = line != "}";
        }
    }
}

Outline read_outline() {
    const std::string folder = "include/umsh/device/";
    Outline found;
    for (const auto &entry : std::filesystem::directory_iterator(SOURCE_ROOT "/" + folder)) {
        const std::string name = entry.path().filename();
        if (!name.starts_with("port_") && !name.starts_with("cuda_"))
            add_functions(folder + name, found.functions);
    }
    for (size_t known = 0; known != found.ordering.size();) {
        known = found.ordering.size();
        for (Function &function : found.functions) {
            function.is_wrapper = found.only_orders(function);
            if (function.is_wrapper)
                found.ordering.insert(function.name);
        }
    }
    return found;
}

const Outline &outline() {
    static const Outline only = read_outline();
    return only;
}

} // namespace

bool is_in_wrapper(const Place &place) {
    return std::ranges::any_of(outline().functions, [&](const Function &function) {
        return function.is_wrapper && function.file == place.file &&
               place.line - function.first_line < function.calls.size();
    });
}

std::vector<Place> ordering_lines() {
    std::vector<Place> places;
    for (const Function &function : outline().functions)
        for (unsigned index = 0; index < function.calls.size(); ++index)
            if (outline().orders(function.calls[index]))
                places.push_back({function.file, function.first_line + index});
    return places;
}

bool is_excused(const Place &place) {
    const std::vector<std::string> lines = lines_of(place.file);
    for (unsigned number = place.line; number != 0; --number) {
        const std::string &line = lines.at(number - 1);
        const size_t start = line.find_first_not_of(' ');
        if (number != place.line &&
            (start == std::string::npos || (line[start] != '/' && line[start] != '*')))
            break;
        if (line.find(excuse) != std::string::npos)
            return true;
    }
    return false;
}

} // namespace model
