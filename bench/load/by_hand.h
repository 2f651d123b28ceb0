// SPDX-License-Identifier: Apache-2.0
// Loading without libumsh: the baselines. With `cuda`, a CUDA context must be current.
#pragma once

#include <fcntl.h>
#include <memory>
#include <unistd.h>

#include "harness/row.h"
#include "load/data_set.h"

namespace bench::load {

constexpr size_t page = 4096;

constexpr size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

// Throws with errno's text unless `succeeded`.
void expect(bool succeeded, const char *action, const std::string &path);

struct OpenFile {
    OpenFile(const std::string &path, int flags);
    OpenFile(const OpenFile &) = delete;
    ~OpenFile() { close(descriptor); }

    const int descriptor;
};

// Memory that is freed with its last owner.
using Buffer = std::shared_ptr<void>;

// `threads` take turns at pieces of `piece` bytes, from files opened once with `flags`.
void read_in_parallel(const DataSet &data, void *memory, unsigned threads, size_t piece, int flags);

// Huge pages, filled by 16 threads and then registered.
Buffer load_into_huge_pages(const DataSet &data, bool cuda, int flags = O_RDONLY);

#ifdef HAVE_CUDA
// cuMemHostAlloc, which is what cudaHostAlloc calls, and read() on one thread.
Buffer load_into_pinned_memory(const DataSet &data);

// A file mapped and registered read-only. The result points to its device address.
std::shared_ptr<uint64_t> map_and_register(const File &file);
#endif

} // namespace bench::load
