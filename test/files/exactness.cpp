// SPDX-License-Identifier: Apache-2.0
// The right bytes arrive in the right place, and no others.
#include <cerrno>
#include <deque>
#include <random>
#include <sys/resource.h>
#include <sys/stat.h>

#include "faults.h"
#include "fixture.h"

using namespace test;

namespace {

// Often at or beside the edge of a sector, a page or a chunk.
size_t awkward(std::mt19937_64 &random, size_t most) {
    const size_t units[] = {1, 512, 4 * KiB, 4 * KiB, 2 * MiB};
    const size_t unit = units[random() % std::size(units)];
    const size_t near = (random() % (most + 1) >> (random() % 3 * 6)) / unit * unit;
    const size_t beside[] = {near, near, near + 1, near - 1};
    return std::min(most, beside[random() % std::size(beside)]);
}

void random_ranges_are_exact(void **state) {
    const File file("random", 5 * MiB + 777);
    const Target target(state, 6 * MiB);
    std::mt19937_64 random(1);
    for (int round = 0; round < 160; ++round) {
        const size_t file_offset = awkward(random, file.size);
        const size_t length = awkward(random, file.size - file_offset);
        size_t offset = awkward(random, target.size - length - 4 * KiB);
        if (random() % 2 == 0) // in step with the file, as direct reads need
            offset = offset / (4 * KiB) * (4 * KiB) + file_offset % (4 * KiB);
        if (random() % 2 == 0) {
            file.evict();
            file.cache(awkward(random, file.size / 2), awkward(random, file.size / 2));
        }
        assert_loads(target, offset, file, file_offset, length,
                     Options(all_methods[round % 4], random() % 5));
    }
}

void short_reads_and_interruptions_lose_nothing(void **state) {
    const File file("unsteady", 9 * MiB + 123);
    const Target target(state, 10 * MiB);
    for (const umsh_load_method method : all_methods)
        for (const size_t file_offset : {0, 1, 4096, 70001})
            for (const size_t offset : {file_offset, size_t{3}}) {
                if (method == UMSH_LOAD_DIRECT && !file.takes_direct_io())
                    continue;
                file.evict();
                Faults faults;
                faults.unsteady = true;
                const size_t length = file.size - file_offset;
                const Options options(method);
                assert_ok(as_reader([&] {
                    return umsh_load_file(target.memory, offset, file.path, file_offset, length,
                                          &options.options);
                }));
                assert_true(faults.injected > 0);
                file.assert_holds(file_offset, target.host + offset, length);
                target.assert_untouched(0, offset);
                target.assert_untouched(offset + length, target.size);
                target.reset();
            }
}

// Long enough for direct reads to span several chunks, and for threads to take lanes through fresh pages.
void long_ranges_are_exact_by_every_route(void **state) {
    const File file("long", 51 * MiB + 123);
    const umsh_file_range range{sizeof range, nullptr, 0, file.path, 0, UMSH_WHOLE};
    const Options seven(UMSH_LOAD_DEFAULT, 7);
    assert_ok(umsh_trim(context_of(state), 0));
    const auto fresh = launch::make<umsh_memory>(umsh_bind_files, context_of(state), UMSH_WHOLE, nullptr,
                                                 &range, 1, &seven.options);
    file.assert_holds(0, launch::host<unsigned char>(fresh), file.size);

    const Target target(state, 52 * MiB);
    file.evict();
    Faults faults;
    faults.longest_read = 3 * MiB + 100;
    const auto load_ragged = [&] {
        assert_loads(target, 77, file, 4 * KiB + 77, file.size - 5 * KiB, Options());
    };
    load_ragged();
    faults.unpinnable = target.host;
    faults.unpinnable_size = target.size;
    load_ragged();
    faults.direct_read_error = EINVAL;
    load_ragged();
}

void whole_means_the_rest_of_the_file(void **state) {
    const File file("whole", 10000);
    const Target target(state, 20000);
    assert_ok(umsh_load_file(target.memory, 7, file.path, 100, UMSH_WHOLE, nullptr));
    file.assert_holds(100, target.host + 7, 9900);
    target.assert_untouched(9907, target.size);
}

void empty_ranges_write_nothing(void **state) {
    const File empty("empty", 0);
    const File file("some", 100);
    const Target target(state, 100);
    assert_ok(load(target, empty, Options()));
    assert_ok(umsh_load_file(target.memory, 100, file.path, 100, UMSH_WHOLE, nullptr));
    assert_ok(umsh_load_files(nullptr, 0, nullptr));
    target.assert_untouched(0, target.size);
}

void holes_read_as_zeros_past_4_gib_and_stay_holes(void **state) {
    File file("sparse", 5 * GiB + 5, File::holes);
    for (const uint64_t island : {4 * GiB - 3 * MiB, 4 * GiB - 1000, 4 * GiB + 3 * MiB + 1, 5 * GiB - 2995})
        file.fill(island, 3000);
    file.evict();
    const auto blocks = [&] {
        struct stat status {};
        assert_int_equal(stat(file.path, &status), 0);
        return status.st_blocks;
    };
    const blkcnt_t before = blocks();
    const Target target(state, 11 * MiB);
    for (const umsh_load_method method : all_methods) {
        assert_loads(target, 0, file, 4 * GiB - 5 * MiB, 10 * MiB, Options(method));
        assert_loads(target, 9, file, 5 * GiB - 3 * MiB, 3 * MiB + 5, Options(method));
    }
    assert_int_equal(blocks(), before);
}

void a_batch_fills_several_bindings_from_more_files_than_can_be_open(void **state) {
    std::mt19937_64 random(2);
    std::deque<File> files;
    const Target targets[] = {{state, 8 * MiB}, {state, 8 * MiB}};
    std::vector<umsh_file_range> ranges;
    size_t ends[] = {0, 0};
    for (size_t index = 0; index < 200; ++index) {
        const File &file =
            files.emplace_back(("part" + std::to_string(index)).c_str(), random() % 70000 + 10);
        ranges.push_back(
            {sizeof ranges[0], targets[index % 2].memory, ends[index % 2], file.path, 10, UMSH_WHOLE});
        ends[index % 2] += file.size - 10;
        if (index % 16 == 0)
            file.evict();
    }
    rlimit usual{};
    getrlimit(RLIMIT_NOFILE, &usual);
    const rlimit few{static_cast<rlim_t>(files.back().descriptor()) + 40, usual.rlim_max};
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &few), 0);
    const umsh_status status =
        as_reader([&] { return umsh_load_files(ranges.data(), ranges.size(), nullptr); });
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_ok(status);
    for (size_t index = 0; index < files.size(); ++index)
        files[index].assert_holds(10, targets[index % 2].host + ranges[index].offset, files[index].size - 10);
    targets[0].assert_untouched(ends[0], targets[0].size);
    targets[1].assert_untouched(ends[1], targets[1].size);
}

