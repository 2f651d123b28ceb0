// SPDX-License-Identifier: Apache-2.0
// Prints a report as JSON, or as text for people. It compiles slowly: only each tool's main file includes it.
#pragma once

#include <algorithm>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

namespace tool {

using Json = nlohmann::ordered_json;

// A driver's strings need not be UTF-8.
inline void print_json(const Json &json) {
    std::puts(json.dump(2, ' ', false, Json::error_handler_t::replace).c_str());
}

inline std::string heading_for(std::string key) {
    std::replace(key.begin(), key.end(), '_', ' ');
    return key;
}

inline std::string cell_for(const Json &value) {
    if (value.is_string())
        return value.get<std::string>();
    if (value.is_boolean())
        return value.get<bool>() ? "yes" : "no";
    return value.is_null() ? "-" : value.dump();
}

using Table = std::vector<std::vector<std::string>>;

// An object is a line for each member. An array of like objects is a line for each, below their keys.
inline Table table_for(const Json &section) {
    Table table;
    if (section.is_object()) {
        for (const auto &member : section.items())
            table.push_back({heading_for(member.key()), cell_for(member.value())});
    } else if (section.is_array() && !section.empty()) {
        table.emplace_back();
        for (const auto &member : section.front().items())
            table.back().push_back(heading_for(member.key()));
        for (const Json &record : section) {
            table.emplace_back();
            for (const Json &value : record)
                table.back().push_back(cell_for(value));
        }
    } else {
        table.push_back({section.is_array() ? "none" : cell_for(section)});
    }
    return table;
}

inline void print_table(const Table &table) {
    std::vector<size_t> widths(table.front().size());
    for (const auto &cells : table)
        for (size_t column = 0; column < cells.size(); ++column)
            widths.at(column) = std::max(widths.at(column), cells[column].size());
    for (const auto &cells : table) {
        std::string line = "  ";
        for (size_t column = 0; column < cells.size(); ++column)
            line += cells[column] + std::string(widths[column] + 2 - cells[column].size(), ' ');
        std::puts(line.erase(line.find_last_not_of(' ') + 1).c_str());
    }
}

// Each member of the report is a section.
inline void print_text(const Json &report) {
    const char *gap = "";
    for (const auto &section : report.items()) {
        std::printf("%s[%s]\n", std::exchange(gap, "\n"), heading_for(section.key()).c_str());
        print_table(table_for(section.value()));
    }
}

} // namespace tool
