// SPDX-License-Identifier: Apache-2.0
// Barriers are outer-shareable or wider: nothing promises that a GPU lies in the inner domain.
#include "arch/cache.h"

#include <cstring>

namespace umsh::arch {
namespace {

size_t smallest_line() {
    uint64_t cache_type = 0;
    asm("mrs %0, ctr_el0" : "=r"(cache_type));
    return size_t{4} << ((cache_type >> 16U) & 0xFU);
}

// Only a DSB waits for cache maintenance.
void finish_maintenance() {
    asm volatile("dsb sy" ::: "memory");
}

template <typename CopyBlock>
void copy_by_blocks(std::byte *to, const std::byte *from, size_t length, Blocks blocks, CopyBlock copy) {
    std::memcpy(to, from, blocks.begin);
    for (size_t at = blocks.begin; at < blocks.end; at += Blocks::size)
        copy(to + at, from + at);
    std::memcpy(to + blocks.end, from + blocks.end, length - blocks.end);
}

} // namespace

const Instructions &instructions() {
    static const Instructions found{plan::arm64, smallest_line()};
    return found;
}

void clean(const void *begin, size_t length) {
    for_each_line(begin, length, instructions().line_size, // ordered behind older stores to the same line
                  [](uintptr_t line) { asm volatile("dc cvac, %0" ::"r"(line)
                                                    : "memory"); });
    finish_maintenance();
}

void invalidate(const void *begin, size_t length) {
    order_loads(); // an eviction that overtook the flag's load could be undone by a prefetch
    for_each_line(begin, length, instructions().line_size, [](uintptr_t line) {
        asm volatile("dc civac, %0" ::"r"(line) : "memory");
    });
    finish_maintenance();
}

void drain_stores() {
    asm volatile("dsb st" ::: "memory");
}

void order_loads() {
    asm volatile("dmb osh" ::: "memory");
}

void stream_store(std::byte *to, const std::byte *from, size_t length) {
    copy_by_blocks(to, from, length, Blocks(to, length), [](std::byte *block, const std::byte *source) {
        asm volatile("ldp q0, q1, [%1]\n\tldp q2, q3, [%1, #32]\n\t"
                     "stnp q0, q1, [%0]\n\tstnp q2, q3, [%0, #32]" ::"r"(block),
                     "r"(source)
                     : "v0", "v1", "v2", "v3", "memory");
    });
    drain_stores();
}

void stream_load(std::byte *to, const std::byte *from, size_t length) {
    order_loads(); // LDNP ignores even address dependencies
    copy_by_blocks(to, from, length, Blocks(from, length), [](std::byte *target, const std::byte *block) {
        asm volatile("ldnp q0, q1, [%1]\n\tldnp q2, q3, [%1, #32]\n\t"
                     "stp q0, q1, [%0]\n\tstp q2, q3, [%0, #32]" ::"r"(target),
                     "r"(block)
                     : "v0", "v1", "v2", "v3", "memory");
    });
}

} // namespace umsh::arch
