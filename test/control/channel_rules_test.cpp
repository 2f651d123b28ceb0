// SPDX-License-Identifier: Apache-2.0
// What a channel accepts and refuses, one call at a time.
#include <array>

#include <umsh/device/layout.h>

#include "fixture.h"

using namespace test;

namespace {

constexpr std::array<umsh_channel_options, 4> every_form{{
    {.capacity = 4, .format = UMSH_SLOTS_TAGGED, .single_sender = 0},
    {.capacity = 4, .format = UMSH_SLOTS_TAGGED, .single_sender = 1},
    {.capacity = 4, .format = UMSH_SLOTS_PLAIN, .single_sender = 0},
    {.capacity = 4, .format = UMSH_SLOTS_PLAIN, .single_sender = 1},
}};

umsh_status send(const Owner<umsh_channel> &channel, uint64_t value) {
    return umsh_send(channel.get(), &value, sizeof value, 0);
}

void expect_on_cpu(const Owner<umsh_channel> &channel, uint64_t expected) {
    uint64_t value = 0;
    assert_ok(umsh_receive(channel.get(), &value, sizeof value, 0));
    assert_int_equal(value, expected);
}

void expect_on_gpu(Device &device, const Owner<umsh_channel> &channel, uint64_t expected) {
    assert_int_equal(device.call(channel, CALL_RECEIVE), UMSH_OK);
    assert_int_equal(device.result(RESULT_VALUE), expected);
}

void impossible_channels_are_refused(void **state) {
    const auto create = [&](size_t size, umsh_channel_options options) {
        umsh_channel *channel = nullptr;
        options.struct_size = sizeof options;
        const umsh_status status =
            umsh_channel_create(device_of(state).context, UMSH_TO_GPU, size, &options, &channel);
        assert_null(channel);
        return status;
    };
    assert_fails(create(0, {}), UMSH_INVALID_ARGUMENT, "message_size is 0");
    assert_fails(create(SIZE_MAX, {}), UMSH_INVALID_ARGUMENT, "1073741824");
    assert_fails(create(8, {.capacity = SIZE_MAX}), UMSH_INVALID_ARGUMENT, "16777216");
    assert_fails(create(8, {.format = static_cast<umsh_slot_format>(3)}), UMSH_INVALID_ARGUMENT, "format");
    assert_fails(create(8, {.single_sender = 2}), UMSH_INVALID_ARGUMENT, "single_sender");
    assert_fails(create(1U << 30U, {.capacity = 1U << 14U}), UMSH_OUT_OF_MEMORY, "");
}

void a_channel_reports_what_it_became(void **state) {
    umsh_channel_report report{sizeof report};
    assert_ok(umsh_channel_info(device_of(state).channel(UMSH_TO_CPU, 4096, {.capacity = 5}).get(), &report));
    assert_int_equal(report.message_size, 4096);
    assert_int_equal(report.capacity, 8);
    assert_int_equal(report.direction, UMSH_TO_CPU);
    assert_int_equal(report.format, UMSH_SLOTS_TAGGED);
    assert_ok(umsh_channel_info(device_of(state).channel(UMSH_TO_GPU, 4097).get(), &report));
    assert_int_equal(report.format, UMSH_SLOTS_PLAIN);
}

void wrong_calls_are_refused_on_both_sides(void **state) {
    Device &device = device_of(state);
    const auto to_gpu = device.channel(UMSH_TO_GPU, 8);
    const auto to_cpu = device.channel(UMSH_TO_CPU, 4);
    uint64_t value = 0;
    size_t count = 0;
    void *slot = nullptr;
    assert_fails(send(to_cpu, 1), UMSH_INVALID_STATE, "only receives");
    assert_fails(umsh_receive(to_gpu.get(), &value, 8, 0), UMSH_INVALID_STATE, "only sends");
    assert_fails(umsh_send(to_gpu.get(), &value, 4, 0), UMSH_INVALID_ARGUMENT, "have 8 bytes");
    assert_fails(umsh_send(to_gpu.get(), nullptr, 8, 0), UMSH_INVALID_ARGUMENT, "null");
    assert_fails(umsh_send_batch(to_gpu.get(), &value, 8, SIZE_MAX, 0, &count), UMSH_INVALID_ARGUMENT,
                 "overflow");
    assert_ok(umsh_send_batch(to_gpu.get(), nullptr, 8, 0, 0, nullptr));
    assert_fails(umsh_receive_batch(to_cpu.get(), &value, 4, 0, 0, &count), UMSH_INVALID_ARGUMENT,
                 "count is 0");
    assert_fails(umsh_borrow(to_gpu.get(), 0, &slot), UMSH_UNSUPPORTED, "UMSH_SLOTS_PLAIN");
    assert_int_equal(device.call(to_gpu, CALL_SEND), UMSH_INVALID_STATE);
    assert_int_equal(device.call(to_cpu, CALL_SEND), UMSH_INVALID_ARGUMENT);
    assert_int_equal(device.call(to_gpu, CALL_RECEIVE), UMSH_TIMEOUT);
}

void a_full_channel_drops_nothing_and_leaves_no_hole(void **state) {
    Device &device = device_of(state);
    for (const umsh_channel_options &form : every_form) {
        const auto to_gpu = device.channel(UMSH_TO_GPU, 8, form);
        const auto to_cpu = device.channel(UMSH_TO_CPU, 8, form);
        const std::array<uint64_t, 6> values{0, 1, 2, 3, 4, 5};
        size_t sent = 0;
        assert_fails(umsh_send_batch(to_gpu.get(), values.data(), 8, 6, UMSH_MILLISECOND, &sent),
                     UMSH_TIMEOUT, "deadline");
        assert_int_equal(sent, 4);
        for (uint64_t value = 0; value < 4; ++value)
            assert_int_equal(device.call(to_cpu, CALL_SEND, value), UMSH_OK);
        for (uint64_t value = 4; value < 14; ++value) {
            assert_fails(send(to_gpu, 99), UMSH_TIMEOUT, "deadline");
            assert_int_equal(device.call(to_cpu, CALL_SEND, 99), UMSH_TIMEOUT);
            expect_on_gpu(device, to_gpu, value - 4);
            expect_on_cpu(to_cpu, value - 4);
            assert_ok(send(to_gpu, value));
            assert_int_equal(device.call(to_cpu, CALL_SEND, value), UMSH_OK);
        }
    }
}

void what_was_sent_survives_a_close(void **state) {
    Device &device = device_of(state);
    for (const umsh_channel_options &form : every_form) {
        const auto to_gpu = device.channel(UMSH_TO_GPU, 8, form);
        assert_ok(send(to_gpu, 7));
        assert_ok(umsh_channel_close(to_gpu.get()));
        assert_fails(send(to_gpu, 8), UMSH_CLOSED, "closed");
        assert_ok(umsh_channel_close(to_gpu.get()));
        expect_on_gpu(device, to_gpu, 7);
        assert_int_equal(device.call(to_gpu, CALL_RECEIVE, 0, PATIENCE), UMSH_CLOSED);

        for (const bool sender_closes : {true, false}) {
            const auto to_cpu = device.channel(UMSH_TO_CPU, 8, form);
            for (uint64_t value = 0; value < 4; ++value)
                assert_int_equal(device.call(to_cpu, CALL_SEND, value), UMSH_OK);
            assert_ok(sender_closes ? device.call(to_cpu, CALL_CLOSE) : umsh_channel_close(to_cpu.get()));
            assert_int_equal(device.call(to_cpu, CALL_SEND, 9, PATIENCE), UMSH_CLOSED);
            for (uint64_t value = 0; value < 4; ++value)
                expect_on_cpu(to_cpu, value);
            uint64_t value = 0;
            assert_fails(umsh_receive(to_cpu.get(), &value, 8, 0), UMSH_CLOSED, "closed");
        }
    }
}

void several_senders_publish_loans_in_any_order(void **state) {
    Device &device = device_of(state);
    const auto channel = device.channel(UMSH_TO_GPU, 8, every_form[2]);
    void *first = nullptr;
    void *second = nullptr;
    assert_ok(umsh_borrow(channel.get(), 0, &first));
    assert_ok(umsh_borrow(channel.get(), 0, &second));
    *static_cast<uint64_t *>(first) = 1;
    *static_cast<uint64_t *>(second) = 2;
    assert_fails(umsh_publish(channel.get(), static_cast<char *>(first) + 1), UMSH_INVALID_ARGUMENT, "slots");
    assert_ok(umsh_publish(channel.get(), second));
    assert_fails(umsh_publish(channel.get(), second), UMSH_INVALID_STATE, "not on loan");
    assert_ok(umsh_channel_close(channel.get()));
    assert_int_equal(device.call(channel, CALL_RECEIVE), UMSH_TIMEOUT);
    assert_ok(umsh_publish(channel.get(), first));
    expect_on_gpu(device, channel, 1);
    expect_on_gpu(device, channel, 2);
    assert_int_equal(device.call(channel, CALL_RECEIVE), UMSH_CLOSED);
}

void a_receiver_returns_loans_in_any_order(void **state) {
    Device &device = device_of(state);
    const auto channel = device.channel(UMSH_TO_CPU, 8, every_form[3]);
    for (uint64_t value = 0; value < 4; ++value)
        assert_int_equal(device.call(channel, CALL_SEND, value), UMSH_OK);
    void *first = nullptr;
    void *second = nullptr;
    uint64_t value = 0;
    assert_ok(umsh_borrow(channel.get(), 0, &first));
    assert_ok(umsh_borrow(channel.get(), 0, &second));
    assert_int_equal(*static_cast<uint64_t *>(second), 1);
    assert_int_equal(device.call(channel, CALL_SEND), UMSH_TIMEOUT);
    assert_fails(umsh_receive(channel.get(), &value, 8, 0), UMSH_INVALID_STATE, "on loan");
    assert_fails(umsh_return(channel.get(), &value), UMSH_INVALID_ARGUMENT, "not one of");
    assert_fails(umsh_return(channel.get(), static_cast<uint64_t *>(second) + 1), UMSH_INVALID_STATE,
                 "not on loan");
    assert_ok(umsh_return(channel.get(), second));
    assert_fails(umsh_return(channel.get(), second), UMSH_INVALID_STATE, "not on loan");
    assert_int_equal(device.call(channel, CALL_SEND), UMSH_TIMEOUT);
    assert_ok(umsh_return(channel.get(), first));
    assert_fails(umsh_return(channel.get(), second), UMSH_INVALID_STATE, "not on loan");
    for (const umsh_status expected : {UMSH_OK, UMSH_OK, UMSH_TIMEOUT})
        assert_int_equal(device.call(channel, CALL_SEND), expected);
    expect_on_cpu(channel, 2);
}

void a_corrupt_index_is_an_error(void **state) {
    const auto channel = device_of(state).channel(UMSH_TO_CPU, 8, every_form[3]);
    *line_of(channel.get(), UMSH_LINE_COUNT + 1) = 5;
    uint64_t value = 0;
    assert_fails(umsh_receive(channel.get(), &value, 8, 0), UMSH_BAD_LAYOUT, "corrupt");
}

} // namespace

int run_channel_rule_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(impossible_channels_are_refused),
        cmocka_unit_test(a_channel_reports_what_it_became),
        cmocka_unit_test(wrong_calls_are_refused_on_both_sides),
        cmocka_unit_test(a_full_channel_drops_nothing_and_leaves_no_hole),
        cmocka_unit_test(what_was_sent_survives_a_close),
        cmocka_unit_test(several_senders_publish_loans_in_any_order),
        cmocka_unit_test(a_receiver_returns_loans_in_any_order),
        cmocka_unit_test(a_corrupt_index_is_an_error),
    };
    return cmocka_run_group_tests_name("channel rules", tests, open_device, nullptr);
}
