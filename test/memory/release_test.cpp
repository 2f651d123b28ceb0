// SPDX-License-Identifier: Apache-2.0
// Releasing memory while a kernel runs.
#include <list>

#include <umsh/cuda.h>

#ifdef HAVE_CUDA
#include "launch/cuda_driver.h"
#endif
#ifdef HAVE_OPENCL
#include <CL/cl.h>
#endif

#include "fixture.h"

namespace test {
namespace {

using Signal = launch::Owner<umsh_signal>;

Signal make_signal(const Context &context, umsh_direction direction) {
    return launch::make<umsh_signal>(umsh_signal_create, context.get(), direction, nullptr);
}

// A kernel that runs until it is stopped, and then adds one to the first word of a binding.
struct Spinner {
    Spinner(const Context &context, const Memory &memory)
        : program(context.get(), memory_kernels), queue(context.get()),
          progress(make_signal(context, UMSH_TO_CPU)), stop(make_signal(context, UMSH_TO_GPU)) {
        program.launch_on(queue, "spin", 1, 1, progress, stop, memory);
        assert_ok(umsh_wait(progress.get(), 1, patience));
    }

    // Fails if the kernel had to give up because the CPU was waiting for it.
    void finish() {
        assert_ok(umsh_set(stop.get(), 1));
        queue.finish();
        uint64_t outcome = 0;
        assert_ok(umsh_signal_value(progress.get(), &outcome));
        assert_int_equal(outcome, 2);
    }

