// SPDX-License-Identifier: Apache-2.0
// The text files of /proc and /sys.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace umsh {

// Passes each line, without its newline, until `visit` returns false. False if there is no such file to read.
bool read_lines(const std::string &path, const std::function<bool(std::string_view)> &visit);

// The number in a line such as "MemAvailable:  12 kB" that begins with the whole word `key`, in bytes.
std::optional<uint64_t> field(std::string_view line, std::string_view key);

// The first such number in a file. An empty key takes a file that holds just a number.
std::optional<uint64_t> read_field(const std::string &path, std::string_view key = {});

} // namespace umsh
