// SPDX-License-Identifier: Apache-2.0
// The default follows what is cached, and no method changes that.
#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <fstream>
#include <random>
#include <unistd.h>

#include "faults.h"
#include "fixture.h"

using namespace test;

namespace {

// The system may reclaim any page at any moment, whereas the library would fail every time.
template <typename Attempt>
bool ever(const Attempt &attempt) {
    for (int tries = 0; tries < 4; ++tries)
        if (attempt())
            return true;
    return false;
}

void the_default_reads_cached_parts_from_the_cache_and_the_rest_directly(void **state) {
    const File file("route", 16 * MiB);
    const Target target(state, file.size);
    const Options options;
    for (const size_t cached : {file.size, 6 * MiB, size_t{0}}) {
        const auto follows_the_cache = [&] {
            assert_loads(target, 0, file, 0, file.size, options);
            return options.report.buffered_bytes == cached;
        };
        assert_true(ever([&] {
            file.evict();
            file.cache(0, cached);
            const bool first = follows_the_cache();
            return first && follows_the_cache(); // a look at the cache must not change it
        }));
        assert_int_equal(options.report.method, cached < file.size ? UMSH_LOAD_DIRECT : UMSH_LOAD_BUFFERED);
        assert_string_equal(options.report.fallback, "");
    }
    // Cold reads overlap, whatever the number of CPUs.
    assert_int_equal(options.report.threads, 8);
}

// How much of the page cache the system itself has reclaimed since it started.
size_t reclaimed_bytes() {
    std::ifstream counters("/proc/vmstat");
    size_t pages = 0;
    for (std::string name; counters >> name >> pages;)
        if (name == "pgsteal_file")
            return pages * page_size();
    return 0;
}

// Whether a load adds at most `most_added` bytes to the cache, and takes none from it.
bool spares_the_cache(const Target &target, const File &file, const Options &options, size_t most_added) {
    const size_t reclaimed_before = reclaimed_bytes();
    const std::vector<unsigned char> before = file.cached_pages();
    assert_loads(target, 0, file, 0, file.size, options);
    const std::vector<unsigned char> after = file.cached_pages();
    const size_t reclaimed = reclaimed_bytes() - reclaimed_before;
    size_t added = 0;
    size_t lost = 0;
    for (size_t page = 0; page < before.size(); ++page) {
        added += after[page] > before[page] ? page_size() : 0;
        lost += after[page] < before[page] ? page_size() : 0;
    }
    print_message("method %u: %zu bytes added, %zu lost, %zu reclaimed by the system\n",
                  options.options.method, added, lost, reclaimed);
    return added <= most_added && lost <= reclaimed;
}

void every_method_leaves_a_patchy_cache_as_it_was(void **state) {
    const File file("patchy", 16 * MiB + 5);
    const Target target(state, file.size);
    std::mt19937_64 random(3);
    for (const umsh_load_method method : all_methods)
        assert_true(ever([&] {
            file.evict();
            file.cache(4 * MiB, 4 * MiB);
            for (int patch = 0; patch < 100; ++patch)
                file.cache(random() % (15 * MiB), 1 + random() % (5 * page_size()));
            return spares_the_cache(target, file, Options(method), 0);
        }));
}

// Each size puts the library's mapping of the file at another place in the kernel's 64 KiB blocks.
void cached_pages_stay_wherever_the_file_is_mapped(void **state) {
    for (size_t pages = 256; pages < 256 + 16; ++pages) {
        const File file("placed", pages * page_size());
        const Target target(state, file.size);
        assert_true(ever([&] {
            file.evict();
            file.cache(0, file.size / 2);
            return spares_the_cache(target, file, Options(UMSH_LOAD_BUFFERED), 0);
        }));
    }
}

// An ordinary read leaves a mark at which the kernel reads on, and so on to the end of the file.
void an_earlier_readers_readahead_is_not_carried_on(void **state) {
    const File file("marked", 64 * MiB);
    const Target target(state, file.size);
    for (const umsh_load_method method : all_methods)
        assert_true(ever([&] {
            file.evict();
            const int earlier = open(file.path, O_RDONLY);
            for (int step = 0; step < 32; ++step)
                assert_int_equal(read(earlier, target.host, 64 * KiB), 64 * KiB);
            close(earlier);
            target.reset();
            return spares_the_cache(target, file, Options(method, 1), 32 * MiB);
        }));
}

// Samples often find only cached pages, although a fifth of the file is missing.
void a_nearly_cached_file_does_not_fill_up_without_bound(void **state) {
    const Target target(state, 640 * MiB);
    for (const File::Contents contents : {File::patterned, File::holes}) {
        const File file("nearly", target.size, contents);
        assert_true(ever([&] {
            file.evict();
            for (size_t offset = 0; offset < file.size; offset += 640 * KiB)
                file.cache(offset, 512 * KiB);
            return spares_the_cache(target, file, Options(UMSH_LOAD_DEFAULT, 2), 36 * MiB);
        }));
    }
}

void a_load_holds_its_bytes_only_once(void **state) {
    const File file("once", 384 * MiB, File::holes);
    const umsh_file_range range{sizeof range, nullptr, 0, file.path, 0, UMSH_WHOLE};
    Faults faults;
    faults.direct_open_error = EINVAL; // the default's hardest case
    for (const umsh_load_method method : {UMSH_LOAD_DEFAULT, UMSH_LOAD_MAPPED}) {
        assert_ok(umsh_trim(context_of(state), 0));
        const size_t before = resident_bytes();
        size_t peak = 0;
        Options options(method);
        // Only the file's owner is told what is cached, so another user's load is measured at its end.
        const auto measure = [&] { peak = std::max(peak, resident_bytes() + file.cached_bytes()); };
        options.progress = [&](uint64_t done, uint64_t) {
            if (!as_another_user && done % (32 * MiB) == 0)
                measure();
            return false;
        };
        umsh_memory *memory = nullptr;
        assert_ok(as_reader([&] {
            return umsh_bind_files(context_of(state), UMSH_WHOLE, nullptr, &range, 1, &options.options,
                                   &memory);
        }));
        measure();
        umsh_unbind(memory);
        assert_in_range(peak - before, file.size / 2, file.size + 256 * MiB);
        assert_int_equal(file.cached_bytes(), 0);
    }
}

const CMUnitTest tests[] = {
    cmocka_unit_test(the_default_reads_cached_parts_from_the_cache_and_the_rest_directly),
    cmocka_unit_test(every_method_leaves_a_patchy_cache_as_it_was),
    cmocka_unit_test(cached_pages_stay_wherever_the_file_is_mapped),
    cmocka_unit_test(an_earlier_readers_readahead_is_not_carried_on),
    cmocka_unit_test(a_load_holds_its_bytes_only_once),
};

const CMUnitTest long_tests[] = {cmocka_unit_test(a_nearly_cached_file_does_not_fill_up_without_bound)};

} // namespace

const Tests test::page_cache_tests = tests;
const Tests test::wrong_guess_tests = long_tests;
