// SPDX-License-Identifier: Apache-2.0
// Both ways of listing the process's mappings, against a layout that is known.
#include <array>
#include <fcntl.h>
#include <random>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

#include "descriptor.h"
#include "share/areas.h"

#include "check.h"

namespace {

using umsh::Area;
using Pages = std::vector<Area>;

const auto page = static_cast<size_t>(getpagesize());
constexpr size_t count = 200;

// Page by page, since the kernel may merge neighbours.
Pages pages_listed(void (*list)(uintptr_t, const umsh::AreaVisitor &), uintptr_t begin, uintptr_t end) {
    Pages pages;
    pages.reserve(count);
    list(begin, [&](Area area) {
        for (uintptr_t at = std::max(begin, area.begin); at < std::min(end, area.end); at += page)
            pages.push_back({at, at + page, area.readable, area.writable, area.copies_on_write});
        return area.end < end;
    });
    return pages;
}

void a_random_layout_is_listed_from_any_page(void ** /*state*/) {
    const umsh::Descriptor file(memfd_create("a name with spaces", MFD_CLOEXEC));
    const umsh::Descriptor zero(open("/dev/zero", O_RDWR | O_CLOEXEC));
    auto *range =
        static_cast<char *>(mmap(nullptr, count * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    const auto end = reinterpret_cast<uintptr_t>(range) + count * page;
    std::mt19937 random(5);
    Pages expected;
    for (size_t index = 0; index < count; ++index) {
        const int access = std::array{PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE}[random() % 3];
        const int sharing = random() % 2 == 0 ? MAP_PRIVATE : MAP_SHARED;
        const int source = std::array{-1, file.get(), zero.get()}[random() % 3];
        void *mapped = mmap(range + index * page, page, access,
                            sharing | MAP_FIXED | (source < 0 ? MAP_ANONYMOUS : 0), source, 0);
        assert_ptr_equal(mapped, range + index * page);
        const auto at = reinterpret_cast<uintptr_t>(mapped);
        expected.push_back({at, at + page, access != PROT_NONE, (access & PROT_WRITE) != 0,
                            sharing == MAP_PRIVATE && source == file.get()});
    }
    for (size_t first = 0; first < count; first += 1 + random() % 20)
        for (const auto list : {umsh::visit_areas, umsh::read_areas})
            assert_true(pages_listed(list, expected[first].begin, end) ==
                        Pages(expected.begin() + first, expected.end()));
    munmap(range, count * page);
}

void nothing_lies_above_the_last_page(void ** /*state*/) {
    assert_true(pages_listed(umsh::visit_areas, UINTPTR_MAX - page, UINTPTR_MAX).empty());
}

} // namespace

int main() {
    const CMUnitTest tests[] = {cmocka_unit_test(a_random_layout_is_listed_from_any_page),
                                cmocka_unit_test(nothing_lies_above_the_last_page)};
    return cmocka_run_group_tests_name("areas", tests, nullptr, nullptr);
}
