// SPDX-License-Identifier: Apache-2.0
// Finding out which pages of a file are cached, and leaving the cache as it was found.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "source.h"

namespace umsh::files {

// What the page cache held of an extent before the load.
struct Residency {
    std::vector<Extent> cold; // the runs of whole pages that it lacked
    bool sampled = false;     // the kernel would not say, so `cold` is a guess: all of it, or nothing

    size_t cold_bytes() const;
};

// A part of a range, within one multiple of chunk_size.
struct Chunk {
    size_t range; // its index in the call
    Extent extent;
    Residency before{};
};

// Chunks that follow one another in a range.
using Chunks = std::span<Chunk>;

inline Extent extent_of(Chunks chunks) {
    return {chunks.front().extent.begin, chunks.back().extent.end};
}

// Fills `before` in.
void survey(const Source &source, const Descriptor &file, Chunks chunks);

// Drops those of a chunk's pages that are known not to have been cached before.
void drop_new_pages(const Descriptor &file, const Chunk &chunk);

// Where only a guess is known, drops what is read of an extent during its lifetime, and nothing else. The
// kernel maps the cached neighbours of each page that faults, and drops no page that is mapped.
class CacheKeeper {
public:
    CacheKeeper(const Source &source, const Descriptor &file, const Chunk &chunk);
    ~CacheKeeper();

private:
    const Descriptor &file_;
    Extent pages_;
    std::optional<View> view_; // empty if the cached pages could not be held
};

// How much this thread has had read from storage.
uint64_t bytes_fetched();

} // namespace umsh::files
