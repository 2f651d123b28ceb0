// SPDX-License-Identifier: Apache-2.0
// The CPU's cache instructions. Each call takes any unaligned range and includes the barriers it needs.
#pragma once

#include <cstddef>
#include <cstdint>

#include <umsh/plan_table.h>

namespace umsh::arch {

// What this CPU does for each call below.
struct Instructions : plan::Cpu {
    size_t line_size;
};

const Instructions &instructions();

// Writes dirty lines back to memory, before any later store is seen.
void clean(const void *begin, size_t length);

// Writes lines back and drops them, after every earlier access and before any later one.
void invalidate(const void *begin, size_t length);

// Empties the write-combining buffers before any later store is seen.
void drain_stores();

// Keeps later loads from uncached memory behind every earlier access.
void order_loads();

// Copies with non-temporal stores, and drains them.
void stream_store(std::byte *to, const std::byte *from, size_t length);

// Copies with non-temporal loads. They skip the cache only in write-combined or uncached memory.
void stream_load(std::byte *to, const std::byte *from, size_t length);

// Visits the address of each line that holds a byte of the range.
template <typename Visit>
[[gnu::always_inline]] inline void for_each_line(const void *begin, size_t length, size_t line_size,
                                                 Visit visit) {
    if (length == 0)
        return;
    const auto first = reinterpret_cast<uintptr_t>(begin);
    for (uintptr_t line = first & ~(line_size - 1); line < first + length; line += line_size)
        visit(line);
}

// A range cut into the bytes before its first aligned block, the whole blocks, and the rest.
struct Blocks {
    static constexpr size_t size = 64;

    Blocks(const void *address, size_t length) {
        const size_t gap = -reinterpret_cast<uintptr_t>(address) % size;
        begin = gap < length ? gap : length;
        end = length - (length - begin) % size;
    }

    size_t begin;
    size_t end;
};

} // namespace umsh::arch
