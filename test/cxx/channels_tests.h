// SPDX-License-Identifier: Apache-2.0
// Typed channels. This process also works the GPU's end; the example has a kernel there.
#pragma once

#include "fixture.h"

namespace test::channels {

struct alignas(64) Job {
    uint64_t number;
};

constexpr ChannelOptions shared{4, Scope::kernel_boundary, SlotFormat::plain, false, true};

template <typename End, typename Other>
Result<End> far_end(const Other &channel) {
    return End::attach({}, export_fd(channel)->get(), {Side::gpu});
}

inline void messages_arrive_in_order_until_the_close(void **state) {
    const auto receiver = *Receiver<Job>::create(device(state), {3, shared.scope, {}, false, true});
    const auto sender = *far_end<Sender<Job>>(receiver);
    const ChannelReport report = *receiver.info();
    assert_true(report.message_size == 64 && report.capacity == 4 && report.direction == Direction::to_cpu);
    assert_refused(receiver.receive(try_once), timeout, "timeout");

    assert_succeeds(sender.send({1}, try_once));
    assert_succeeds(sender.send_relaxed({2}, try_once));
    std::array<Job, 3> jobs{{{3}, {4}, {5}}};
    size_t sent = 0;
    assert_refused(sender.send_batch(jobs, 1ms, &sent), timeout, "timeout");
    assert_int_equal(sent, 2);
    assert_succeeds(sender.close());

    assert_int_equal(receiver.receive(try_once)->number, 1);
    assert_succeeds(receiver.receive_relaxed(jobs[0], try_once));
    assert_int_equal(jobs[0].number, 2);
    assert_int_equal(*receiver.receive_batch(jobs, try_once), 2);
    assert_true(jobs[0].number == 3 && jobs[1].number == 4);
    assert_refused(receiver.receive(patience), closed, "the channel is closed");
    assert_refused(receiver.borrow(try_once), unsupported, "tagged");
}

inline void arrays_have_the_channels_length(void **state) {
    const auto sender = *Sender<int[]>::create(device(state), 3, shared);
    const auto receiver = *far_end<Receiver<int[]>>(sender);
    assert_true(sender.length() == 3 && receiver.length() == 3);
    const std::vector<int> numbers{1, 2, 3, 4, 5, 6};
    assert_refused(sender.send(numbers, try_once), invalid_argument, "size is 24");
    size_t sent = 9;
    assert_refused(sender.send_batch({numbers.data(), 4}, try_once, &sent), invalid_argument, "4 elements");
    assert_int_equal(sent, 0);
    assert_succeeds(sender.send_batch(numbers, try_once));
    assert_succeeds(sender.send({&numbers[1], 3}, try_once));
    SendSlot<int[]> slot = *sender.borrow(try_once);
    for (int &number : *slot)
        number = 7;
    assert_succeeds(slot.publish());

    std::vector<int> got(8);
    assert_int_equal(*receiver.receive_batch(got, try_once), 2);
    assert_succeeds(receiver.receive({got.data(), 3}, try_once));
    assert_true(got == (std::vector{2, 3, 4, 4, 5, 6, 0, 0}));
    const ReceiveSlot<int[]> last = *receiver.borrow(try_once);
    assert_true((*last).size() == 3 && (*last)[2] == 7);

    assert_refused(Sender<int[]>::create(device(state), whole / 4 + 2), invalid_argument, "overflow");
    assert_refused(Sender<int[]>().send_batch(numbers, try_once), invalid_argument, "channel is null");
}

inline void the_other_end_must_fit_the_type(void **state) {
    const auto sender = *Sender<std::array<int, 3>>::create(device(state), shared);
    assert_refused(far_end<Receiver<int>>(sender), invalid_argument, "have 12 bytes, but the type has 4");
    assert_refused(far_end<Receiver<double[]>>(sender), invalid_argument, "8 an element");
    assert_refused(far_end<Sender<int[]>>(sender), invalid_argument, "needs a umsh::Receiver");
    assert_succeeds(far_end<Receiver<int[]>>(sender)); // The refused handles have left the end free.

    umsh_channel *handle = nullptr;
    assert_ok(umsh_channel_create(device(state).get(), UMSH_TO_CPU, sizeof(int), nullptr, &handle));
    assert_ptr_equal(Receiver<int>::adopt(handle)->get(), handle);
}

inline void received_slots_go_back_in_any_order(void **state) {
    const auto sender = *Sender<Job>::create(device(state), shared);
    const auto receiver = *far_end<Receiver<Job>>(sender);
    for (uint64_t first = 0; first < 30; first += 3) {
        for (uint64_t number = first; number < first + 3; ++number) {
            auto slot = UMSH_CHECK(sender.borrow(try_once));
            assert_int_equal(reinterpret_cast<uintptr_t>(&*slot) % alignof(Job), 0);
            slot->number = number;
            UMSH_CHECK(slot.publish());
            assert_false(static_cast<bool>(slot));
        }
        const auto oldest = UMSH_CHECK(receiver.borrow(try_once));
        auto middle = UMSH_CHECK(receiver.borrow(try_once));
        const auto newest = UMSH_CHECK(receiver.borrow(try_once));
        assert_true(oldest->number == first && middle->number == first + 1 && newest->number == first + 2);
        assert_succeeds(middle.give_back());
        assert_refused(middle.give_back(), invalid_argument, "slots");
    }
}

inline void a_slot_that_cannot_go_yet_stays_owned(void **state) {
    const auto sender = *Sender<Job>::create(device(state), {4, {}, SlotFormat::plain, true});
    auto first = *sender.borrow(try_once);
    auto second = *sender.borrow(try_once);
    assert_refused(second.publish(), invalid_state, "borrowed before");
    assert_succeeds(first.publish());
    assert_succeeds(second.publish());
}

inline void a_dropped_slot_ends_the_stream_unsent(void **state) {
    for (const bool single_sender : {false, true}) {
        ChannelOptions options = shared;
        options.single_sender = single_sender;
        const auto sender = *Sender<Job>::create(device(state), options);
        const auto receiver = *far_end<Receiver<Job>>(sender);
        assert_succeeds(sender.send({1}, try_once));
        UMSH_CHECK(sender.borrow(try_once))->number = 2;
        assert_refused(sender.borrow(patience), closed, "closed");
        assert_int_equal(receiver.receive(patience)->number, 1);
        assert_refused(receiver.receive(patience), cancelled, "cancelled");
    }
}

inline int run() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(messages_arrive_in_order_until_the_close),
        cmocka_unit_test(arrays_have_the_channels_length),
        cmocka_unit_test(the_other_end_must_fit_the_type),
        cmocka_unit_test(received_slots_go_back_in_any_order),
        cmocka_unit_test(a_slot_that_cannot_go_yet_stays_owned),
        cmocka_unit_test(a_dropped_slot_ends_the_stream_unsent),
    };
    return cmocka_run_group_tests_name("channels", tests, open_device, close_device);
}

} // namespace test::channels