void binding_and_loading_at_once_is_exact_on_fresh_and_reused_pages(void **state) {
    const File first("first", 5 * MiB + 3);
    const File second("second", 1000);
    umsh_bind_options zeroed{sizeof zeroed};
    zeroed.zeroed = 1;
    assert_ok(umsh_trim(context_of(state), 0));
    for (const size_t length : {first.size - 1, first.size - 1, size_t{500}}) {
        first.evict();
        const umsh_file_range ranges[] = {{sizeof ranges[0], nullptr, 2000, first.path, 1, length},
                                          {sizeof ranges[0], nullptr, 0, second.path, 0, UMSH_WHOLE}};
        const Options options;
        const auto memory = launch::make<umsh_memory>(umsh_bind_files, context_of(state), UMSH_WHOLE, &zeroed,
                                                      ranges, 2, &options.options);
        umsh_binding_report report{sizeof report};
        assert_ok(umsh_binding_info(memory.get(), &report));
        assert_int_equal(report.size, 2000 + length);
        assert_int_equal(options.report.buffered_bytes + options.report.direct_bytes, 1000 + length);

        auto *host = launch::host<unsigned char>(memory);
        first.assert_holds(1, host + 2000, length);
        second.assert_holds(0, host, 1000);
        assert_memory_equal(host + 1000, std::vector<char>(1000).data(), 1000);
        std::memset(host, untouched, report.size);
    }
}

const CMUnitTest tests[] = {
    cmocka_unit_test(random_ranges_are_exact),
    cmocka_unit_test(short_reads_and_interruptions_lose_nothing),
    cmocka_unit_test(long_ranges_are_exact_by_every_route),
    cmocka_unit_test(whole_means_the_rest_of_the_file),
    cmocka_unit_test(empty_ranges_write_nothing),
    cmocka_unit_test(holes_read_as_zeros_past_4_gib_and_stay_holes),
    cmocka_unit_test(a_batch_fills_several_bindings_from_more_files_than_can_be_open),
    cmocka_unit_test(binding_and_loading_at_once_is_exact_on_fresh_and_reused_pages),
};

void one_range_may_be_longer_than_4_gib(void **state) {
    File file("large", 4 * GiB + 6 * MiB + 1, File::holes);
    for (const uint64_t island : {size_t{0}, 2 * GiB - 9, 4 * GiB - 9, file.size - 5000})
        file.fill(island, 5000);
    const umsh_file_range range{sizeof range, nullptr, 0, file.path, 0, UMSH_WHOLE};
    const auto memory = launch::make<umsh_memory>(umsh_bind_files, context_of(state), UMSH_WHOLE, nullptr,
                                                  &range, 1, nullptr);
    auto *host = launch::host<unsigned char>(memory);
    file.assert_holds(0, host, file.size);
    assert_ok(umsh_load_file(memory.get(), 4 * GiB + MiB, file.path, 0, 5000, nullptr));
    file.assert_holds(0, host + 4 * GiB + MiB, 5000);
}

const CMUnitTest large[] = {cmocka_unit_test(one_range_may_be_longer_than_4_gib)};

} // namespace

const Tests test::exactness_tests = tests;
const Tests test::large_tests = large;
