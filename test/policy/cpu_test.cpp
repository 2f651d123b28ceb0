// SPDX-License-Identifier: Apache-2.0
// Plans on a real device, and the CPU's reads and writes.
#include <algorithm>
#include <random>
#include <vector>

#include "launch/owners.h"

#include "requests.h"

namespace {

using Bytes = std::vector<uint8_t>;

umsh_bind_options for_purpose(umsh_purpose purpose) {
    return {sizeof(umsh_bind_options), purpose};
}

void every_request_is_met_or_refused_by_name(void **state) {
    umsh_context *context = test::context_of(state);
    unsigned bound = 0;
    for (unsigned number = 0; number < test::request_count; ++number) {
        const umsh_bind_options options = test::request_number(number);
        if (options.purpose.direction != UMSH_BOTH_WAYS || options.attributes.page_size > UMSH_PAGES_BASE)
            continue;
        umsh_plan_report plan{sizeof plan};
        const umsh_status status = umsh_plan(context, &options, &plan);
        test::assert_met_or_named(options, status, plan);
        if (options.route == UMSH_ROUTE_DMA_BUF) // only an import has one
            continue;

        umsh_memory *memory = nullptr;
        assert_int_equal(umsh_bind(context, 64, &options, &memory), status);
        if (status == UMSH_OK && bound++ % 8 == 0) { // reading the page size back is slow
            umsh_binding_report binding{sizeof binding};
            assert_ok(umsh_binding_info(memory, &binding));
            assert_int_equal(binding.route, plan.route);
            assert_int_equal(binding.effective.cpu_cache, plan.attributes.cpu_cache);
            assert_int_equal(binding.effective.gpu_cache, plan.attributes.gpu_cache);
            assert_int_equal(binding.effective.coherency, plan.attributes.coherency);
            assert_true(binding.scope >= plan.scope);
        }
        umsh_unbind(memory);
    }
    assert_true(bound > 0);
}

void an_unknown_value_is_never_taken_for_a_known_request(void **state) {
    umsh_plan_report plan{sizeof plan};
    umsh_bind_options options = for_purpose({.scope = UMSH_SCOPE_KERNEL_BOUNDARY});
    assert_ok(umsh_plan(test::context_of(state), &options, &plan));
    options = for_purpose({.access = umsh_access{16}}); // would spill into the scope of the cache's key
    assert_fails(umsh_plan(test::context_of(state), &options, &plan), UMSH_INVALID_ARGUMENT,
                 "purpose.access");
    assert_fails(umsh_plan(nullptr, nullptr, &plan), UMSH_INVALID_ARGUMENT, "context");
}

void uncached_huge_pages_are_refused_with_the_remedy(void **state) {
    umsh_plan_report plan{sizeof plan};
    umsh_bind_options options = for_purpose({});
    options.attributes = {UMSH_PAGES_2M, UMSH_CPU_CACHE_UNCACHED};
    assert_fails(umsh_plan(test::context_of(state), &options, &plan), UMSH_UNSUPPORTED, "base pages only");
}

void results_are_read_back_through_the_cache(void **state) {
    const umsh_bind_options options = for_purpose({.direction = UMSH_TO_CPU});
    umsh_binding_report binding{sizeof binding};
    assert_ok(umsh_binding_info(launch::bind(test::context_of(state), 4096, &options).get(), &binding));
    assert_int_equal(binding.effective.cpu_cache, UMSH_CPU_CACHE_WRITE_BACK);
}

void rereading_what_the_gpu_cannot_cache_is_advised_against(void **state) {
    umsh_plan_report plan{sizeof plan};
    assert_ok(umsh_plan(test::context_of(state), nullptr, &plan));
    assert_string_equal(plan.advice, "");
    const umsh_bind_options options = for_purpose({.access = UMSH_ACCESS_REREAD});
    assert_ok(umsh_plan(test::context_of(state), &options, &plan));
    if (plan.attributes.gpu_cache == UMSH_GPU_CACHE_UNCACHED)
        assert_non_null(std::strstr(plan.advice, "device memory"));
    else if (plan.attributes.gpu_cache == UMSH_GPU_CACHE_CACHED && plan.gpu_read != UMSH_READ_BYPASS)
        assert_string_equal(plan.advice, "");
}

void policies_say_how_far_they_reach(void **state) {
    const auto memory = launch::bind(test::context_of(state), 64);
    umsh_binding_report binding{sizeof binding};
    assert_ok(umsh_binding_info(memory.get(), &binding));
    umsh_policy_report policy{sizeof policy};
    for (const umsh_side side : {UMSH_CPU, UMSH_GPU}) {
        assert_ok(umsh_read_policy(memory.get(), side, UMSH_READ_DEFAULT, &policy));
        assert_true(policy.scope == binding.scope && policy.evidence == binding.evidence);
        assert_ok(umsh_write_policy(memory.get(), side, UMSH_WRITE_DEFAULT, &policy));
        assert_true(policy.scope == binding.scope && policy.evidence == binding.evidence);
        assert_string_not_equal(policy.implementation, "");
    }
    assert_ok(umsh_read_policy(memory.get(), UMSH_GPU, UMSH_READ_ALONE, &policy));
    assert_int_equal(policy.scope, UMSH_SCOPE_KERNEL_BOUNDARY);
    assert_ok(umsh_read_policy(memory.get(), UMSH_CPU, UMSH_READ_BYPASS, &policy));
    assert_int_equal(policy.evidence, UMSH_EVIDENCE_HINT);
}

// Random copies in random modes leave the binding equal to a plain array that got the same writes.
void copy_at_random(umsh_context *context, size_t size, unsigned copies, uint32_t most_threads) {
    std::mt19937_64 random(size);
    const auto memory = launch::bind(context, size);
    Bytes noise(2 * size + 64);
    std::generate(noise.begin(), noise.end(), [&] { return static_cast<uint8_t>(random()); });
    Bytes model(size);
    std::fill_n(launch::host<uint8_t>(memory), size, 0);
    for (unsigned copy = 0; copy < copies; ++copy) {
        const size_t length = most_threads > 1 ? size - random() % (size / 4) : random() % (size + 1);
        const size_t offset = random() % (size - length + 1);
        const auto threads = static_cast<uint32_t>(most_threads - random() % 2);

        const uint8_t *source = &noise[random() % size];
        const umsh_write_options writing{sizeof writing, umsh_write_mode{copy % 4}, threads};
        assert_ok(umsh_write(memory.get(), offset, source, length, &writing));
        std::copy_n(source, length, model.data() + offset);
        assert_ok((copy % 3 == 0 ? umsh_flush : umsh_invalidate)(memory.get(), offset,
                                                                 copy % 2 ? length : UMSH_WHOLE));
        assert_int_equal(std::memcmp(umsh_host_pointer(memory.get()), model.data(), size), 0);

        const size_t skew = random() % 64;
        Bytes got(length + 128, 0xEE);
        Bytes expected = got;
        std::copy_n(model.data() + offset, length, expected.data() + skew);
        const umsh_read_options reading{sizeof reading, umsh_read_mode{(copy + copy / 4) % 4}, threads};
        assert_ok(umsh_read(memory.get(), offset, got.data() + skew, length, &reading));
        assert_true(got == expected);
    }
}

void small_copies_are_exact_in_every_mode(void **state) {
    copy_at_random(test::context_of(state), 700, 4000, 1);
}

void threaded_copies_are_exact_in_every_mode(void **state) {
    copy_at_random(test::context_of(state), (5U << 20U) + 77, 8, 4);
}

void bad_copies_are_named_and_change_nothing(void **state) {
    const auto owner = launch::bind(test::context_of(state), 256);
    umsh_memory *memory = owner.get();
    auto *shared = launch::host<uint8_t>(owner);
    std::fill_n(shared, 256, 7);
    uint8_t buffer[512] = {};
    const umsh_write_options unknown_mode{sizeof unknown_mode, umsh_write_mode{4}};
    const umsh_read_options no_size{};
    umsh_policy_report policy{sizeof policy};

    assert_fails(umsh_write(nullptr, 0, buffer, 1, nullptr), UMSH_INVALID_ARGUMENT, "memory");
    assert_fails(umsh_write(memory, 0, nullptr, 1, nullptr), UMSH_INVALID_ARGUMENT, "buffer is null");
    assert_fails(umsh_write(memory, 1, buffer, 256, nullptr), UMSH_INVALID_ARGUMENT, "outside");
    assert_fails(umsh_write(memory, SIZE_MAX - 1, buffer, 4, nullptr), UMSH_INVALID_ARGUMENT, "outside");
    assert_fails(umsh_write(memory, 0, shared + 15, 16, nullptr), UMSH_INVALID_ARGUMENT, "overlaps");
    assert_fails(umsh_write(memory, 0, buffer, 1, &unknown_mode), UMSH_INVALID_ARGUMENT, "mode");
    assert_fails(umsh_read(memory, 0, buffer, UMSH_WHOLE, nullptr), UMSH_INVALID_ARGUMENT, "UMSH_WHOLE");
    assert_fails(umsh_read(memory, 15, shared, 16, nullptr), UMSH_INVALID_ARGUMENT, "overlaps");
    assert_fails(umsh_read(memory, 0, buffer, 1, &no_size), UMSH_INVALID_ARGUMENT, "struct_size");
    assert_fails(umsh_flush(memory, 257, UMSH_WHOLE), UMSH_INVALID_ARGUMENT, "outside");
    assert_fails(umsh_invalidate(memory, 0, 257), UMSH_INVALID_ARGUMENT, "outside");
    assert_fails(umsh_read_policy(memory, umsh_side{2}, {}, &policy), UMSH_INVALID_ARGUMENT, "side");
    assert_fails(umsh_write_policy(memory, UMSH_GPU, umsh_write_mode{4}, &policy), UMSH_INVALID_ARGUMENT,
                 "mode");
    assert_fails(umsh_read_policy(memory, UMSH_CPU, {}, nullptr), UMSH_INVALID_ARGUMENT, "report");
    assert_int_equal(std::count(shared, shared + 256, 7), 256);
    assert_int_equal(std::count(buffer, buffer + 512, 0), 512);

    assert_ok(umsh_write(memory, 256, nullptr, 0, nullptr));
    assert_ok(umsh_write(memory, 0, shared + 16, 16, nullptr));
}

} // namespace

int run_cpu_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(every_request_is_met_or_refused_by_name),
        cmocka_unit_test(an_unknown_value_is_never_taken_for_a_known_request),
        cmocka_unit_test(uncached_huge_pages_are_refused_with_the_remedy),
        cmocka_unit_test(results_are_read_back_through_the_cache),
        cmocka_unit_test(rereading_what_the_gpu_cannot_cache_is_advised_against),
        cmocka_unit_test(policies_say_how_far_they_reach),
        cmocka_unit_test(small_copies_are_exact_in_every_mode),
        cmocka_unit_test(threaded_copies_are_exact_in_every_mode),
        cmocka_unit_test(bad_copies_are_named_and_change_nothing),
    };
    return cmocka_run_group_tests(tests, test::open_context, test::close_context);
}
