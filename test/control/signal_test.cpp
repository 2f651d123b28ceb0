// SPDX-License-Identifier: Apache-2.0
#include <array>

#include <umsh/cuda.h>

#include "fixture.h"

using namespace test;

namespace {

constexpr umsh_scope boundary = UMSH_SCOPE_KERNEL_BOUNDARY;

uint64_t value_of(const Owner<umsh_signal> &signal) {
    uint64_t value = 0;
    assert_ok(umsh_signal_value(signal.get(), &value));
    return value;
}

void bad_arguments_are_named(void **state) {
    umsh_context *context = device_of(state).context;
    umsh_signal *signal = nullptr;
    umsh_signal_options options{0};
    assert_fails(umsh_signal_create(nullptr, UMSH_TO_GPU, nullptr, &signal), UMSH_INVALID_ARGUMENT,
                 "context is null");
    assert_fails(umsh_signal_create(context, UMSH_TO_GPU, nullptr, nullptr), UMSH_INVALID_ARGUMENT,
                 "signal is null");
    assert_fails(umsh_signal_create(context, UMSH_BOTH_WAYS, nullptr, &signal), UMSH_INVALID_ARGUMENT,
                 "direction");
    assert_fails(umsh_signal_create(context, UMSH_TO_GPU, &options, &signal), UMSH_INVALID_ARGUMENT,
                 "struct_size");
    options = {sizeof options, static_cast<umsh_scope>(9)};
    assert_fails(umsh_signal_create(context, UMSH_TO_GPU, &options, &signal), UMSH_INVALID_ARGUMENT, "scope");
    assert_null(signal);
    assert_fails(umsh_set(nullptr, 1), UMSH_INVALID_ARGUMENT, "signal is null");
    assert_fails(umsh_cancel(context), UMSH_INVALID_ARGUMENT, "kind");
    assert_fails(umsh_cancel(device_of(state).results.get()), UMSH_INVALID_ARGUMENT, "binding");
    umsh_signal_destroy(nullptr);
}

void only_its_own_side_sets_a_signal(void **state) {
    Device &device = device_of(state);
    const auto to_cpu = device.signal(UMSH_TO_CPU);
    const auto to_gpu = device.signal(UMSH_TO_GPU);
    assert_fails(umsh_set(to_cpu.get(), 1), UMSH_INVALID_STATE, "UMSH_TO_CPU");
    assert_fails(umsh_enqueue_set(to_gpu.get(), 1, nullptr), UMSH_INVALID_STATE, "UMSH_TO_GPU");
    assert_int_equal(device.call(to_gpu, CALL_SET, 1), UMSH_INVALID_STATE);
    assert_int_equal(value_of(to_cpu) + value_of(to_gpu), 0);
}

void a_signal_never_falls(void **state) {
    Device &device = device_of(state);
    const auto to_gpu = device.signal(UMSH_TO_GPU, 10);
    assert_ok(umsh_set(to_gpu.get(), 12));
    assert_ok(umsh_set_relaxed(to_gpu.get(), 11));
    assert_int_equal(value_of(to_gpu), 12);
    assert_int_equal(device.call(to_gpu, CALL_WAIT, 12), UMSH_OK);
    assert_int_equal(device.call(to_gpu, CALL_WAIT, 13), UMSH_TIMEOUT);

    const auto to_cpu = device.signal(UMSH_TO_CPU, 10);
    assert_int_equal(device.call(to_cpu, CALL_SET, 12), UMSH_OK);
    assert_int_equal(device.call(to_cpu, CALL_SET, 11), UMSH_OK);
    assert_int_equal(value_of(to_cpu), 12);
}

void a_kernel_refuses_another_kind_or_version(void **state) {
    Device &device = device_of(state);
    assert_int_equal(device.call(device.token(UMSH_GPU), CALL_WAIT), UMSH_BAD_LAYOUT);
    const auto signal = device.signal(UMSH_TO_GPU);
    assert_int_equal(device.call(signal, CALL_RECEIVE), UMSH_BAD_LAYOUT);
    if (device.is_cuda()) {
        umsh_handle handle;
        assert_ok(umsh_cuda_handle(signal.get(), &handle));
        ++handle.descriptor.version;
        device.program.launch("call_once", 1, 1, handle, uint32_t{CALL_WAIT}, uint64_t{0}, uint64_t{0},
                              device.results);
    } else {
        ++*line_of(signal.get(), UMSH_LINE_DESCRIPTOR);
        device.start_call(signal, CALL_WAIT, 0, 0);
    }
    assert_int_equal(device.finish(), UMSH_BAD_LAYOUT);
}

// An OpenCL handle is a pointer, so any binding can be passed as one.
void a_kernel_leaves_what_only_has_a_channels_flags_alone(void **state) {
    Device &device = device_of(state);
    const auto channel = device.channel(UMSH_TO_CPU, 1);
    assert_int_equal(device.call(channel, CALL_SEND_BYTE), UMSH_OK);
    if (device.is_cuda()) {
        umsh_handle handle;
        assert_ok(umsh_cuda_handle(channel.get(), &handle));
        handle.descriptor.kind = UMSH_LAYOUT_SIGNAL;
        device.program.launch("call_once", 1, 1, handle, uint32_t{CALL_SEND_BYTE}, uint64_t{0}, uint64_t{0},
                              device.results);
    } else {
        reinterpret_cast<umsh_descriptor *>(line_of(channel.get(), UMSH_LINE_DESCRIPTOR))->kind =
            UMSH_LAYOUT_SIGNAL;
        device.start_call(channel, CALL_SEND_BYTE, 0, 0);
    }
    assert_int_equal(device.finish(), UMSH_BAD_LAYOUT);
    std::array<uint8_t, 2> messages{};
    size_t received = 0;
    assert_ok(umsh_receive_batch(channel.get(), messages.data(), 1, 2, 0, &received));
    assert_int_equal(received, 1);
}

// The counters wrap half-way through.
void a_payload_is_never_stale_after_its_signal(void **state) {
    Device &device = device_of(state);
    const uint64_t rounds = scaled(10'000);
    const uint64_t first = 0 - rounds / 2;
    const auto ping = device.signal(UMSH_TO_GPU, first - 1);
    const auto pong = device.signal(UMSH_TO_CPU, first - 1);
    const auto payload = device.zeroed_words(32);
    uint64_t *words = launch::host<uint64_t>(payload);
    device.program.launch("answer_signals", 1, 1, ping, pong, payload, first, rounds);
    std::mt19937_64 random(rounds);
    for (uint64_t round = 0; round < rounds; ++round) {
        const uint64_t sent = words[0] = random();
        assert_ok(umsh_set(ping.get(), first + round));
        assert_ok(umsh_wait(pong.get(), first + round, PATIENCE));
        assert_int_equal(words[16], ~sent);
    }
    device.program.finish();
}

void a_queue_waits_and_sets_between_kernels(void **state) {
    Device &device = device_of(state);
    const auto go = device.signal(UMSH_TO_GPU, 0, boundary);
    const auto done = device.signal(UMSH_TO_CPU, 0, boundary);
    const umsh_queue queue = device.program.queue().handle();
    for (uint64_t step = 1; step <= 20; ++step) {
        assert_ok(umsh_enqueue_wait(go.get(), step, queue, PATIENCE));
        assert_ok(umsh_enqueue_set(done.get(), step, queue));
    }
    for (uint64_t step = 1; step <= 20; ++step) {
        assert_fails(umsh_wait(done.get(), step, UMSH_MILLISECOND), UMSH_TIMEOUT, "deadline");
        assert_ok(umsh_set(go.get(), step));
        assert_ok(umsh_wait(done.get(), step, PATIENCE));
    }
    assert_ok(umsh_enqueue_wait_status(go.get()));
}

void one_queue_releases_another_with_no_caller_waiting(void **state) {
    Device &device = device_of(state);
    const auto between = device.signal(UMSH_TO_CPU, 0, boundary);
    launch::Queue other(device.context);
    assert_ok(umsh_enqueue_wait(between.get(), 1, other.handle(), PATIENCE));
    assert_false(other.done());
    assert_ok(umsh_enqueue_set(between.get(), 1, device.program.queue().handle()));
    other.finish();
    assert_ok(umsh_enqueue_wait_status(between.get()));
}

void a_queue_goes_on_after_a_timeout_a_cancel_or_the_signals_end(void **state) {
    Device &device = device_of(state);
    launch::Queue &queue = device.program.queue();
    auto never = device.signal(UMSH_TO_GPU, 0, boundary);
    assert_ok(umsh_enqueue_wait(never.get(), 1, queue.handle(), 5 * UMSH_MILLISECOND));
    queue.finish();
    assert_fails(umsh_enqueue_wait_status(never.get()), UMSH_TIMEOUT, "went ahead");
    assert_ok(umsh_enqueue_wait_status(never.get()));

    assert_ok(umsh_enqueue_wait(never.get(), 1, queue.handle(), UMSH_FOREVER));
    assert_false(queue.done());
    assert_ok(umsh_cancel(never.get()));
    assert_ok(umsh_resume(never.get()));
    queue.finish();
    assert_fails(umsh_enqueue_wait_status(never.get()), UMSH_CANCELLED, "went ahead");

    assert_ok(umsh_enqueue_wait(never.get(), 1, queue.handle(), UMSH_FOREVER));
    assert_false(queue.done());
    never.reset();
    queue.finish();

    never = device.signal(UMSH_TO_GPU, 0, boundary);
    assert_ok(umsh_enqueue_wait(never.get(), 1, queue.handle(), UMSH_FOREVER));
    assert_ok(umsh_destroy_after(never.release(), queue.handle()));
    assert_true(eventually([&] { return queue.done(); }));
}

void the_device_reports_its_control_operations(void **state) {
    umsh_context *context = device_of(state).context;
    umsh_control_report report{sizeof report};
    for (const auto kind :
         {UMSH_CONTROL_SIGNAL, UMSH_CONTROL_TOKEN, UMSH_CONTROL_MUTEX, UMSH_CONTROL_CHANNEL}) {
        assert_ok(umsh_control_info(context, kind, &report));
        assert_int_equal(report.scope, UMSH_SCOPE_RUNNING_KERNEL);
        assert_int_equal(report.evidence, UMSH_EVIDENCE_GUARANTEED);
    }
    assert_ok(umsh_control_info(context, UMSH_CONTROL_QUEUE_SIGNAL, &report));
    assert_int_equal(report.scope, boundary);
    assert_fails(umsh_control_info(context, static_cast<umsh_control_kind>(0), &report),
                 UMSH_INVALID_ARGUMENT, "kind");
}

void objects_outlive_their_context_and_share_no_page_with_payload(void ** /*state*/) {
    umsh_context *context = open_or_skip();
    const auto payload = launch::bind(context, 64);
    std::vector<Owner<umsh_signal>> signals(10'000);
    for (auto &signal : signals)
        signal = launch::make<umsh_signal>(umsh_signal_create, context, UMSH_TO_GPU, nullptr);
    umsh_close(context);
    const auto page_of = [](const void *address) { return reinterpret_cast<uintptr_t>(address) / 4096; };
    for (size_t i = 0; i < signals.size(); ++i) {
        assert_ok(umsh_set(signals[i].get(), i));
        assert_int_not_equal(page_of(line_of(signals[i].get(), 0)), page_of(launch::host<char>(payload)));
    }
    for (size_t i = 0; i < signals.size(); ++i)
        assert_int_equal(value_of(signals[i]), i);
}

} // namespace

int run_signal_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(only_its_own_side_sets_a_signal),
        cmocka_unit_test(a_signal_never_falls),
        cmocka_unit_test(a_kernel_refuses_another_kind_or_version),
        cmocka_unit_test(a_kernel_leaves_what_only_has_a_channels_flags_alone),
        cmocka_unit_test(a_payload_is_never_stale_after_its_signal),
        cmocka_unit_test(a_queue_waits_and_sets_between_kernels),
        cmocka_unit_test(one_queue_releases_another_with_no_caller_waiting),
        cmocka_unit_test(a_queue_goes_on_after_a_timeout_a_cancel_or_the_signals_end),
        cmocka_unit_test(the_device_reports_its_control_operations),
        cmocka_unit_test(objects_outlive_their_context_and_share_no_page_with_payload),
    };
    return cmocka_run_group_tests_name("signal", tests, open_device, nullptr);
}
