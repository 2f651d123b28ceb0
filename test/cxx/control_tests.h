// SPDX-License-Identifier: Apache-2.0
// Signals, tokens and mutexes.
#pragma once

#include "fixture.h"

namespace test::control {

inline void a_signal_rises_and_is_awaited(void **state) {
    const Signal signal =
        *Signal::create(device(state), Direction::to_gpu, {Scope::kernel_boundary, true, 5});
    const Signal attached = *Signal::attach({}, export_fd(signal)->get(), {Side::gpu});
    assert_succeeds(attached.wait(5, try_once));
    const auto began = std::chrono::steady_clock::now();
    assert_refused(attached.wait(6, 2ms), timeout, "timeout");
    assert_true(std::chrono::steady_clock::now() - began >= 2ms);

    pollfd ready{*attached.watch(7), POLLIN, 0};
    assert_succeeds(signal.set(6));
    assert_refused(attached.wait_relaxed(7, -1s), timeout, "timeout");
    assert_int_equal(poll(&ready, 1, 0), 0);
    assert_succeeds(signal.set_relaxed(7));
    assert_int_equal(poll(&ready, 1, 60000), 1);
    assert_int_equal(*attached.value(), 7);

    assert_succeeds(signal.cancel());
    assert_refused(signal.wait(8, forever), cancelled, "umsh_resume");
    assert_succeeds(signal.resume());
    assert_refused(signal.wait(8, try_once), timeout, "timeout");
}

inline void a_queue_waits_for_and_sets_signals(void **state) {
    const Signal start = *Signal::create(device(state), Direction::to_gpu);
    const Signal done = *Signal::create(device(state), Direction::to_cpu);
    assert_succeeds(start.enqueue_wait(3, {}, patience));
    assert_succeeds(done.enqueue_set(4, {}));
    assert_refused(done.wait(4, 5ms), timeout, "timeout");
    assert_succeeds(start.set(3));
    assert_succeeds(done.wait(4, patience));
    assert_succeeds(start.enqueue_wait_status());

    assert_succeeds(start.enqueue_wait(4, {}, 1ms));
    assert_succeeds(done.enqueue_set(5, {}));
    assert_succeeds(done.wait(5, patience));
    assert_refused(start.enqueue_wait_status(), timeout, "");
}

inline void a_token_passes_to_the_gpu(void **state) {
    assert_true(control_info(device(state), ControlKind::token)->evidence >= Evidence::observed);
    const Token token = *Token::create(device(state), Side::cpu, {Scope::kernel_boundary});
    assert_refused(token.release(), invalid_state, "has not acquired");
    assert_succeeds(token.acquire(try_once));
    assert_succeeds(token.release());
    assert_succeeds(token.hand_to_gpu({}));
    assert_succeeds(token.hand_to_cpu({}, patience));
    assert_refused(token.acquire(1us), timeout, "timeout");
    assert_int_not_equal(token.binding_info()->size, 0);
    assert_int_equal(static_cast<bool>(cuda_handle(token)), device(state).info()->backend == Backend::cuda);
}

inline void a_guarded_range_needs_its_binding(void **state) {
    Memory memory = *Memory::bind(device(state), 64);
    assert_succeeds(Mutex::create(device(state), {{}, &memory}));
    assert_refused(Mutex::create(device(state), {{}, &memory, {60, 5}}), invalid_argument,
                   "5 bytes at offset 60");
    memory.reset();
    assert_refused(Mutex::create(device(state), {{}, &memory}), invalid_argument, "no memory");
}

inline void standard_guards_exclude_each_other(void **state) {
    Mutex mutex = *Mutex::create(device(state));
    std::mutex other;
    int counter = 0;
    const auto add = [&](auto &first, auto &second) {
        for (int i = 0; i < 2000; ++i) {
            const std::scoped_lock both(first, second);
            ++counter;
        }
    };
    std::thread reversed([&] { add(other, mutex); });
    std::thread alone([&] {
        std::mutex unshared;
        add(mutex, unshared);
    });
    add(mutex, other);
    reversed.join();
    alone.join();
    assert_int_equal(counter, 6000);
}

inline void a_timed_lock_gives_up(void **state) {
    Mutex mutex = *Mutex::create(device(state));
    {
        const auto guard = mutex.lock_within(try_once);
        assert_true(guard->owns_lock());
        assert_false(mutex.try_lock());
        assert_false(std::unique_lock(mutex, 1ms).owns_lock());
        assert_false(std::unique_lock(mutex, std::chrono::steady_clock::now() + 1ms).owns_lock());
        assert_refused(mutex.lock_within(1ms), timeout, "timeout");
    }
    assert_true(std::unique_lock(mutex, std::try_to_lock).owns_lock());
}

inline void lock_never_returns_without_the_lock(void **state) {
    Mutex mutex = *Mutex::create(device(state));
    std::unique_lock held(mutex);
    std::thread canceller([&] {
        std::this_thread::sleep_for(5ms);
        UMSH_CHECK(mutex.cancel());
    });
    assert_raises(mutex.lock(), cancelled, "umsh::Mutex::lock(): cancelled");
    canceller.join();
    assert_raises(static_cast<void>(mutex.try_lock_for(patience)), cancelled, "umsh_resume");
    assert_refused(mutex.lock_within(patience), cancelled, "umsh_resume");
    held.unlock();
    held.lock(); // It is free, so there is no wait to cancel.
    assert_raises(Mutex().lock(), invalid_argument, "mutex is null");
#ifndef __cpp_exceptions // Sanitizers do not expect a program to outlive an abort.
    held.unlock();
    assert_raises(mutex.unlock(), invalid_state, "no CPU thread holds");
#endif
}

inline int run() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_signal_rises_and_is_awaited),
        cmocka_unit_test(a_queue_waits_for_and_sets_signals),
        cmocka_unit_test(a_token_passes_to_the_gpu),
        cmocka_unit_test(a_guarded_range_needs_its_binding),
        cmocka_unit_test(standard_guards_exclude_each_other),
        cmocka_unit_test(a_timed_lock_gives_up),
        cmocka_unit_test(lock_never_returns_without_the_lock),
    };
    return cmocka_run_group_tests_name("control", tests, open_device, close_device);
}

} // namespace test::control
