// SPDX-License-Identifier: Apache-2.0
// The backend's mechanisms through the public calls: routes, the self-test, fences and gates.
#include <numeric>

#include "context_test.h"

namespace test {

void assert_increments(launch::Program &program, const umsh_memory *memory, size_t size) {
    auto *words = static_cast<uint32_t *>(umsh_host_pointer(memory));
    const uint64_t count = size / sizeof *words;
    for (const uint32_t first : {7U, 1'000'000U}) {
        std::iota(words, words + count, first);
        program.run("increment", 4, 32, memory, count);
        for (uint32_t i = 0; i < count; ++i)
            assert_int_equal(words[i], first + i + 1);
    }
}

void assert_works(umsh_context *context) {
    launch::Program program(context, context_kernels);
    assert_increments(program, launch::bind(context, 4096).get(), 4096);
}

namespace {

using Clock = std::chrono::steady_clock;

// Null where the device lacks the route.
launch::Owner<umsh_memory> bind_route(umsh_context *context, unsigned route, size_t size,
                                      size_t alignment = 0) {
    const umsh_bind_options options{
        .struct_size = sizeof options, .route = static_cast<umsh_route>(route), .alignment = alignment};
    umsh_memory *memory = nullptr;
    const umsh_status status = umsh_bind(context, size, &options, &memory);
    if (status != UMSH_UNSUPPORTED)
        assert_ok(status);
    return launch::Owner<umsh_memory>(memory);
}

umsh_binding_report binding_of(const launch::Owner<umsh_memory> &memory) {
    return report_of(umsh_binding_info, memory.get());
}

bool shares_live(umsh_context *context) {
    return binding_of(launch::bind(context, 64)).scope == UMSH_SCOPE_RUNNING_KERNEL;
}

// A kernel that spins for as long as this lives.
class Resident {
public:
    Resident(umsh_context *context, uint32_t groups)
        : program_(context, context_kernels), memory_(launch::bind(context, 65536, &zeroed)) {
        const uint64_t polls = device_of(context).kind == UMSH_DEVICE_CPU ? 100'000'000'000 : 20'000'000;
        program_.launch("reside", groups, 1, memory_, polls);
        const auto deadline = Clock::now() + std::chrono::nanoseconds(patience_ns);
        while (__atomic_load_n(launch::host<uint64_t>(memory_) + 16, __ATOMIC_ACQUIRE) == 0 &&
               Clock::now() < deadline)
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }

    ~Resident() {
        __atomic_store_n(launch::host<uint64_t>(memory_), 1, __ATOMIC_RELEASE);
        program_.finish();
    }

