// SPDX-License-Identifier: Apache-2.0
// What the kernel says about the pages of a range.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include "pages.h"

namespace umsh {

struct PageFacts {
    size_t size = 0;       // of the range
    size_t huge_bytes = 0; // at least this many lie in huge pages
    size_t huge_page_bytes = 0;
    bool known = false; // the kernel accounts for these pages; a driver's mapping has no figures
    uint64_t expiry_ns = 0;

    // The huge bytes that any `length` bytes of the range are sure to hold.
    size_t huge_bytes_in(size_t length) const;

    // Of most of the range.
    umsh_page_size page_size() const;
};

// Reading /proc/self/smaps takes time in proportion to the memory mapped below an address, so one reading
// serves every range for a second.
class PageCensus {
public:
    // One entry of smaps.
    struct Area {
        uintptr_t begin = 0;
        uintptr_t end = 0;
        size_t transparent_bytes = 0;
        size_t page_bytes = 0;
        bool accounted = false;
    };

    // For a range that has been mapped and faulted since `ready_ns`.
    PageFacts facts_of(const std::byte *address, size_t size, uint64_t ready_ns);

private:
    void read_up_to(uintptr_t end);

    std::mutex mutex_;
    std::vector<Area> areas_;
    uintptr_t read_to_ = 0;
    uint64_t begun_ns_ = 0;
    uint64_t expiry_ns_ = 0;
};

// Where `page_size` asks for huge pages, fails unless all of `pages` are such.
void check_huge_pages(const Pages &pages, umsh_page_size page_size);

} // namespace umsh
