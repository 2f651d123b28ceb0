// SPDX-License-Identifier: Apache-2.0
// Step 7 of doc/extending.md: the new backend, through the public calls alone.
#include <initializer_list>

#include <umsh/device/kernel.h>

#include "threads.h"

#include "check.h"

namespace {

constexpr uint64_t patience_ns = 60 * UMSH_SECOND;
constexpr uint32_t count = 1000;

void increment(void *numbers) {
    for (uint32_t i = 0; i < count; ++i)
        static_cast<uint32_t *>(numbers)[i] += 1;
}

void serve(void *handles) {
    umsh_endpoint requests = umsh_attach(static_cast<umsh_handle *>(handles)[0], umsh_thread());
    umsh_endpoint replies = umsh_attach(static_cast<umsh_handle *>(handles)[1], umsh_thread());
    uint64_t number = 0;
    while (umsh_receive(&requests, &number, sizeof number, UMSH_FOREVER) == UMSH_OK) {
        const uint64_t square = number * number;
        umsh_send(&replies, &square, sizeof square, UMSH_FOREVER);
    }
    umsh_channel_close(&replies);
}

umsh_memory *bind(umsh_context *context, umsh_route route) {
    const umsh_bind_options options{.struct_size = sizeof options, .route = route, .zeroed = 1};
    umsh_memory *memory = nullptr;
    assert_ok(umsh_bind(context, count * sizeof(uint32_t), &options, &memory));
    return memory;
}

umsh_binding_report report_of(const umsh_memory *memory) {
    umsh_binding_report report{sizeof report};
    assert_ok(umsh_binding_info(memory, &report));
    return report;
}

void launch_increment(umsh_context *context, const umsh_memory *memory) {
    void *on_device = nullptr;
    assert_ok(umsh_device_pointer(memory, &on_device));
    assert_ok(umsh_threads_launch(context, increment, on_device));
}

void its_device_is_listed_and_gets_the_generic_profile(void ** /*state*/) {
    umsh_device_report device{sizeof device};
    assert_ok(umsh_device_info(0, &device));
    assert_string_equal(device.id, "threads:0");
    assert_int_equal(device.backend, UMSH_BACKEND_THREADS);
    assert_int_equal(device.platform, UMSH_PLATFORM_GENERIC_OPENCL);
}

void a_bind_follows_its_facts(void **state) {
    umsh_context *context = test::context_of(state);
    umsh_memory *memory = bind(context, UMSH_ROUTE_DEFAULT);
    assert_int_equal(report_of(memory).route, UMSH_ROUTE_SYSTEM);
    assert_int_equal(report_of(memory).scope, UMSH_SCOPE_RUNNING_KERNEL);
    umsh_unbind(memory);

    const umsh_bind_options pinned{.struct_size = sizeof pinned, .route = UMSH_ROUTE_PINNED};
    assert_fails(umsh_bind(context, 1, &pinned, &memory), UMSH_UNSUPPORTED, "the library's pages");
}

void the_self_test_finds_its_copy(void **state) {
    umsh_memory *memory = bind(test::context_of(state), UMSH_ROUTE_HOST_BUFFER);
    assert_int_equal(report_of(memory).same_backing, UMSH_BACKING_NO);
    assert_int_equal(report_of(memory).scope, UMSH_SCOPE_KERNEL_BOUNDARY);
    umsh_unbind(memory);
}

void hand_overs_carry_the_data_on_both_routes(void **state) {
    for (const umsh_route route : {UMSH_ROUTE_SYSTEM, UMSH_ROUTE_HOST_BUFFER}) {
        umsh_memory *memory = bind(test::context_of(state), route);
        auto *numbers = static_cast<uint32_t *>(umsh_host_pointer(memory));
        for (uint32_t i = 0; i < count; ++i)
            numbers[i] = 3 * i;
        assert_ok(umsh_hand_to_gpu(memory, 0, UMSH_WHOLE, nullptr));
        launch_increment(test::context_of(state), memory);
        assert_ok(umsh_hand_to_cpu(memory, 0, UMSH_WHOLE, nullptr, patience_ns));
        for (uint32_t i = 0; i < count; ++i)
            assert_int_equal(numbers[i], 3 * i + 1);
        umsh_unbind(memory);
    }
}

void a_signal_holds_its_queue_back(void **state) {
    umsh_context *context = test::context_of(state);
    umsh_memory *memory = bind(context, UMSH_ROUTE_DEFAULT);
    umsh_signal *signal = nullptr;
    assert_ok(umsh_signal_create(context, UMSH_TO_GPU, nullptr, &signal));
    assert_ok(umsh_enqueue_wait(signal, 1, nullptr, patience_ns));
    launch_increment(context, memory);
    assert_fails(umsh_hand_to_cpu(memory, 0, UMSH_WHOLE, nullptr, 20 * UMSH_MILLISECOND), UMSH_TIMEOUT, "");
    assert_ok(umsh_set(signal, 1));
    assert_ok(umsh_hand_to_cpu(memory, 0, UMSH_WHOLE, nullptr, patience_ns));
    assert_int_equal(*static_cast<uint32_t *>(umsh_host_pointer(memory)), 1);
    umsh_signal_destroy(signal);
    umsh_unbind(memory);
}

void a_running_kernel_answers_over_channels(void **state) {
    umsh_context *context = test::context_of(state);
    umsh_channel *requests = nullptr;
    umsh_channel *replies = nullptr;
    assert_ok(umsh_channel_create(context, UMSH_TO_GPU, sizeof(uint64_t), nullptr, &requests));
    assert_ok(umsh_channel_create(context, UMSH_TO_CPU, sizeof(uint64_t), nullptr, &replies));
    umsh_handle handles[2];
    assert_ok(umsh_threads_handle(requests, &handles[0]));
    assert_ok(umsh_threads_handle(replies, &handles[1]));
    assert_ok(umsh_threads_launch(context, serve, handles));

    uint64_t square = 0;
    for (uint64_t number = 0; number < 100; ++number) {
        assert_ok(umsh_send(requests, &number, sizeof number, patience_ns));
        assert_ok(umsh_receive(replies, &square, sizeof square, patience_ns));
        assert_int_equal(square, number * number);
    }
    assert_ok(umsh_channel_close(requests));
    assert_fails(umsh_receive(replies, &square, sizeof square, patience_ns), UMSH_CLOSED, "closed");
    assert_ok(umsh_destroy_after(requests, nullptr));
    assert_ok(umsh_destroy_after(replies, nullptr));
}

// Unlike a vendor's device, this one must never be skipped.
int open_threads(void **state) {
    const umsh_open_options options{.struct_size = sizeof options, .device = "threads:0"};
    umsh_context *context = nullptr;
    assert_ok(umsh_open(&options, &context));
    *state = context;
    return 0;
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(its_device_is_listed_and_gets_the_generic_profile),
        cmocka_unit_test(a_bind_follows_its_facts),
        cmocka_unit_test(the_self_test_finds_its_copy),
        cmocka_unit_test(hand_overs_carry_the_data_on_both_routes),
        cmocka_unit_test(a_signal_holds_its_queue_back),
        cmocka_unit_test(a_running_kernel_answers_over_channels),
    };
    return cmocka_run_group_tests(tests, open_threads, test::close_context);
}
