// SPDX-License-Identifier: Apache-2.0
// The ways to read an extent of a file. Each writes exactly its bytes at `to`, or fails; UMSH_UNSUPPORTED
// means that another may succeed. None starts to read ahead of the extent.
#pragma once

#include "source.h"

namespace umsh::files {

struct Transfer {
    const Source &source;
    const Descriptor &file;
    Extent extent;
    std::byte *to;

    Transfer part(uint64_t begin, uint64_t end) const {
        return {source, file, {begin, end}, to + (begin - extent.begin)};
    }
};

// Whether the bytes have the same place in their pages at `to` as in the file, as direct reads need.
inline bool in_step(const std::byte *to, Extent extent) {
    return (reinterpret_cast<uintptr_t>(to) - extent.begin) % base_page() == 0;
}

void read_buffered(const Transfer &transfer);

// `cold` says that some of the pages are not cached.
void read_mapped(const Transfer &transfer, bool cold);

// From a file opened with O_DIRECT. Returns how many bytes had to be staged for want of alignment.
size_t read_direct(const Transfer &transfer);

// Likewise, all through an aligned buffer.
void read_staged(const Transfer &transfer);

} // namespace umsh::files
