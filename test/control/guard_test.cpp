// SPDX-License-Identifier: Apache-2.0
// Tokens and mutexes.
#include <umsh/device/mutex_protocol.h>

#include "fixture.h"

using namespace test;

namespace {

void a_token_alternates(void **state) {
    Device &device = device_of(state);
    const auto token = device.token(UMSH_GPU);
    assert_fails(umsh_acquire(token.get(), 0), UMSH_TIMEOUT, "deadline");
    assert_fails(umsh_release(token.get()), UMSH_INVALID_STATE, "not acquired");
    assert_int_equal(device.call(token, CALL_RELEASE), UMSH_INVALID_STATE);
    assert_int_equal(device.call(token, CALL_ACQUIRE), UMSH_OK);
    assert_int_equal(device.call(token, CALL_ACQUIRE), UMSH_TIMEOUT);
    assert_int_equal(device.call(token, CALL_RELEASE), UMSH_OK);
    assert_int_equal(device.call(token, CALL_ACQUIRE), UMSH_TIMEOUT);
    assert_ok(umsh_acquire(token.get(), 0));
    assert_fails(umsh_acquire(token.get(), 0), UMSH_TIMEOUT, "deadline");
    assert_ok(umsh_release(token.get()));
    assert_int_equal(device.call(token, CALL_ACQUIRE), UMSH_OK);
}

void a_token_carries_its_range_across_the_wrap(void **state) {
    Device &device = device_of(state);
    constexpr uint32_t threads = 48;
    const auto turns = static_cast<uint32_t>(scaled(500));
    const auto memory = device.zeroed_words(threads);
    const auto token = device.token(UMSH_GPU, memory.get());
    const uint64_t start = 0 - uint64_t{turns};
    for (const unsigned line : {+UMSH_LINE_COUNT, UMSH_LINE_COUNT + 1, +UMSH_LINE_OWN})
        *line_of(token.get(), line) = start;
    device.program.launch("set_own_state", 1, 1, token, start, uint64_t{0});
    device.program.launch("add_on_each_turn", 1, threads, token, memory, turns);
    uint64_t *words = launch::host<uint64_t>(memory);
    for (uint64_t turn = 0; turn < turns; ++turn) {
        assert_ok(umsh_acquire(token.get(), PATIENCE));
        for (uint32_t i = 0; i < threads; ++i)
            assert_int_equal(words[i]++, 2 * turn + 1);
        assert_ok(umsh_release(token.get()));
    }
    device.program.finish();
}

void a_guarded_range_is_checked_and_kept_alive(void **state) {
    Device &device = device_of(state);
    auto memory = device.zeroed_words(8);
    umsh_mutex *mutex = nullptr;
    umsh_guard_options options{
        .struct_size = sizeof options, .memory = memory.get(), .offset = 60, .length = 8};
    assert_fails(umsh_mutex_create(device.context, &options, &mutex), UMSH_INVALID_ARGUMENT, "outside");
    options.memory = nullptr;
    assert_fails(umsh_mutex_create(device.context, &options, &mutex), UMSH_INVALID_ARGUMENT, "no memory");
    const Owner<umsh_context> other(open_or_skip());
    options = {.struct_size = sizeof options, .memory = memory.get()};
    assert_fails(umsh_mutex_create(other.get(), &options, &mutex), UMSH_INVALID_ARGUMENT, "another context");

    const auto guard = device.mutex(memory.get());
    const uint64_t *words = launch::host<uint64_t>(memory);
    memory.reset();
    assert_ptr_not_equal(launch::host<uint64_t>(device.zeroed_words(8)), words);
    assert_ok(umsh_lock(guard.get(), 0));
    assert_ok(umsh_unlock(guard.get()));
}

void either_side_takes_a_free_mutex_alone(void **state) {
    Device &device = device_of(state);
    const auto mutex = device.mutex();
    assert_fails(umsh_unlock(mutex.get()), UMSH_INVALID_STATE, "holds");
    assert_int_equal(device.call(mutex, CALL_UNLOCK), UMSH_INVALID_STATE);
    for (int round = 0; round < 3; ++round) {
        assert_ok(umsh_try_lock(mutex.get()));
        assert_fails(umsh_try_lock(mutex.get()), UMSH_TIMEOUT, "deadline");
        assert_int_equal(device.call(mutex, CALL_LOCK, 0, UMSH_MILLISECOND), UMSH_TIMEOUT);
        assert_ok(umsh_unlock(mutex.get()));
        assert_int_equal(device.call(mutex, CALL_LOCK_AND_UNLOCK), UMSH_OK);
    }
    assert_int_equal(device.call(mutex, CALL_LOCK), UMSH_OK);
    assert_fails(umsh_lock(mutex.get(), UMSH_MILLISECOND), UMSH_TIMEOUT, "deadline");
}

// CPU threads and the kernel that `launch` starts raise one counter, while the mutex's own counters wrap.
template <typename Launch>
void count_from_both_sides(Device &device, bool interrupted, uint64_t gpu_sections, Launch &&launch) {
    constexpr size_t cpu_threads = 3;
    const size_t each = scaled(interrupted ? 100 : 400);
    const auto memory = device.zeroed_words(1);
    const auto mutex = device.mutex(memory.get());
    uint64_t *counter = launch::host<uint64_t>(memory);
    const uint64_t start = *line_of(mutex.get(), UMSH_LINE_OWN) = 0 - 100 * UMSH_MUTEX_LEFT;
    device.program.launch("set_own_state", 1, 1, mutex, start, uint64_t{0});
    {
        const Heckler heckler(std::vector<umsh_object *>(interrupted ? 1 : 0, mutex.get()));
        launch(mutex, memory);
        std::vector<std::jthread> threads;
        threads.reserve(cpu_threads);
        for (size_t i = 0; i < cpu_threads; ++i)
            threads.emplace_back([&] {
                const auto lock = [&](uint64_t timeout_ns) { return umsh_lock(mutex.get(), timeout_ns); };
                // Spread out, so that they do not finish before the kernel has started.
                for (size_t done = 0; done < each && persist(interrupted, lock) == UMSH_OK; ++done) {
                    *counter += 1;
                    umsh_unlock(mutex.get());
                    if (done % 16 == 0)
                        std::this_thread::yield();
                }
            });
        device.program.finish();
    }
    assert_int_equal(*counter, gpu_sections + cpu_threads * each);
    assert_ok(umsh_try_lock(mutex.get()));
    assert_ok(umsh_unlock(mutex.get()));
    assert_int_equal(device.call(mutex, CALL_LOCK_AND_UNLOCK), UMSH_OK);
}

void count_with_threads(Device &device, bool interrupted) {
    const auto each = static_cast<uint32_t>(scaled(interrupted ? 2 : 8));
    count_from_both_sides(device, interrupted, uint64_t{each} * 128,
                          [&](const auto &mutex, const auto &counter) {
                              device.program.launch("count_by_thread", 4, 32, mutex, counter, each,
                                                    uint64_t{interrupted ? 3000 : PATIENCE});
                          });
}

void a_thread_that_still_waits_for_the_gpu_cannot_be_unlocked(void **state) {
    const auto mutex = device_of(state).mutex();
    uint64_t *gpus_count = line_of(mutex.get(), UMSH_LINE_COUNT + 1);
    umsh_port_store(gpus_count, 1);
    auto waiter = std::async(std::launch::async, umsh_lock, mutex.get(), PATIENCE);
    assert_true(eventually([&] { return umsh_port_load(line_of(mutex.get(), UMSH_LINE_COUNT)) == 1; }));
    assert_fails(umsh_unlock(mutex.get()), UMSH_INVALID_STATE, "no CPU thread");
    umsh_port_store(gpus_count, 2);
    assert_ok(waiter.get());
    assert_ok(umsh_unlock(mutex.get()));
}

void whole_warps_and_cpu_threads_keep_a_counter_exact(void **state) {
    count_with_threads(device_of(state), false);
}

void timeouts_and_cancels_leave_a_mutex_exact(void **state) {
    count_with_threads(device_of(state), true);
}

void blocks_and_cpu_threads_keep_a_counter_exact(void **state) {
    Device &device = device_of(state);
    const auto each = static_cast<uint32_t>(scaled(25));
    count_from_both_sides(device, false, uint64_t{each} * 8, [&](const auto &mutex, const auto &counter) {
        device.program.launch("count_by_block", 8, 40, mutex, counter, each);
    });
}

void a_busy_cpu_does_not_starve_the_gpu(void **state) {
    Device &device = device_of(state);
    const auto memory = device.zeroed_words(1);
    const auto mutex = device.mutex();
    const auto hog = [&](const std::stop_token &stop) {
        while (!stop.stop_requested() && umsh_lock(mutex.get(), PATIENCE) == UMSH_OK)
            umsh_unlock(mutex.get());
    };
    const std::jthread first(hog);
    const std::jthread second(hog);
    device.program.launch("count_by_thread", 1, 1, mutex, memory, uint32_t{100}, uint64_t{PATIENCE});
    device.program.finish();
    assert_int_equal(*launch::host<uint64_t>(memory), 100);
}

void the_side_that_asked_first_goes_first(void **state) {
    Device &device = device_of(state);
    const auto memory = device.zeroed_words(1);
    const auto mutex = device.mutex();
    const uint64_t *counter = launch::host<uint64_t>(memory);
    constexpr uint32_t each = 2000;
    const uint32_t groups = device.is_cuda() ? 16 : 1;
    assert_ok(umsh_lock(mutex.get(), 0));
    device.program.launch("count_by_thread", groups, 1, mutex, memory, each, uint64_t{PATIENCE});
    const uint64_t *gpu_request = line_of(mutex.get(), UMSH_LINE_COUNT + 1);
    for (int turn = 0; turn < 20 && *counter != uint64_t{groups} * each; ++turn) {
        while (umsh_port_load(gpu_request) % 2 == 0 && !device.program.done())
            std::this_thread::yield();
        const uint64_t before = *counter;
        assert_ok(umsh_unlock(mutex.get()));
        assert_ok(umsh_lock(mutex.get(), PATIENCE));
        assert_true(*counter > before); // the GPU had asked first
    }
    assert_ok(umsh_unlock(mutex.get()));
    device.program.finish();
    assert_int_equal(*counter, groups * each);
}

} // namespace

int run_guard_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_token_alternates),
        cmocka_unit_test(a_token_carries_its_range_across_the_wrap),
        cmocka_unit_test(a_guarded_range_is_checked_and_kept_alive),
        cmocka_unit_test(either_side_takes_a_free_mutex_alone),
        cmocka_unit_test(a_thread_that_still_waits_for_the_gpu_cannot_be_unlocked),
        cmocka_unit_test(whole_warps_and_cpu_threads_keep_a_counter_exact),
        cmocka_unit_test(timeouts_and_cancels_leave_a_mutex_exact),
        cmocka_unit_test(blocks_and_cpu_threads_keep_a_counter_exact),
        cmocka_unit_test(a_busy_cpu_does_not_starve_the_gpu),
        cmocka_unit_test(the_side_that_asked_first_goes_first),
    };
    return cmocka_run_group_tests_name("guard", tests, open_device, nullptr);
}
