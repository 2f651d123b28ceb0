// SPDX-License-Identifier: Apache-2.0
#include <numeric>

#include "launch/owners.h"
#include "launch_shape.h"

#include "check.h"

extern const launch::Kernels launch_kernels;

namespace {

template <typename Call>
std::string error_of(Call &&call) {
    try {
        call();
    } catch (const launch::Error &error) {
        return error.what();
    }
    return "";
}

void groups_share_local_memory_and_take_structs(void **state) {
    constexpr uint32_t groups = 3;
    constexpr uint32_t count = groups * GROUP_THREADS;
    launch::Program program(test::context_of(state), launch_kernels);
    const auto memory = launch::bind(test::context_of(state), count * sizeof(uint32_t));
    auto *data = launch::host<uint32_t>(memory);
    std::iota(data, data + count, 0);
    program.run("reverse_groups", groups, GROUP_THREADS, memory, Line{3, 7});
    for (uint32_t i = 0; i < count; ++i)
        assert_int_equal(data[i], (i ^ (GROUP_THREADS - 1)) * 3 + 7);
}

void a_second_queue_runs_and_says_when_it_is_done(void **state) {
    launch::Program program(test::context_of(state), launch_kernels);
    const auto memory = launch::bind(test::context_of(state), sizeof(uint64_t));
    launch::Queue queue(test::context_of(state));
    assert_ptr_not_equal(queue.handle(), program.queue().handle());
    for (const uint64_t base : {uint64_t{1} << 40, uint64_t{1} << 41}) {
        assert_ok(umsh_hand_to_gpu(memory.get(), 0, UMSH_WHOLE, queue.handle()));
        program.launch_on(queue, "count_threads", 5, 8, memory, base);
        while (!queue.done()) {
        }
        assert_ok(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, queue.handle(), 60 * UMSH_SECOND));
        assert_int_equal(*launch::host<uint64_t>(memory), base + 40);
    }
}

void a_waiting_kernel_is_not_done(void **state) {
    launch::Program program(test::context_of(state), launch_kernels);
    const auto signal =
        launch::make<umsh_signal>(umsh_signal_create, test::context_of(state), UMSH_TO_GPU, nullptr);
    while (!program.done()) {
    }
    program.launch("wait_for_one", 1, 1, signal);
    const bool done_early = program.done();
    assert_ok(umsh_set(signal.get(), 1));
    program.finish();
    assert_false(done_early);
}

void an_unknown_kernel_is_named(void **state) {
    launch::Program program(test::context_of(state), launch_kernels);
    assert_non_null(std::strstr(error_of([&] { program.launch("absent", 1, 1); }).c_str(), "absent"));
}

void a_failed_build_gives_its_log(void **state) {
    umsh_device_report device{sizeof device};
    assert_ok(umsh_context_info(test::context_of(state), &device));
    const launch::Kernels broken{"kernel void f(void) { undeclared_name = 1; }", "not an image", ""};
    const std::string message =
        error_of([&] { const launch::Program program(test::context_of(state), broken); });
    assert_non_null(std::strstr(message.c_str(), device.backend == UMSH_BACKEND_CUDA ? "cuModuleLoadData"
                                                                                     : "undeclared_name"));
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(groups_share_local_memory_and_take_structs),
        cmocka_unit_test(a_second_queue_runs_and_says_when_it_is_done),
        cmocka_unit_test(a_waiting_kernel_is_not_done),
        cmocka_unit_test(an_unknown_kernel_is_named),
        cmocka_unit_test(a_failed_build_gives_its_log),
    };
    return cmocka_run_group_tests(tests, test::open_context, test::close_context);
}
