// SPDX-License-Identifier: Apache-2.0
// How waits end: deadlines, cancels, descriptors and a lost device.
#include <functional>

#include "fixture.h"

using namespace test;
using namespace std::chrono_literals;

namespace {

// One of each kind of wait, none of which the other side will ever end.
struct Stuck {
    explicit Stuck(const Device &device)
        : signal(device.signal(UMSH_TO_CPU)), token(device.token(UMSH_GPU)), mutex(device.mutex()),
          empty(device.channel(UMSH_TO_CPU, 8)), full(device.channel(UMSH_TO_GPU, 8, {.capacity = 1})) {
        assert_ok(umsh_lock(mutex.get(), 0));
        assert_ok(umsh_send(full.get(), &word, 8, 0));
    }

    Owner<umsh_signal> signal;
    Owner<umsh_token> token;
    Owner<umsh_mutex> mutex;
    Owner<umsh_channel> empty;
    Owner<umsh_channel> full;
    uint64_t word = 0;
    const std::vector<std::pair<umsh_object *, std::function<umsh_status(uint64_t)>>> waits{
        {signal.get(), [this](uint64_t ns) { return umsh_wait(signal.get(), 1, ns); }},
        {token.get(), [this](uint64_t ns) { return umsh_acquire(token.get(), ns); }},
        {mutex.get(), [this](uint64_t ns) { return umsh_lock(mutex.get(), ns); }},
        {empty.get(), [this](uint64_t ns) { return umsh_receive(empty.get(), &word, 8, ns); }},
        {full.get(), [this](uint64_t ns) { return umsh_send(full.get(), &word, 8, ns); }},
    };
};

int armed(umsh_object *object, uint64_t value = 0) {
    int fd = -1;
    assert_ok(umsh_watch(object, value, &fd));
    return fd;
}

void every_cpu_wait_keeps_its_deadline_and_can_be_cancelled(void **state) {
    const Stuck stuck(device_of(state));
    for (const auto &[object, wait] : stuck.waits) {
        const auto began = std::chrono::steady_clock::now();
        assert_fails(wait(3 * UMSH_MILLISECOND), UMSH_TIMEOUT, "deadline");
        assert_true(std::chrono::steady_clock::now() - began >= 3ms);

        auto waiter = std::async(std::launch::async, wait, UMSH_FOREVER);
        assert_true(waiter.wait_for(2ms) == std::future_status::timeout);
        assert_ok(umsh_cancel(object));
        assert_int_equal(waiter.get(), UMSH_CANCELLED);
        assert_fails(wait(0), UMSH_CANCELLED, "umsh_resume");
        assert_ok(umsh_resume(object));
        assert_fails(wait(0), UMSH_TIMEOUT, "deadline");
    }
}

template <typename Handle>
void expect_kernel_wait_to_end(Device &device, const Owner<Handle> &object, uint32_t call) {
    assert_int_equal(device.call(object, call, 1, UMSH_MILLISECOND), UMSH_TIMEOUT);
    device.start_call(object, call, 1, PATIENCE);
    std::this_thread::sleep_for(2ms);
    assert_false(device.program.done());
    assert_ok(umsh_cancel(object.get()));
    assert_int_equal(device.finish(), UMSH_CANCELLED);
}

void every_kernel_wait_has_a_deadline_and_can_be_cancelled(void **state) {
    Device &device = device_of(state);
    expect_kernel_wait_to_end(device, device.signal(UMSH_TO_GPU), CALL_WAIT);
    expect_kernel_wait_to_end(device, device.token(UMSH_CPU), CALL_ACQUIRE);
    expect_kernel_wait_to_end(device, device.channel(UMSH_TO_GPU, 8), CALL_RECEIVE);
    const auto mutex = device.mutex();
    assert_ok(umsh_lock(mutex.get(), 0));
    expect_kernel_wait_to_end(device, mutex, CALL_LOCK);
    const auto full = device.channel(UMSH_TO_CPU, 8, {.capacity = 1});
    assert_int_equal(device.call(full, CALL_SEND), UMSH_OK);
    expect_kernel_wait_to_end(device, full, CALL_SEND);
}

void objects_come_and_go_while_a_kernel_waits(void **state) {
    Device &device = device_of(state);
    const auto stop = device.signal(UMSH_TO_GPU);
    device.start_call(stop, CALL_WAIT, 1, PATIENCE);
    std::vector<Owner<umsh_channel>> channels;
    for (size_t size = 1; size <= 1U << 20U; size *= 4)
        channels.push_back(device.channel(UMSH_TO_CPU, size));
    channels.clear();
    assert_ok(umsh_set(stop.get(), 1));
    assert_int_equal(device.finish(), UMSH_OK); // a call that waited for the kernel would have timed it out
}

void a_descriptor_wakes_once_the_cpu_need_not_wait(void **state) {
    Device &device = device_of(state);
    Stuck stuck(device);
    const std::vector<std::function<void()>> remedies{
        [&] { device.call(stuck.signal, CALL_SET, 1); },
        [&] { device.call(stuck.token, CALL_ACQUIRE), device.call(stuck.token, CALL_RELEASE); },
        [&] { umsh_unlock(stuck.mutex.get()); },
        [&] { device.call(stuck.empty, CALL_SEND); },
        [&] { device.call(stuck.full, CALL_RECEIVE); },
    };
    for (size_t i = 0; i < remedies.size(); ++i) {
        const auto &[object, wait] = stuck.waits[i];
        const int fd = armed(object, 1);
        assert_false(readable(fd, 2));
        remedies[i]();
        assert_true(readable(fd, 30'000));
        assert_ok(wait(0));

        assert_int_equal(armed(object, 2), fd);
        assert_false(readable(fd, 2));
        assert_ok(umsh_cancel(object));
        assert_true(readable(fd, 30'000));
    }
}

void each_of_many_watches_wakes_alone(void **state) {
    constexpr size_t count = 500;
    std::vector<Owner<umsh_signal>> signals(count);
    std::vector<int> descriptors;
    for (auto &signal : signals) {
        signal = device_of(state).signal(UMSH_TO_GPU);
        descriptors.push_back(armed(signal.get(), 1));
    }
    std::minstd_rand random(9);
    for (uint64_t value = 1; value <= 200; ++value) {
        const size_t chosen = random() % count;
        assert_false(readable(descriptors[chosen], 0));
        assert_ok(umsh_set(signals[chosen].get(), value));
        assert_true(readable(descriptors[chosen], 30'000));
        armed(signals[chosen].get(), value + 1);
    }
}

void a_descriptor_follows_plain_slots_and_a_close(void **state) {
    Device &device = device_of(state);
    for (const uint32_t single_sender : {0U, 1U}) {
        const auto channel =
            device.channel(UMSH_TO_CPU, 8, {.format = UMSH_SLOTS_PLAIN, .single_sender = single_sender});
        uint64_t word = 0;
        for (const uint32_t call : {CALL_SEND, CALL_CLOSE}) {
            const int fd = armed(channel.get());
            assert_false(readable(fd, 2));
            assert_int_equal(device.call(channel, call), UMSH_OK);
            assert_true(readable(fd, 30'000));
            assert_int_equal(umsh_receive(channel.get(), &word, 8, 0),
                             call == CALL_SEND ? UMSH_OK : UMSH_CLOSED);
        }
    }
}

void a_faulted_kernel_is_a_lost_device(void **state) {
    Device &device = device_of(state);
    const Stuck stuck(device);
    const int fd = armed(stuck.signal.get(), 1);
    device.program.launch("fault", 1, 1);
    for (const auto &[object, wait] : stuck.waits)
        assert_fails(wait(PATIENCE), UMSH_DEVICE_LOST, "");
    assert_true(readable(fd, 30'000));
    assert_fails(umsh_wait(stuck.signal.get(), 1, 0), UMSH_DEVICE_LOST, "");
}

} // namespace

int run_waiting_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(every_cpu_wait_keeps_its_deadline_and_can_be_cancelled),
        cmocka_unit_test(every_kernel_wait_has_a_deadline_and_can_be_cancelled),
        cmocka_unit_test(objects_come_and_go_while_a_kernel_waits),
        cmocka_unit_test(a_descriptor_wakes_once_the_cpu_need_not_wait),
        cmocka_unit_test(each_of_many_watches_wakes_alone),
        cmocka_unit_test(a_descriptor_follows_plain_slots_and_a_close),
    };
    return cmocka_run_group_tests_name("waiting", tests, open_device, nullptr);
}

// In a process of its own, since the fault is permanent.
int run_fault_tests() {
    const CMUnitTest tests[] = {cmocka_unit_test(a_faulted_kernel_is_a_lost_device)};
    return cmocka_run_group_tests_name("fault", tests, open_device, nullptr);
}
