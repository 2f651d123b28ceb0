// SPDX-License-Identifier: Apache-2.0
#include "text_file.h"

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>

#include "error.h"

namespace umsh {
namespace {

struct LineReader {
    ~LineReader() {
        std::free(line);
        if (file != nullptr)
            std::fclose(file);
    }

    FILE *file = nullptr;
    char *line = nullptr;
    size_t capacity = 0;
};

} // namespace

bool read_lines(const std::string &path, const std::function<bool(std::string_view)> &visit) {
    LineReader reader{std::fopen(path.c_str(), "re")};
    if (reader.file == nullptr) {
        // A passing shortage must not read as "no limit".
        if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
            fail_errno("cannot open %s", path.c_str());
        return false;
    }
    ssize_t length = 0;
    while ((length = getline(&reader.line, &reader.capacity, reader.file)) > 0) {
        std::string_view line(reader.line, static_cast<size_t>(length));
        line.remove_suffix(line.ends_with('\n') ? 1 : 0);
        if (!visit(line))
            return true;
    }
    if (std::feof(reader.file) == 0 && errno == ENOMEM)
        fail_errno("cannot read %s", path.c_str());
    return true;
}

std::optional<uint64_t> field(std::string_view line, std::string_view key) {
    const size_t digits = line.find_first_not_of(": \t", key.size());
    if (!line.starts_with(key) || digits == std::string_view::npos || (!key.empty() && digits == key.size()))
        return std::nullopt;
    uint64_t value = 0;
    if (std::from_chars(line.data() + digits, line.data() + line.size(), value).ec != std::errc{})
        return std::nullopt;
    return line.ends_with(" kB") ? value * 1024 : value;
}

std::optional<uint64_t> read_field(const std::string &path, std::string_view key) {
    std::optional<uint64_t> value;
    read_lines(path, [&](std::string_view line) { return !(value = field(line, key)); });
    return value;
}

} // namespace umsh
