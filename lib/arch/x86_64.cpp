// SPDX-License-Identifier: Apache-2.0
#include "arch/cache.h"

#include <cpuid.h>
#include <immintrin.h>

#include <cstring>

namespace umsh::arch {
namespace {

struct Cpu : Instructions {
    bool clflushopt;
    bool clwb;
    bool avx2;
    bool sse41;
};

Cpu identify_cpu() {
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    Cpu cpu{};
    __get_cpuid(1, &eax, &ebx, &ecx, &edx);
    cpu.line_size = size_t{(ebx >> 8U) & 0xFFU} * 8;
    if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0) {
        cpu.clflushopt = (ebx & bit_CLFLUSHOPT) != 0;
        cpu.clwb = (ebx & bit_CLWB) != 0;
    }
    __builtin_cpu_init();
    cpu.avx2 = __builtin_cpu_supports("avx2");
    cpu.sse41 = __builtin_cpu_supports("sse4.1");
    cpu.invalidate = cpu.clflushopt ? "clflushopt" : "clflush";
    cpu.clean = cpu.clwb ? "clwb" : cpu.invalidate;
    cpu.stream_store = cpu.avx2 ? "vmovntdq" : "movntdq";
    cpu.stream_load = cpu.avx2 ? "vmovntdqa" : cpu.sse41 ? "movntdqa" : "mfence, mov";
    cpu.stores_skip_cache = true;
    return cpu;
}

const Cpu &cpu() {
    static const Cpu found = identify_cpu();
    return found;
}

void evict_lines(const void *begin, size_t length) {
    if (cpu().clflushopt)
        for_each_line(begin, length, cpu().line_size, [](uintptr_t line) {
            asm volatile("clflushopt (%0)" ::"r"(line) : "memory");
        });
    else
        for_each_line(begin, length, cpu().line_size, [](uintptr_t line) {
            asm volatile("clflush (%0)" ::"r"(line) : "memory");
        });
}

void write_back_lines(const void *begin, size_t length) {
    if (cpu().clwb)
        for_each_line(begin, length, cpu().line_size, [](uintptr_t line) {
            asm volatile("clwb (%0)" ::"r"(line) : "memory");
        });
    else
        evict_lines(begin, length);
}

[[gnu::target("avx2")]] void store_blocks_avx2(std::byte *to, const std::byte *from, size_t length) {
    for (size_t at = 0; at < length; at += sizeof(__m256i))
        _mm256_stream_si256(reinterpret_cast<__m256i *>(to + at),
                            _mm256_loadu_si256(reinterpret_cast<const __m256i_u *>(from + at)));
}

void store_blocks_sse2(std::byte *to, const std::byte *from, size_t length) {
    for (size_t at = 0; at < length; at += sizeof(__m128i))
        _mm_stream_si128(reinterpret_cast<__m128i *>(to + at),
                         _mm_loadu_si128(reinterpret_cast<const __m128i_u *>(from + at)));
}

[[gnu::target("avx2")]] void load_blocks_avx2(std::byte *to, const std::byte *from, size_t length) {
    for (size_t at = 0; at < length; at += sizeof(__m256i))
        _mm256_storeu_si256(reinterpret_cast<__m256i_u *>(to + at),
                            _mm256_stream_load_si256(reinterpret_cast<const __m256i *>(from + at)));
}

[[gnu::target("sse4.1")]] void load_blocks_sse41(std::byte *to, const std::byte *from, size_t length) {
    auto *source = const_cast<std::byte *>(from); // GCC's intrinsic takes no const pointer
    for (size_t at = 0; at < length; at += sizeof(__m128i))
        _mm_storeu_si128(reinterpret_cast<__m128i_u *>(to + at),
                         _mm_stream_load_si128(reinterpret_cast<__m128i *>(source + at)));
}

} // namespace

const Instructions &instructions() {
    return cpu();
}

void clean(const void *begin, size_t length) {
    write_back_lines(begin, length); // ordered behind older stores to the same line
    drain_stores();
}

void invalidate(const void *begin, size_t length) {
    order_loads(); // an eviction that overtook the flag's load could be undone by a prefetch
    evict_lines(begin, length);
    order_loads();
}

void drain_stores() {
    asm volatile("sfence" ::: "memory");
}

void order_loads() {
    asm volatile("mfence" ::: "memory");
}

void stream_store(std::byte *to, const std::byte *from, size_t length) {
    const Blocks blocks(to, length);
    const auto store_part_of_line = [&](size_t begin, size_t end) {
        std::memcpy(to + begin, from + begin, end - begin);
        write_back_lines(to + begin, end - begin);
    };
    store_part_of_line(0, blocks.begin);
    (cpu().avx2 ? store_blocks_avx2 : store_blocks_sse2)(to + blocks.begin, from + blocks.begin,
                                                         blocks.end - blocks.begin);
    store_part_of_line(blocks.end, length);
    drain_stores();
}

void stream_load(std::byte *to, const std::byte *from, size_t length) {
    order_loads(); // a streaming buffer may still hold the last pass's bytes
    if (!cpu().sse41) {
        std::memcpy(to, from, length);
        return;
    }
    const Blocks blocks(from, length);
    std::memcpy(to, from, blocks.begin);
    (cpu().avx2 ? load_blocks_avx2 : load_blocks_sse41)(to + blocks.begin, from + blocks.begin,
                                                        blocks.end - blocks.begin);
    std::memcpy(to + blocks.end, from + blocks.end, length - blocks.end);
    order_loads(); // they are weakly ordered, so the caller's release alone would not cover them
}

} // namespace umsh::arch
