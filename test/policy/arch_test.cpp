// SPDX-License-Identifier: Apache-2.0
// The CPU's cache instructions: exact on every unaligned range, and fenced.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "arch/cache.h"

#ifdef CAN_SINGLE_STEP
#include "x86_trace.h"
#endif

#include "check.h"

namespace {

namespace arch = umsh::arch;

std::vector<uintptr_t> lines_holding(uintptr_t begin, size_t length, size_t line_size) {
    std::vector<uintptr_t> lines;
    for (uintptr_t byte = begin; byte < begin + length; ++byte)
        if (lines.empty() || byte % line_size == 0)
            lines.push_back(byte / line_size * line_size);
    return lines;
}

void each_line_of_a_range_is_visited_once(void **) {
    for (const size_t line_size : {32, 64, 128}) {
        for (uintptr_t begin = 4096; begin <= 4096 + line_size; ++begin) {
            for (size_t length = 0; length <= 2 * line_size + 1; ++length) {
                std::vector<uintptr_t> visited;
                arch::for_each_line(reinterpret_cast<void *>(begin), length, line_size,
                                    [&](uintptr_t line) { visited.push_back(line); });
                assert_true(visited == lines_holding(begin, length, line_size));
            }
        }
    }
}

void streaming_copies_are_exact(void **) {
    alignas(64) uint8_t source[320];
    alignas(64) uint8_t target[320];
    uint8_t expected[320];
    std::iota(std::begin(source), std::end(source), 1);
    for (const auto copy : {arch::stream_store, arch::stream_load}) {
        for (size_t to = 0; to <= 64; ++to) {
            const size_t from = to * 7 % 64; // every alignment too, but seldom the same
            for (size_t length = 0; length <= 200; ++length) {
                std::fill(std::begin(target), std::end(target), 0xEE);
                std::fill(std::begin(expected), std::end(expected), 0xEE);
                std::copy_n(source + from, length, expected + to);
                copy(reinterpret_cast<std::byte *>(target + to), reinterpret_cast<std::byte *>(source + from),
                     length);
                assert_int_equal(std::memcmp(target, expected, sizeof target), 0);
            }
        }
    }
}

void maintenance_keeps_the_data_and_stays_inside_its_pages(void **) {
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    auto *guarded =
        static_cast<uint8_t *>(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    uint8_t *bytes = guarded + page;
    assert_int_equal(mprotect(bytes, page, PROT_READ | PROT_WRITE), 0);
    uint8_t value = 0;
    for (const auto maintain : {arch::clean, arch::invalidate}) {
        for (const size_t length : {size_t{0}, size_t{1}, size_t{65}, page}) {
            std::memset(bytes, ++value, page);
            maintain(bytes, length);
            maintain(bytes + page - length, length);
            assert_int_equal(std::count(bytes, bytes + page, value), page);
        }
    }
    munmap(guarded, 3 * page);
}

#ifdef CAN_SINGLE_STEP
void maintenance_covers_every_line_between_its_fences(void **) {
    alignas(128) static std::byte bytes[512];
    const size_t line_size = arch::instructions().line_size;
    for (const size_t offset : {0, 1, 63}) {
        for (const size_t length : {1, 2, 64, 65, 200}) {
            const auto lines = lines_holding(reinterpret_cast<uintptr_t>(bytes + offset), length, line_size);

            const trace::Trace invalidated = trace::of([&] { arch::invalidate(bytes + offset, length); });
            assert_string_equal(invalidated.steps.c_str(),
                                ("M" + std::string(lines.size(), 'e') + "M").c_str());
            assert_true(invalidated.lines == lines);

            const trace::Trace cleaned = trace::of([&] { arch::clean(bytes + offset, length); });
            assert_int_equal(cleaned.steps.find('S'), lines.size());
            assert_true(cleaned.lines == lines);
        }
    }
}

// The ends of the range go through the cache, so they must not be left there.
void a_streaming_store_flushes_its_partial_lines(void **) {
    alignas(128) static std::byte bytes[512];
    const trace::Trace stored = trace::of([&] { arch::stream_store(bytes + 10, bytes + 256, 200); });
    const auto first = reinterpret_cast<uintptr_t>(bytes);
    assert_true(stored.lines == std::vector<uintptr_t>({first, first + 192}));
    assert_int_equal(stored.steps.back(), 'S');
}
#endif

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(each_line_of_a_range_is_visited_once),
        cmocka_unit_test(streaming_copies_are_exact),
        cmocka_unit_test(maintenance_keeps_the_data_and_stays_inside_its_pages),
#ifdef CAN_SINGLE_STEP
        cmocka_unit_test(maintenance_covers_every_line_between_its_fences),
        cmocka_unit_test(a_streaming_store_flushes_its_partial_lines),
#endif
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
