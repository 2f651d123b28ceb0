// SPDX-License-Identifier: Apache-2.0
#include "fixture.h"

namespace test {
namespace {

void each_route_carries_data_both_ways(void ** /*state*/) {
    const Context context = open_with_pool();
    launch::Program program(context.get(), memory_kernels);
    for (const umsh_bind_options &options : usable_routes(context))
        for (int round = 0; round < 3; ++round) {
            const Memory neighbour = bind(context, 1000, options);
            std::memset(bytes(neighbour), 7, 1000);
            check_with_kernel(program, bind(context, 1000, options));
            check_with_kernel(program, bind(context, 300 * kib, options));
            assert_true(all_equal(bytes(neighbour), 1000, 7));
        }
}

void ranges_are_checked(void ** /*state*/) {
    const Context context = open_with_pool();
    const Memory memory = bind(context, 1000);
    const std::pair<size_t, size_t> outside[] = {{0, 1001}, {1001, 0}, {1001, UMSH_WHOLE}, {8, SIZE_MAX - 4}};
    for (const auto &[offset, length] : outside) {
        assert_fails(umsh_hand_to_gpu(memory.get(), offset, length, nullptr), UMSH_INVALID_ARGUMENT,
                     "outside");
        assert_fails(umsh_hand_to_cpu(memory.get(), offset, length, nullptr, 0), UMSH_INVALID_ARGUMENT,
                     "outside");
        assert_fails(umsh_discard(memory.get(), offset, length, nullptr, 0), UMSH_INVALID_ARGUMENT,
                     "outside");
    }
    assert_ok(umsh_hand_to_gpu(memory.get(), 1000, UMSH_WHOLE, nullptr));
    assert_ok(umsh_hand_to_cpu(memory.get(), 1000, UMSH_WHOLE, nullptr, patience));
}

void polling_with_no_timeout_succeeds_once_the_work_has_ended(void ** /*state*/) {
    const Context context = open_with_pool();
    launch::Program program(context.get(), memory_kernels);
    umsh_queue queue = program.queue().handle();
    for (umsh_bind_options options : usable_routes(context)) {
        options.zeroed = 1;
        const Memory memory = bind(context, 8, options);
        assert_ok(umsh_hand_to_gpu(memory.get(), 0, UMSH_WHOLE, queue));
        program.launch("increment", 1, 1, memory, uint64_t{1});
        assert_true(
            eventually([&] { return umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, queue, 0) == UMSH_OK; }));
        assert_int_equal(*launch::host<uint64_t>(memory), 1);
    }
}

void a_part_is_handed_over_or_refused_by_name(void ** /*state*/) {
    const Context context = open_with_pool();
    launch::Program program(context.get(), memory_kernels);
    umsh_queue queue = program.queue().handle();
    for (umsh_bind_options options : usable_routes(context)) {
        options.zeroed = 1;
        const Memory memory = bind(context, 8 * kib, options);
        const umsh_status status = umsh_hand_to_gpu(memory.get(), 0, 4 * kib, queue);
        if (status != UMSH_OK) {
            assert_fails(status, UMSH_UNSUPPORTED, "whole binding");
            continue;
        }
        program.launch("increment", 1, 32, memory, uint64_t{512});
        std::memset(bytes(memory) + 4 * kib, 9, 4 * kib);
        assert_ok(umsh_hand_to_cpu(memory.get(), 0, 4 * kib, queue, patience));
        assert_int_equal(std::count(bytes(memory), bytes(memory) + 4 * kib, 1), 512);
        assert_true(all_equal(bytes(memory) + 4 * kib, 4 * kib, 9));
    }
}

void what_is_written_after_a_discard_arrives(void ** /*state*/) {
    const Context context = open_with_pool();
    launch::Program program(context.get(), memory_kernels);
    umsh_queue queue = program.queue().handle();
    for (const umsh_bind_options &options : usable_routes(context)) {
        const Memory memory = bind(context, 64 * kib, options);
        assert_ok(umsh_hand_to_gpu(memory.get(), 0, UMSH_WHOLE, queue));
        program.launch("increment", 1, 32, memory, uint64_t{8 * kib});
        assert_ok(umsh_discard(memory.get(), 0, UMSH_WHOLE, queue, patience));
        check_with_kernel(program, memory);
    }
}

void a_binding_left_with_the_gpu_is_followed_by_a_sound_one(void ** /*state*/) {
    const Context context = open_with_pool();
    launch::Program program(context.get(), memory_kernels);
    for (const umsh_bind_options &options : usable_routes(context)) {
        Memory memory = bind(context, 64 * kib, options);
        assert_ok(umsh_hand_to_gpu(memory.get(), 0, UMSH_WHOLE, program.queue().handle()));
        program.finish();
        memory.reset();
        check_with_kernel(program, bind(context, 64 * kib, options));
    }
}

} // namespace

int run_hand_over_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(each_route_carries_data_both_ways),
        cmocka_unit_test(ranges_are_checked),
        cmocka_unit_test(polling_with_no_timeout_succeeds_once_the_work_has_ended),
        cmocka_unit_test(a_part_is_handed_over_or_refused_by_name),
        cmocka_unit_test(what_is_written_after_a_discard_arrives),
        cmocka_unit_test(a_binding_left_with_the_gpu_is_followed_by_a_sound_one),
    };
    return cmocka_run_group_tests_name("hand-over", tests, nullptr, nullptr);
}

} // namespace test
