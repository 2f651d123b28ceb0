// SPDX-License-Identifier: Apache-2.0
// A file that is being read, and ways to reach its pages that never raise a signal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <sys/types.h>

#include "descriptor.h"
#include "memory/pages.h"

namespace umsh::files {

// The most that a thread holds beside the binding, cached or staged. Files are cut at its multiples, which
// splits none of the page cache's large pages.
constexpr size_t chunk_size = 2 * mebibyte;

// The bytes of a file from `begin` up to `end`.
struct Extent {
    uint64_t begin = 0;
    uint64_t end = 0;

    size_t size() const { return end - begin; }
    Extent in_whole_pages() const { return {begin & ~(base_page() - 1), round_up(end, base_page())}; }
};

// A regular file, as it was when the call began. It holds no descriptor, so that a batch may have any number.
class Source {
public:
    // Fails unless `path`, which stays the caller's, names a regular file.
    explicit Source(const char *path);

    // Resolves UMSH_WHOLE, and fails if the range passes the end.
    Extent extent(uint64_t offset, size_t length) const;

    // Fails if the path now names another file, and as unsupported if O_DIRECT is among `flags` in vain.
    Descriptor open(int flags = 0) const;

    // Fails if the file has shrunk to less than `end` bytes.
    void check_reaches(const Descriptor &file, uint64_t end) const;

    const char *path() const { return path_; }
    uint64_t size() const { return size_; }
    bool sparse() const { return sparse_; }

private:
    const char *path_;
    dev_t device_;
    ino_t inode_;
    uint64_t size_;
    bool sparse_;
};

// Whether the page cache is the file's only home, as on tmpfs.
bool lives_in_memory(const Descriptor &file);

// A read-only shared mapping of the pages that hold an extent.
class View final : public Pages {
public:
    // Fails as unsupported where the file system cannot map files.
    View(const Source &source, const Descriptor &file, Extent extent);
    ~View() override;

    std::byte *at(uint64_t file_offset) const { return address + (file_offset - begin_); }

    // Stops a fault from reading more than its own page.
    void forbid_readahead() const;

private:
    uint64_t begin_;
};

// Copies from a View. Like read(), it gives the bytes copied, or -1 with EFAULT where a load would raise
// SIGBUS.
ssize_t copy_from_view(void *to, const std::byte *from, size_t length);

} // namespace umsh::files
