// SPDX-License-Identifier: Apache-2.0
/** @file
 * Loading and mapping files: umsh/file.h in C++. A `std::filesystem::path` converts to each path here.
 */
#ifndef UMSH_FILE_HPP
#define UMSH_FILE_HPP

#include <string>
#include <vector>

#include <umsh/file.h>
#include <umsh/memory.hpp>

namespace umsh {
inline namespace v1 {

/** The route that a load took. */
struct LoadReport {
    LoadMethod method{};         ///< The method that read the most bytes.
    uint32_t threads = 0;        ///< The most threads that read at once.
    uint64_t buffered_bytes = 0; ///< Read through the page cache.
    uint64_t mapped_bytes = 0;   ///< Copied from a mapping.
    uint64_t direct_bytes = 0;   ///< Read with `O_DIRECT`.
    uint64_t staged_bytes = 0;   ///< Those of the direct bytes that passed through an aligned buffer.
    std::string fallback{};      ///< Why the default left its first choice, or empty if it did not.
};

/** Options of load_file(), load_files() and bind_files(). */
struct LoadOptions {
    LoadMethod method{};          ///< Default: chosen for each part of each file.
    uint32_t threads = 0;         ///< At most this many, up to 64. Default: up to 32.
    Progress progress{};          ///< Follows the bytes loaded, on any of the load's threads.
    LoadReport *report = nullptr; ///< If not null, receives what was read, by a failed load too.
};

/** Options of map_file(). */
struct MapOptions {
    Progress progress{}; ///< Follows the pages as they are read in, on any thread.
};

/** A range of a file, and its place in a binding. */
struct FileRange {
    const Memory *memory = nullptr; ///< The binding. Null for bind_files().
    size_t offset = 0;              ///< Where in the binding the bytes go.
    std::string path{};             ///< The file.
    uint64_t file_offset = 0;       ///< Where in the file they begin.
    size_t length = whole;          ///< How many. Default: the rest of the file.
};

/** @cond */
namespace detail {

inline LoadReport load_report(const umsh_load_report &c) {
    return {from_c(c.method), c.threads,      c.buffered_bytes, c.mapped_bytes,
            c.direct_bytes,   c.staged_bytes, c.fallback};
}

inline umsh_load_options c_options(const LoadOptions &options, umsh_load_report &report) noexcept {
    auto c = sized<umsh_load_options>();
    c.method = to_c(options.method);
    c.threads = options.threads;
    set_progress(c, options.progress);
    c.report = &report;
    return c;
}

inline umsh_map_options c_options(const MapOptions &options) noexcept {
    auto c = sized<umsh_map_options>();
    set_progress(c, options.progress);
    return c;
}

// C would take such a path for a shorter one, and so read another file.
inline Result<> check_path(const std::string &path) noexcept {
    if (path.find('\0') != std::string::npos)
        return refuse(Status::invalid_argument, "a path has a null character after \"%s\"", path.c_str());
    return {};
}

inline Result<> check_paths(const std::vector<FileRange> &ranges) noexcept {
    for (const FileRange &range : ranges)
        if (Result<> checked = check_path(range.path); !checked)
            return checked;
    return {};
}

inline std::vector<umsh_file_range> c_ranges(const std::vector<FileRange> &ranges) {
    std::vector<umsh_file_range> all;
    all.reserve(ranges.size());
    for (const FileRange &range : ranges) {
        auto &c = all.emplace_back(sized<umsh_file_range>());
        c.memory = range.memory != nullptr ? range.memory->get() : nullptr;
        c.offset = range.offset;
        c.path = range.path.c_str();
        c.file_offset = range.file_offset;
        c.length = range.length;
    }
    return all;
}

// Runs `load` with the C options, and passes its report on.
template <typename Load>
auto run_load(const LoadOptions &options, Load load) {
    auto report = sized<umsh_load_report>();
    const umsh_load_options c = c_options(options, report);
    auto result = load(&c);
    if (options.report != nullptr)
        *options.report = load_report(report);
    return result;
}

} // namespace detail
/** @endcond */

/** Reads @p length bytes at @p file_offset of a file to @p offset in a binding: umsh_load_file(). */
inline Result<> load_file(const Memory &memory, size_t offset, const std::string &path,
                          uint64_t file_offset = 0, size_t length = whole, const LoadOptions &options = {}) {
    if (Result<> checked = detail::check_path(path); !checked)
        return std::move(checked).error();
    return detail::run_load(options, [&](const umsh_load_options *c) {
        return Result<>(umsh_load_file(memory.get(), offset, path.c_str(), file_offset, length, c));
    });
}

/** Like load_file(), for @p ranges that are read in parallel: umsh_load_files(). */
inline Result<> load_files(const std::vector<FileRange> &ranges, const LoadOptions &options = {}) {
    if (Result<> checked = detail::check_paths(ranges); !checked)
        return std::move(checked).error();
    return detail::run_load(options, [&](const umsh_load_options *c) {
        return Result<>(umsh_load_files(detail::c_ranges(ranges).data(), ranges.size(), c));
    });
}

/** Binds and loads at once: umsh_bind_files(). By default the binding ends where its last range does. */
inline Result<Memory> bind_files(const Context &context, const std::vector<FileRange> &ranges,
                                 size_t size = whole, const BindOptions &bind_options = {},
                                 const LoadOptions &load_options = {}) {
    if (Result<> checked = detail::check_paths(ranges); !checked)
        return std::move(checked).error();
    const umsh_bind_options bind = detail::c_options(bind_options);
    return detail::run_load(load_options, [&](const umsh_load_options *load) {
        return detail::create<Memory>(umsh_bind_files, context.get(), size, &bind,
                                      detail::c_ranges(ranges).data(), ranges.size(), load);
    });
}

/** Makes a read-only binding of a file's own pages, with no copy: umsh_map_file(). */
inline Result<Memory> map_file(const Context &context, const std::string &path, uint64_t file_offset = 0,
                               size_t length = whole, const MapOptions &options = {}) {
    if (Result<> checked = detail::check_path(path); !checked)
        return std::move(checked).error();
    const umsh_map_options c = detail::c_options(options);
    return detail::create<Memory>(umsh_map_file, context.get(), path.c_str(), file_offset, length, &c);
}

} // namespace v1
} // namespace umsh

#endif