    bool running() { return !program_.done(); }

private:
    static constexpr umsh_bind_options zeroed{.struct_size = sizeof(umsh_bind_options), .zeroed = 1};
    launch::Program program_;
    launch::Owner<umsh_memory> memory_;
};

void every_route_carries_data(void **state) {
    unsigned routes = 0;
    for (unsigned route = UMSH_ROUTE_SYSTEM; route <= UMSH_ROUTE_DMA_BUF; ++route) {
        const char *name = umsh_route_name(static_cast<umsh_route>(route));
        const auto first = bind_route(context_of(state), route, 256);
        if (first == nullptr) {
            print_message("%s: %s\n", name, umsh_error_message());
            continue;
        }
        ++routes;
        // One for each route: NVIDIA's OpenCL refuses a buffer as an argument that an SVM pointer has been.
        launch::Program program(context_of(state), context_kernels);
        print_message("%s: %s\n", name, binding_of(first).backing_method);
        // The second small one is likely to lie inside the first one's mapping.
        for (const auto &[size, alignment] :
             {std::pair<size_t, size_t>{256, 128}, {100'000, 4096}, {1 << 20, 1 << 22}}) {
            const auto memory = bind_route(context_of(state), route, size, alignment);
            assert_non_null(memory.get());
            assert_int_equal(binding_of(memory).route, route);
            assert_int_equal(reinterpret_cast<uintptr_t>(umsh_host_pointer(memory.get())) % alignment, 0);
            assert_increments(program, memory.get(), size);
        }
    }
    assert_true(routes >= 2);
}

void only_a_live_test_or_a_promise_says_same_backing(void **state) {
    const bool discrete = device_of(context_of(state)).kind == UMSH_DEVICE_DISCRETE;
    for (unsigned route = UMSH_ROUTE_SYSTEM; route < UMSH_ROUTE_DMA_BUF; ++route) {
        const auto memory = bind_route(context_of(state), route, 4096);
        if (memory == nullptr)
            continue;
        const umsh_binding_report report = binding_of(memory);
        if (report.scope == UMSH_SCOPE_RUNNING_KERNEL) {
            assert_int_equal(report.same_backing, UMSH_BACKING_YES);
            assert_non_null(std::strstr(report.backing_method, "while a kernel ran"));
        }
        if (route == UMSH_ROUTE_COARSE_SVM || (route == UMSH_ROUTE_MANAGED && discrete))
            assert_int_not_equal(report.same_backing, UMSH_BACKING_YES);
    }
}

void live_sharing_is_granted_or_refused_with_the_reason(void **state) {
    umsh_signal *signal = nullptr;
    const umsh_status status = umsh_signal_create(context_of(state), UMSH_TO_GPU, nullptr, &signal);
    umsh_signal_destroy(signal);
    if (shares_live(context_of(state))) {
        assert_ok(status);
        return;
    }
    assert_int_equal(device_of(context_of(state)).backend, UMSH_BACKEND_OPENCL);
    assert_fails(status, UMSH_UNSUPPORTED, "boundar");
    print_message("%s\n", umsh_error_message());
}

void a_resident_kernel_does_not_hold_up_a_new_context(void **state) {
    if (!shares_live(context_of(state)))
        skip();
    launch::Owner<umsh_context> second; // closed after the kernel has ended, since closing may wait for it
    Resident resident(context_of(state), 1);
    second = open_with({sizeof(umsh_open_options)});
    assert_true(shares_live(second.get()));
    std::vector<launch::Owner<umsh_mutex>> mutexes(1200); // more than one slab of the GPU's own lines
    for (int lap = 0; lap < 2; ++lap)
        for (auto &mutex : mutexes)
            mutex = launch::make<umsh_mutex>(umsh_mutex_create, second.get(), nullptr);
    assert_true(resident.running());
}

void a_full_device_neither_hangs_nor_vetoes_the_self_test(void **state) {
    if (device_of(context_of(state)).kind != UMSH_DEVICE_CPU || !shares_live(context_of(state)))
        skip();
    launch::Owner<umsh_context> second;
    {
        Resident resident(context_of(state), std::thread::hardware_concurrency());
        second = open_with({sizeof(umsh_open_options)});
        assert_true(resident.running());
    }
    const umsh_binding_report report = binding_of(launch::bind(second.get(), 64));
    assert_int_equal(report.scope, UMSH_SCOPE_RUNNING_KERNEL);
    assert_int_equal(report.same_backing, UMSH_BACKING_YES);
}

// Where kernels have no clock, this rests on the self-test's timing of a poll.
void a_kernels_wait_does_not_end_far_too_early(void **state) {
    if (!shares_live(context_of(state)))
        skip();
    const auto signal =
        launch::make<umsh_signal>(umsh_signal_create, context_of(state), UMSH_TO_GPU, nullptr);
    const auto status = launch::bind(context_of(state), 4);
    launch::Program program(context_of(state), context_kernels);
    program.run("time_out", 1, 1, signal, uint64_t{0}, status);
    const auto began = Clock::now();
    program.run("time_out", 1, 1, signal, uint64_t{100 * UMSH_MILLISECOND}, status);
    const std::chrono::duration<double, std::milli> took = Clock::now() - began;
    print_message("a wait of 100 ms took %.1f ms\n", took.count());
    assert_int_equal(*launch::host<uint32_t>(status), UMSH_TIMEOUT);
    assert_true(took.count() > 20);
}

void a_gate_holds_a_queue_and_fences_see_it(void **state) {
    const umsh_signal_options options{.struct_size = sizeof options, .scope = UMSH_SCOPE_KERNEL_BOUNDARY};
    const auto go = launch::make<umsh_signal>(umsh_signal_create, context_of(state), UMSH_TO_GPU, &options);
    const auto memory = launch::bind(context_of(state), 4);
    launch::Program program(context_of(state), context_kernels);
    umsh_queue queue = program.queue().handle();
    *launch::host<uint32_t>(memory) = 0;
    for (uint32_t round = 1; round <= 3; ++round) {
        assert_ok(umsh_hand_to_gpu(memory.get(), 0, UMSH_WHOLE, queue));
        assert_ok(umsh_enqueue_wait(go.get(), round, queue, patience_ns));
        program.launch("increment", 1, 1, memory, uint64_t{1});
        assert_fails(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, queue, 20 * UMSH_MILLISECOND),
                     UMSH_TIMEOUT, "");
        assert_ok(umsh_set(go.get(), round));
        assert_ok(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, queue, patience_ns));
        assert_int_equal(*launch::host<uint32_t>(memory), round);
    }
}

} // namespace

int run_route_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(every_route_carries_data),
        cmocka_unit_test(only_a_live_test_or_a_promise_says_same_backing),
        cmocka_unit_test(live_sharing_is_granted_or_refused_with_the_reason),
        cmocka_unit_test(a_resident_kernel_does_not_hold_up_a_new_context),
        cmocka_unit_test(a_full_device_neither_hangs_nor_vetoes_the_self_test),
        cmocka_unit_test(a_kernels_wait_does_not_end_far_too_early),
        cmocka_unit_test(a_gate_holds_a_queue_and_fences_see_it),
    };
    return cmocka_run_group_tests_name("routes", tests, open_context, close_context);
}

} // namespace test
