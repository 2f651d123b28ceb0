// SPDX-License-Identifier: Apache-2.0
// What the kernel says about the pages of a range.
#pragma once

#include <cstddef>

#include "pages.h"

namespace umsh {

struct PageFacts {
    size_t size = 0;       // of the range
    size_t huge_bytes = 0; // at least this many lie in huge pages
    size_t huge_page_bytes = 0;
    bool known = false; // the kernel accounts for these pages; a driver's mapping has no figures

    // The huge bytes that any `length` bytes of the range are sure to hold.
    size_t huge_bytes_in(size_t length) const;

    // Of most of the range.
    umsh_page_size page_size() const;
};

// From /proc/self/smaps, which takes time in proportion to the memory mapped below `address`.
PageFacts read_page_facts(const std::byte *address, size_t size);

// Where `page_size` asks for huge pages, fails unless all of `pages` are such.
void check_huge_pages(const Pages &pages, umsh_page_size page_size);

} // namespace umsh
