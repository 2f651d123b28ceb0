// SPDX-License-Identifier: Apache-2.0
// The files that the load benchmarks read: the same bytes as one large file or as many small ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <umsh/file.h>

namespace bench::load {

struct File {
    std::string path;
    size_t size;   // a multiple of 8
    size_t offset; // its place in memory, on a page boundary
};

// Files named 0, 1, 2... in a folder. Each 8-byte word of a file depends on its place in memory.
class DataSet {
public:
    // One file of `bytes`, or `count` of uneven sizes that have about as many in all.
    DataSet(std::string folder, size_t count, size_t bytes);

    void write() const;
    void cache() const;
    void evict() const;

    // Throws unless `memory` holds every file at its place.
    void check(const void *memory) const;

    // For `memory`, which may be null.
    std::vector<umsh_file_range> ranges(umsh_memory *memory) const;

    const std::string folder;
    std::vector<File> files;
    size_t bytes = 0; // of the files
    size_t span = 0;  // of the memory, a multiple of 2 MiB
    uint64_t sum = 0; // of all the files' words
};

} // namespace bench::load
