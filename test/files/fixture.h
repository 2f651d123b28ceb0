// SPDX-License-Identifier: Apache-2.0
// Scratch files with known contents. Paths are relative: the tests run in a folder of their own.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "launch/owners.h"

#include "check.h"

#define fail_with(format, ...) (print_error(format "\n", __VA_ARGS__), _fail(__FILE__, __LINE__))

namespace test {

constexpr size_t KiB = 1024;
constexpr size_t MiB = 1024 * KiB;
constexpr size_t GiB = 1024 * MiB;
constexpr unsigned char untouched = 0xa5;
constexpr umsh_load_method all_methods[] = {UMSH_LOAD_DEFAULT, UMSH_LOAD_BUFFERED, UMSH_LOAD_MAPPED,
                                            UMSH_LOAD_DIRECT};

// Each file of tests has one.
using Tests = std::span<const CMUnitTest>;
extern const Tests exactness_tests, error_tests, fallback_tests, page_cache_tests, map_tests, large_tests,
    wrong_guess_tests;

// Whether loads are made as a user who may read the files but not write them.
extern bool as_another_user;

size_t page_size();

// A file that is removed with the object.
class File {
public:
    enum Contents { patterned, holes };

    File(const char *name, uint64_t size, Contents contents = patterned);
    File(const File &) = delete;
    ~File();

    // Writes the pattern, in which every byte depends on the file and on its place.
    void fill(uint64_t offset, size_t length);
    void truncate(uint64_t to) const;

    // Fails unless `bytes` are those of the file. It does not read the file.
    void assert_holds(uint64_t offset, const unsigned char *bytes, size_t length) const;

    bool takes_direct_io() const;
    void evict() const;
    void cache(uint64_t offset, size_t length) const; // just those pages
    std::vector<unsigned char> cached_pages() const;
    size_t cached_bytes() const;
    int descriptor() const { return descriptor_; }

    const std::string name;
    const char *const path = name.c_str();
    const uint64_t size;

private:
    void expected(uint64_t offset, unsigned char *bytes, size_t length) const;

    int descriptor_;
    uint64_t seed_;
    std::vector<std::pair<uint64_t, uint64_t>> filled_;
};

// A binding full of `untouched`.
struct Target {
    Target(void **state, size_t bytes);
    void reset() const { std::memset(host, untouched, size); }
    void assert_untouched(size_t begin, size_t end) const;

    launch::Owner<umsh_memory> owner;
    umsh_memory *memory;
    unsigned char *host;
    size_t size;
};

// Options that lead to a report and to a progress function, which returns whether to cancel.
struct Options {
    explicit Options(umsh_load_method method = UMSH_LOAD_DEFAULT, uint32_t threads = 0);
    Options(const Options &) = delete;

    umsh_load_options options;
    umsh_load_report report{sizeof report};
    std::function<bool(uint64_t done, uint64_t total)> progress;
};

// Runs `call` as the user who loads.
umsh_status as_reader(const std::function<umsh_status()> &call);

// Loads all of a file to the start of a binding.
umsh_status load(const Target &target, const File &file, const Options &options);

// Loads a range, and checks it and all else in the binding.
void assert_loads(const Target &target, size_t offset, const File &file, uint64_t file_offset, size_t length,
                  const Options &options);

} // namespace test
