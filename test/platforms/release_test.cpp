// SPDX-License-Identifier: Apache-2.0
// The driver calls that binding and releasing make, and those that they must not.
#include <optional>

#include <sys/wait.h>
#include <unistd.h>

#include "groups.h"

namespace stand_in {
namespace {

size_t mappings_made() {
    return calls("cuMemHostRegister") + calls("cuMemCreate") + calls("clHostMemAllocINTEL") +
           calls("clCreateBuffer");
}

Signal make_signal(const Context &context, umsh_direction direction) {
    const umsh_signal_options options{sizeof options, UMSH_SCOPE_KERNEL_BOUNDARY};
    umsh_signal *created = nullptr;
    assert_ok(umsh_signal_create(context.get(), direction, &options, &created));
    return Signal(created);
}

void a_large_binding_is_mapped_once(const Model & /*model*/) {
    const Context context = open_context();
    forget_calls();
    make_binding(context, 24 * mebibyte);
    assert_int_equal(mappings_made(), 1);
}

void a_cancelled_or_oversized_bind_maps_nothing(const Model & /*model*/) {
    const Context context = open_context();
    forget_calls();
    const auto cancel = [](void *, uint64_t, uint64_t) { return 1; };
    assert_fails(try_bind(context, 24 * mebibyte, {.progress = cancel}), UMSH_CANCELLED, "progress");
    assert_fails(try_bind(context, size_t{1} << 45U), UMSH_OUT_OF_MEMORY, "");
    assert_int_equal(mappings_made(), 0);
}

void a_reserved_pool_makes_no_driver_call(const Model & /*model*/) {
    const Context context = open_context({.pool_limit = UMSH_NO_POOL});
    assert_ok(umsh_reserve(context.get(), 300'000, 5, nullptr));
    forget_calls();
    for (int round = 0; round < 3; ++round) {
        std::vector<Memory> live(5);
        for (Memory &memory : live)
            memory = make_binding(context, 300'000);
    }
    assert_int_equal(calls(), 0);
}

void what_the_pool_does_not_keep_is_freed_without_a_trim(const Model & /*model*/) {
    const Context context = open_context({.pool_limit = UMSH_NO_POOL});
    for (const size_t size : {size_t{4096}, 16 * mebibyte}) {
        make_binding(context, size);
        const auto cancel = [](void *, uint64_t, uint64_t) { return 1; };
        assert_fails(try_bind(context, size, {.route = UMSH_ROUTE_COARSE_SVM, .progress = cancel}),
                     UMSH_CANCELLED, "progress");
        for (int tries = 0; tries < 10'000 && usage_of(context).awaiting_release != 0; ++tries)
            usleep(1000);
        assert_int_equal(usage_of(context).awaiting_release, 0);
    }
}

void memory_is_not_reused_before_its_work_ends(const Model & /*model*/) {
    const Context context = open_context();
    umsh_queue queue = queue_of(context);
    for (const bool by_event : {false, true}) {
        Memory first = make_binding(context, 2 * mebibyte);
        const std::byte *address = host_of(first);
        std::optional<ResidentKernel> kernel(queue);
        assert_ok(by_event ? umsh_destroy_after_event(first.release(), record_event(queue))
                           : umsh_destroy_after(first.release(), queue));
        const Memory second = make_binding(context, 2 * mebibyte);
        assert_ptr_not_equal(host_of(second), address);
        assert_int_equal(usage_of(context).awaiting_release, 2 * mebibyte);
        kernel.reset();
        assert_int_equal(usage_of(context).awaiting_release, 0);
        assert_ptr_equal(host_of(make_binding(context, 2 * mebibyte)), address);
    }
    assert_int_equal(records().stalls, 0);
}

void a_lost_device_ends_waits_and_releases(const Model & /*model*/) {
    Context context = open_context();
    umsh_queue queue = queue_of(context);
    const Memory memory = make_binding(context, 4096);
    const Signal signal = make_signal(context, UMSH_TO_CPU);
    const ResidentKernel kernel(queue);
    assert_ok(umsh_destroy_after(make_binding(context, 2 * mebibyte).release(), queue));
    assert_fails(umsh_wait(signal.get(), 1, UMSH_MILLISECOND), UMSH_TIMEOUT, "");
    lose_device();
    assert_fails(umsh_wait(signal.get(), 1, patience_ns), UMSH_DEVICE_LOST, "");
    assert_fails(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, queue, patience_ns), UMSH_DEVICE_LOST, "");
    assert_int_equal(usage_of(context).awaiting_release, 0);
}

void a_queue_waits_for_a_signal(const Model & /*model*/) {
    const Context context = open_context();
    const Signal go = make_signal(context, UMSH_TO_GPU);
    const Signal done = make_signal(context, UMSH_TO_CPU);
    assert_ok(umsh_enqueue_wait(go.get(), 1, queue_of(context), patience_ns));
    assert_ok(umsh_enqueue_set(done.get(), 1, queue_of(context)));
    assert_fails(umsh_wait(done.get(), 1, UMSH_MILLISECOND), UMSH_TIMEOUT, "");
    assert_ok(umsh_set(go.get(), 1));
    assert_ok(umsh_wait(done.get(), 1, patience_ns));
    assert_ok(umsh_enqueue_wait_status(go.get()));
}

void a_watch_notices_a_set_that_will_never_come(const Model & /*model*/) {
    const Context context = open_context();
    const Signal signal = make_signal(context, UMSH_TO_CPU);
    const ResidentKernel kernel(queue_of(context));
    assert_ok(umsh_enqueue_set(signal.get(), 1, queue_of(context)));
    inject([](std::string_view function) {
        return function == "cuEventQuery" || function == "clGetEventInfo" ? Failure::unknown : Failure::none;
    });
    assert_fails(umsh_wait(signal.get(), 1, 0), UMSH_DEVICE_LOST, "has failed");
    inject(nullptr);
    int fd = -1;
    assert_ok(umsh_watch(signal.get(), 1, &fd));
    assert_true(test::readable(fd, 0));
}

void a_bind_frees_the_pool_before_it_runs_out(const Model & /*model*/) {
    const Context context = open_context();
    for (const umsh_export_kind exportable : {UMSH_EXPORT_NONE, UMSH_EXPORT_MEMFD}) {
        assert_ok(umsh_trim(context.get(), 0));
        make_binding(context, 16 * mebibyte);
        forget_calls();
        inject([](std::string_view function) {
            return function == "cuMemHostRegister" && calls("cuMemHostUnregister") == 0
                       ? Failure::out_of_memory
                       : Failure::none;
        });
        const umsh_status status = try_bind(context, 4 * mebibyte, {.exportable = exportable});
        inject(nullptr);
        assert_ok(status);
    }
}

// Loads this program's own file, and returns how often that reported its progress.
unsigned bind_own_file(const Context &context, umsh_status expected) {
    const umsh_file_range range{.struct_size = sizeof range, .path = "/proc/self/exe", .length = UMSH_WHOLE};
    unsigned reports = 0;
    umsh_load_options options{.struct_size = sizeof options, .progress_data = &reports};
    if (expected == UMSH_CANCELLED)
        options.progress = [](void *count, uint64_t, uint64_t) {
            return ++*static_cast<unsigned *>(count), 1;
        };
    umsh_memory *bound = nullptr;
    assert_int_equal(umsh_bind_files(context.get(), 64 * mebibyte, nullptr, &range, 1, &options, &bound),
                     expected);
    const Memory memory(bound);
    if (expected == UMSH_OK)
        assert_memory_equal(host_of(memory), "\177ELF", 4);
    return reports;
}

void a_load_outlasts_a_pin_that_failed_beside_it(const Model & /*model*/) {
    const Context context = open_context();
    static unsigned pins;
    pins = 0;
    inject([](std::string_view function) {
        return function == "cuMemHostRegister" && ++pins == 1 ? Failure::unknown : Failure::none;
    });
    bind_own_file(context, UMSH_OK);
    inject(nullptr);
    assert_int_equal(pins, 2);
}

void a_cancelled_load_is_not_retried_with_its_bind(const Model & /*model*/) {
    const Context context = open_context();
    make_binding(context, 16 * mebibyte);
    forget_calls();
    inject([](std::string_view function) {
        return function == "cuMemHostRegister" && calls("cuMemHostUnregister") == 0 ? Failure::out_of_memory
                                                                                    : Failure::none;
    });
    assert_int_equal(bind_own_file(context, UMSH_CANCELLED), 1);
    inject(nullptr);
}

void polling_a_hand_over_does_not_fill_the_queue(const Model & /*model*/) {
    const Context context = open_context();
    const Memory memory = make_binding(context, 4096);
    umsh_queue queue = queue_of(context);
    {
        const ResidentKernel kernel(queue);
        forget_calls();
        for (int tries = 0; tries < 20; ++tries)
            assert_fails(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, queue, 0), UMSH_TIMEOUT, "");
        assert_in_range(calls("cuEventRecord") + calls("clEnqueueMarkerWithWaitList"), 1, 2);
    }
    {
        const ResidentKernel later(queue);
        assert_fails(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, queue, 0), UMSH_TIMEOUT, "");
    }
    assert_ok(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, queue, patience_ns));
}

void a_forked_child_makes_no_driver_call(const Model & /*model*/) {
    Context context = open_context();
    Memory memory = make_binding(context, 4096);
    const umsh_channel_options options{.struct_size = sizeof options, .scope = UMSH_SCOPE_KERNEL_BOUNDARY};
    umsh_channel *created = nullptr;
    assert_ok(umsh_channel_create(context.get(), UMSH_TO_GPU, 8, &options, &created));
    Channel channel(created);
    *host_of(memory) = std::byte{7};
    forget_calls();

    const pid_t child = fork();
    if (child == 0) {
        umsh_context *another = nullptr;
        bool refused = umsh_host_pointer(memory.get()) == nullptr;
        for (const umsh_status status : {try_bind(context, 1), umsh_hand_to_gpu(memory.get(), 0, 1, nullptr),
                                         umsh_trim(context.get(), 0), umsh_destroy_after(created, nullptr),
                                         umsh_send(created, "8 bytes", 8, 0), umsh_open(nullptr, &another)})
            refused &= status == UMSH_FORKED;
        channel.reset();
        memory.reset();
        context.reset();
        _exit((refused ? 0 : 1) | (calls() == 0 ? 0 : 2));
    }
    int outcome = -1;
    assert_int_equal(waitpid(child, &outcome, 0), child);
    assert_int_equal(outcome, 0);
    assert_int_equal(*host_of(memory), 7);
}

} // namespace

std::vector<Case> release_cases() {
    const Names own_pages{"lunar-lake", "unknown-opencl", "orin"};
    const Names each_kind{"lunar-lake", "unknown-opencl", "orin", "spark"};
    return {STAND_IN_CASE(a_large_binding_is_mapped_once, each_kind),
            STAND_IN_CASE(a_cancelled_or_oversized_bind_maps_nothing, own_pages),
            STAND_IN_CASE(a_reserved_pool_makes_no_driver_call, each_kind),
            STAND_IN_CASE(what_the_pool_does_not_keep_is_freed_without_a_trim, {"nvidia-opencl"}),
            STAND_IN_CASE(memory_is_not_reused_before_its_work_ends, each_kind),
            STAND_IN_CASE(a_lost_device_ends_waits_and_releases, each_kind),
            STAND_IN_CASE(a_queue_waits_for_a_signal, each_kind),
            STAND_IN_CASE(a_watch_notices_a_set_that_will_never_come, each_kind),
            STAND_IN_CASE(a_bind_frees_the_pool_before_it_runs_out, {"orin"}),
            STAND_IN_CASE(a_load_outlasts_a_pin_that_failed_beside_it, {"orin"}),
            STAND_IN_CASE(a_cancelled_load_is_not_retried_with_its_bind, {"orin"}),
            STAND_IN_CASE(polling_a_hand_over_does_not_fill_the_queue, each_kind),
            STAND_IN_CASE(a_forked_child_makes_no_driver_call, each_kind)};
}

} // namespace stand_in
