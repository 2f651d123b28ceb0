// SPDX-License-Identifier: Apache-2.0
// Kernels' reads and writes: exact at kernel boundaries, and fresh while they run.
#include <algorithm>
#include <array>
#include <random>
#include <thread>
#include <vector>

#include <umsh/device/layout.h>

#include "launch/owners.h"
#include "matrix/matrix.h"

#include "check.h"

extern const launch::Kernels policy_kernels;

namespace {

uint32_t scaled(uint32_t count) {
    const char *scale = std::getenv("UMSH_TEST_SCALE");
    return scale == nullptr ? count : static_cast<uint32_t>(count * std::strtod(scale, nullptr));
}

void bulk_copies_are_exact_in_every_mode(void **state) {
    constexpr uint32_t slice = 1024;
    constexpr uint32_t job_count = 256;
    constexpr size_t size = size_t{slice} * job_count;
    umsh_context *context = test::context_of(state);
    launch::Program program(context, policy_kernels);
    const auto source = launch::bind(context, size);
    const auto target = launch::bind(context, size);
    const auto jobs = launch::bind(context, job_count * sizeof(std::array<uint32_t, 4>));
    std::mt19937 random(1);
    const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
    std::generate_n(launch::host<uint8_t>(source), size, [&] { return static_cast<uint8_t>(random()); });

    for (const auto &[kernel, threads] :
         {std::pair{"copy_as_block", 7U}, {"copy_as_thread", 1U}, {"copy_directly", 32U}}) {
        std::vector<uint8_t> expected(size, 0xEE);
        std::fill_n(launch::host<uint8_t>(target), size, 0xEE);
        for (uint32_t job = 0; job < job_count; ++job) {
            const uint32_t length = below(job / 16 % 2 == 0 ? 40 : slice - 32);
            const uint32_t from = job * slice + below(32);
            const uint32_t to = job * slice + (job / 32 % 2 == 0 ? below(32) : from % slice);
            launch::host<std::array<uint32_t, 4>>(jobs)[job] = {from, to, length, job % 16};
            std::copy_n(launch::host<uint8_t>(source) + from, length, &expected[to]);
        }
        program.run(kernel, job_count, threads, source, target, jobs);
        assert_int_equal(std::memcmp(umsh_host_pointer(target.get()), expected.data(), size), 0);
    }
}

void words_are_exact_in_every_mode(void **state) {
    constexpr size_t words_in_line = 16;
    constexpr size_t words = 16 * words_in_line;
    launch::Program program(test::context_of(state), policy_kernels);
    const auto lines = launch::bind(test::context_of(state), words * sizeof(uint64_t));
    std::fill_n(launch::host<uint64_t>(lines), words, 0x12345678FFFFFFFF);
    program.run("add_one_to_words", 1, 16, lines);
    for (size_t word = 0; word < words; ++word) {
        const size_t place = word % words_in_line;
        assert_int_equal(launch::host<uint64_t>(lines)[word], place == 0   ? 0x1234567900000000
                                                              : place == 1 ? 0x12345679FFFFFFFF
                                                                           : 0x12345678FFFFFFFF);
    }
}

void rewrite_and_compare(launch::Program &program, umsh_memory *memory, uint32_t rewrites) {
    std::mt19937_64 random(rewrites);
    std::array<uint64_t, 100> words{};
    for (uint32_t rewrite = 0; rewrite < rewrites; ++rewrite) {
        uint64_t expected = 0;
        for (uint64_t &word : words)
            expected = expected * 31 + (word = random());
        assert_ok(umsh_write(memory, 0, words.data(), sizeof words, nullptr));
        program.run("checksum", 1, 1, memory, static_cast<uint32_t>(words.size()));
        uint64_t sum = 0;
        assert_ok(umsh_read(memory, sizeof words, &sum, sizeof sum, nullptr));
        assert_int_equal(sum, expected);
    }
}

// The device's bindings that allocate: each route, and each CPU cache mode.
std::vector<umsh_bind_options> every_binding(umsh_context *context, umsh_scope scope) {
    std::vector<umsh_bind_options> found;
    for (unsigned route = UMSH_ROUTE_SYSTEM; route < UMSH_ROUTE_DMA_BUF; ++route) {
        for (const umsh_cpu_cache cache :
             {UMSH_CPU_CACHE_DEFAULT, UMSH_CPU_CACHE_WRITE_COMBINED, UMSH_CPU_CACHE_UNCACHED}) {
            const umsh_bind_options options{
                sizeof options, {.scope = scope}, umsh_route{route}, {.cpu_cache = cache}};
            umsh_plan_report plan{sizeof plan};
            if (umsh_plan(context, &options, &plan) == UMSH_OK)
                found.push_back(options);
        }
    }
    return found;
}

void checksums_agree_over_rewrites_of_one_buffer(void **state) {
    umsh_context *context = test::context_of(state);
    launch::Program program(context, policy_kernels);
    rewrite_and_compare(program, launch::bind(context, 4096).get(), 10'000);
    const std::vector<umsh_bind_options> bindings = every_binding(context, UMSH_SCOPE_KERNEL_BOUNDARY);
    assert_false(bindings.empty());
    for (const umsh_bind_options &options : bindings)
        rewrite_and_compare(program, launch::bind(context, 4096, &options).get(), scaled(100));
}

void no_promised_pair_of_policies_is_stale(void **state) {
    umsh_context *context = test::context_of(state);
    umsh_device_report device{sizeof device};
    assert_ok(umsh_context_info(context, &device));
    const std::vector<umsh_bind_options> bindings = every_binding(context, UMSH_SCOPE_RUNNING_KERNEL);
    if (bindings.empty())
        skip();
    for (const umsh_bind_options &options : bindings) {
        const std::vector<matrix::Cell> cells = matrix::run(context, scaled(50), options);
        assert_int_equal(cells.size(), 18);
        unsigned promised = 0;
        for (const matrix::Cell &cell : cells) {
            if (cell.stale != 0)
                print_message("%s, %s, to the %s: write %s, read %s: %lu of %lu stale\n",
                              umsh_route_name(options.route),
                              umsh_cpu_cache_name(options.attributes.cpu_cache),
                              cell.direction == UMSH_TO_GPU ? "GPU" : "CPU", umsh_write_mode_name(cell.write),
                              umsh_read_mode_name(cell.read), cell.stale, cell.rounds);
            assert_false(cell.contradicts());
            promised += cell.evidence >= UMSH_EVIDENCE_OBSERVED && cell.rounds != 0 ? 1 : 0;
        }
        assert_true(promised >= 4);
        if (device.backend == UMSH_BACKEND_CUDA)
            assert_true(matrix::caught_a_cached_read(cells));
        if (device.kind == UMSH_DEVICE_CPU)
            assert_false(matrix::caught_a_cached_read(cells));
    }
}

void the_compiler_keeps_bypassing_copies_in_their_place(void **state) {
    umsh_context *context = test::context_of(state);
    const std::vector<umsh_bind_options> bindings = every_binding(context, UMSH_SCOPE_RUNNING_KERNEL);
    if (bindings.empty())
        skip();
    launch::Program program(context, policy_kernels);
    const auto lines = launch::bind(context, size_t{2} * UMSH_LINE, &bindings.front());
    const auto write = [&](size_t offset, uint64_t word) {
        assert_ok(umsh_write(lines.get(), offset, &word, sizeof word, nullptr));
    };
    const auto answer = [&] {
        uint64_t word = 0;
        assert_ok(umsh_read(lines.get(), UMSH_LINE, &word, sizeof word, nullptr));
        return word;
    };
    write(0, 0);
    write(UMSH_LINE, 0);
    program.launch("poll_by_copies", 1, 1, lines);
    for (unsigned naps = 0; naps < 30'000 && answer() == 0; ++naps)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const uint64_t while_polling = answer();
    write(0, 2);
    program.finish();
    assert_int_equal(while_polling, 1);
    assert_int_equal(answer(), 2);
}

} // namespace

int run_kernel_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(bulk_copies_are_exact_in_every_mode),
        cmocka_unit_test(words_are_exact_in_every_mode),
        cmocka_unit_test(checksums_agree_over_rewrites_of_one_buffer),
        cmocka_unit_test(no_promised_pair_of_policies_is_stale),
        cmocka_unit_test(the_compiler_keeps_bypassing_copies_in_their_place),
    };
    return cmocka_run_group_tests(tests, test::open_context, test::close_context);
}