    launch::Program program;
    launch::Queue queue;
    Signal progress;
    Signal stop;
};

// Records an event on `queue`, releases `object` after it, and destroys the event at once.
umsh_status destroy_after_new_event(const Context &context, umsh_object *object, umsh_queue queue) {
    umsh_status status = UMSH_UNSUPPORTED;
    umsh_cuda_report cuda{sizeof cuda};
    [[maybe_unused]] const bool on_cuda = umsh_cuda_info(context.get(), &cuda) == UMSH_OK;
#ifdef HAVE_CUDA
    if (on_cuda) {
        CUevent event = nullptr;
        CUDA_CALL(cuCtxSetCurrent, cuda.context);
        CUDA_CALL(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);
        CUDA_CALL(cuEventRecord, event, static_cast<CUstream>(queue));
        status = umsh_destroy_after_event(object, event);
        CUDA_CALL(cuEventDestroy, event);
    }
#endif
#ifdef HAVE_OPENCL
    if (!on_cuda) {
        cl_event event = nullptr;
        assert_int_equal(
            clEnqueueMarkerWithWaitList(static_cast<cl_command_queue>(queue), 0, nullptr, &event), 0);
        status = umsh_destroy_after_event(object, event);
        clReleaseEvent(event);
    }
#endif
    return status;
}

void a_large_binding_goes_back_without_asking(void ** /*state*/) {
    const Context context = open_with_pool();
    launch::Program program(context.get(), memory_kernels);
    for (const bool after_queue : {false, true}) {
        Memory memory = bind(context, 320 * mib);
        program.run("increment", 1, 1, memory, uint64_t{1});
        const uint64_t before = resident_bytes();
        if (after_queue)
            assert_ok(umsh_destroy_after(memory.release(), nullptr));
        memory.reset();
        assert_true(eventually([&] { return resident_bytes() < before - 240 * mib; }));
    }
}

void used_bindings_go_back_beside_a_spinning_kernel(void ** /*state*/) {
    const Context context = open_with_pool(UMSH_NO_POOL);
    launch::Program program(context.get(), memory_kernels);
    std::vector<Memory> used;
    for (const size_t size : {4 * kib, 16 * mib})
        check_with_kernel(program, used.emplace_back(bind(context, size)));
    const Memory word = bind(context, 8);
    Spinner spinner(context, word);
    used.clear();
    const bool freed = eventually([&] { return usage(context).awaiting_release == 0; });
    spinner.finish();
    assert_true(freed);
}

#ifdef HAVE_CUDA
void unbind_leaves_a_graph_capture_intact(void ** /*state*/) {
    const Context context = open_with_pool(UMSH_NO_POOL);
    umsh_cuda_report cuda{sizeof cuda};
    if (umsh_cuda_info(context.get(), &cuda) != UMSH_OK)
        skip();
    std::vector<Memory> earlier;
    for (const umsh_bind_options &options : usable_routes(context))
        for (const size_t size : {4 * kib, 3 * mib})
            earlier.push_back(bind(context, size, options));
    earlier.push_back(bind(context, 128 * mib));
    const uint64_t before = resident_bytes();

    CUDA_CALL(cuCtxSetCurrent, cuda.context);
    CUDA_CALL(cuStreamBeginCapture, cuda.stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    earlier.clear();
    const bool freed = eventually([&] { return resident_bytes() < before - 96 * mib; });
    CUgraph graph = nullptr;
    CUDA_CALL(cuStreamEndCapture, cuda.stream, &graph);
    CUDA_CALL(cuGraphDestroy, graph);
    assert_true(freed);
}
#endif

void unbind_does_not_wait_for_a_spinning_kernel(void ** /*state*/) {
    const Context context = open_with_pool(UMSH_NO_POOL);
    std::vector<Memory> earlier;
    for (const umsh_bind_options &options : usable_routes(context))
        for (const size_t size : {4 * kib, 3 * mib})
            earlier.push_back(bind(context, size, options));
    const Memory word = bind(context, 8);
    Spinner spinner(context, word);
    const uint64_t bound = usage(context).bound;

    earlier.clear();
    for (int round = 0; round < 40; ++round)
        std::memset(bytes(bind(context, 8 * mib)), round, 8 * mib);
    make_signal(context, UMSH_TO_GPU);
    // What cannot be freed yet is counted, and used again.
    assert_true(eventually([&] { return held(context) <= bound + 16 * mib; }));
    assert_true(usage(context).pooled < 2 * mib);

    spinner.finish();
    assert_true(eventually([&] { return usage(context).awaiting_release == 0; }));
}

// Asking whether the device is idle must not put other queues behind the kernel.
void other_queues_run_on_after_such_an_unbind(void ** /*state*/) {
    const Context context = open_with_pool(UMSH_NO_POOL);
    std::list<launch::Queue> queues;
    for (int count = 0; count < 20; ++count)
        queues.emplace_back(context.get());
    const Memory word = bind(context, 8);
    const Memory other = bind(context, 8);
    Spinner spinner(context, word);
    const auto run_on_each_queue = [&] {
        for (launch::Queue &queue : queues) {
            spinner.program.launch_on(queue, "increment", 1, 1, other, uint64_t{1});
            if (umsh_hand_to_cpu(other.get(), 0, UMSH_WHOLE, queue.handle(), 5 * UMSH_SECOND) != UMSH_OK)
                return false;
        }
        return true;
    };
    const bool before = run_on_each_queue();
    bind(context, 4 * mib);
    const bool after = before && run_on_each_queue();
    spinner.finish();
    if (!before)
        skip();
    assert_true(after);
}

void hand_to_cpu_times_out_and_can_be_repeated(void ** /*state*/) {
    const Context context = open_with_pool();
    const Memory word = bind(context, 8, {.struct_size = sizeof(umsh_bind_options), .zeroed = 1});
    Spinner spinner(context, word);
    for (const uint64_t timeout : {uint64_t{0}, 2 * UMSH_MILLISECOND})
        assert_fails(umsh_hand_to_cpu(word.get(), 0, UMSH_WHOLE, spinner.queue.handle(), timeout),
                     UMSH_TIMEOUT, "did not finish");
    assert_ok(umsh_set(spinner.stop.get(), 1));
    assert_ok(umsh_hand_to_cpu(word.get(), 0, UMSH_WHOLE, spinner.queue.handle(), patience));
    assert_int_equal(*launch::host<uint64_t>(word), 1);
    spinner.finish();
}

void memory_is_not_reused_before_its_work_ends(void ** /*state*/) {
    for (const bool by_event : {false, true}) {
        const Context context = open_with_pool();
        const umsh_bind_options zeroed{.struct_size = sizeof zeroed, .zeroed = 1};
        Memory memory = bind(context, 4 * mib);
        const uint8_t *in_use = bytes(memory);
        Spinner spinner(context, memory);
        umsh_queue queue = spinner.queue.handle();
        assert_ok(by_event ? destroy_after_new_event(context, memory.release(), queue)
                           : umsh_destroy_after(memory.release(), queue));

        const Memory next = bind(context, 4 * mib, zeroed);
        assert_ptr_not_equal(bytes(next), in_use);
        assert_int_equal(usage(context).awaiting_release, 4 * mib);
        assert_true(mapped(in_use));

        spinner.finish();
        assert_true(all_equal(bytes(next), 4 * mib, 0));
        assert_true(eventually([&] { return usage(context).awaiting_release == 0; }));
        assert_ptr_equal(bytes(bind(context, 4 * mib)), in_use);
    }
}

void a_stuck_queue_does_not_hold_back_another(void ** /*state*/) {
    const Context context = open_with_pool();
    Memory stuck = bind(context, 4 * mib);
    launch::Queue other(context.get());
    Spinner spinner(context, stuck);
    assert_ok(umsh_destroy_after(stuck.release(), spinner.queue.handle()));
    assert_ok(umsh_destroy_after(bind(context, 8 * mib).release(), other.handle()));
    assert_true(eventually([&] { return usage(context).awaiting_release == 4 * mib; }));
    spinner.finish();
}

void a_guarded_binding_stays_until_its_tokens_work_ends(void ** /*state*/) {
    const Context context = open_with_pool();
    Memory memory = bind(context, 4 * mib);
    const umsh_guard_options options{.struct_size = sizeof options, .memory = memory.get()};
    auto token = launch::make<umsh_token>(umsh_token_create, context.get(), UMSH_CPU, &options);
    Spinner spinner(context, memory);
    assert_ok(umsh_destroy_after(token.release(), spinner.queue.handle()));
    memory.reset();
    assert_int_equal(usage(context).bindings, 2); // the spinner's signals
    assert_true(usage(context).awaiting_release > 4 * mib);
    spinner.finish();
    assert_true(eventually([&] { return usage(context).awaiting_release == 0; }));
}

// Objects that await release must not keep the context, and so themselves, alive.
void the_last_release_waits_for_queued_work_and_frees_everything(void ** /*state*/) {
    Context context = open_with_pool();
    Memory memory = bind(context, 64 * mib);
    const umsh_guard_options options{.struct_size = sizeof options, .memory = memory.get()};
    auto mutex = launch::make<umsh_mutex>(umsh_mutex_create, context.get(), &options);
    Signal signal = make_signal(context, UMSH_TO_CPU);
    const auto began = std::chrono::steady_clock::now();
    assert_ok(umsh_enqueue_wait(signal.get(), 1, nullptr, 200 * UMSH_MILLISECOND));
    for (umsh_object *object :
         std::initializer_list<umsh_object *>{memory.release(), mutex.release(), signal.release()})
        assert_ok(umsh_destroy_after(object, nullptr));
    const uint64_t before = resident_bytes();
    context.reset();
    assert_true(std::chrono::steady_clock::now() - began >= std::chrono::milliseconds(200));
    assert_true(resident_bytes() < before - 40 * mib);
}

void a_failed_deferral_leaves_the_handle_with_the_caller(void ** /*state*/) {
    const Context context = open_with_pool();
    const Memory memory = bind(context, 100);
    assert_ok(umsh_destroy_after(nullptr, nullptr));
    assert_fails(umsh_destroy_after(context.get(), nullptr), UMSH_INVALID_ARGUMENT,
                 "not a handle of the kind");
    assert_fails(umsh_destroy_after_event(memory.get(), nullptr), UMSH_INVALID_ARGUMENT, "event is null");
    assert_int_equal(usage(context).bindings, 1);
}

} // namespace

int run_release_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_large_binding_goes_back_without_asking),
        cmocka_unit_test(used_bindings_go_back_beside_a_spinning_kernel),
#ifdef HAVE_CUDA
        cmocka_unit_test(unbind_leaves_a_graph_capture_intact),
#endif
        cmocka_unit_test(unbind_does_not_wait_for_a_spinning_kernel),
        cmocka_unit_test(other_queues_run_on_after_such_an_unbind),
        cmocka_unit_test(hand_to_cpu_times_out_and_can_be_repeated),
        cmocka_unit_test(memory_is_not_reused_before_its_work_ends),
        cmocka_unit_test(a_stuck_queue_does_not_hold_back_another),
        cmocka_unit_test(a_guarded_binding_stays_until_its_tokens_work_ends),
        cmocka_unit_test(the_last_release_waits_for_queued_work_and_frees_everything),
        cmocka_unit_test(a_failed_deferral_leaves_the_handle_with_the_caller),
    };
    return cmocka_run_group_tests_name("release", tests, nullptr, nullptr);
}

} // namespace test
