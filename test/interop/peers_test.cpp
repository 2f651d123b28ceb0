// SPDX-License-Identifier: Apache-2.0
// Signals and channels between processes.
#include <array>
#include <deque>
#include <poll.h>
#include <thread>

#include "fixture.h"

namespace test {
namespace {

constexpr std::array<umsh_channel_options, 4> formats{{
    {.capacity = 16, .format = UMSH_SLOTS_TAGGED},
    {.capacity = 16, .format = UMSH_SLOTS_TAGGED, .single_sender = 1},
    {.capacity = 16, .format = UMSH_SLOTS_PLAIN},
    {.capacity = 16, .format = UMSH_SLOTS_PLAIN, .single_sender = 1},
}};
constexpr uint64_t kernel_messages = 100;

void send_range(const Channel &channel, uint64_t first, uint64_t count) {
    for (uint64_t message = first; message < first + count; ++message)
        assert_ok(umsh_send(channel.get(), &message, sizeof message, patience));
}

void receive_range(const Channel &channel, uint64_t first, uint64_t count) {
    for (uint64_t expected = first; expected < first + count; ++expected) {
        uint64_t message = 0;
        assert_ok(umsh_receive(channel.get(), &message, sizeof message, patience));
        assert_int_equal(message, expected);
    }
}

umsh_status receive_one(const Channel &channel, uint64_t timeout_ns) {
    uint64_t message = 0;
    return umsh_receive(channel.get(), &message, sizeof message, timeout_ns);
}

umsh_status send_one(const Channel &channel, uint64_t timeout_ns) {
    return umsh_send(channel.get(), "message", 8, timeout_ns);
}

// Kills `peer` once `wait` is under way.
void kill_during(Peer &peer, const std::function<void()> &wait) {
    peer.wait_until_stopped();
    std::thread killer([&] {
        usleep(5000);
        peer.kill();
    });
    wait();
    killer.join();
}

void assert_kernel_gave(const Memory &result, uint64_t count, umsh_status status) {
    assert_ok(umsh_hand_to_cpu(result.get(), 0, UMSH_WHOLE, program().queue().handle(), 2 * patience));
    assert_int_equal(launch::host<uint64_t>(result)[1], status);
    assert_int_equal(launch::host<uint64_t>(result)[0], count);
}

void cpus_work_both_ends_in_every_format(void ** /*state*/) {
    const uint64_t count = scaled(2000);
    for (const umsh_channel_options &format : formats) {
        const Channel requests = make_channel(UMSH_TO_GPU, format);
        const Channel replies = make_channel(UMSH_TO_CPU, format);
        const Descriptor descriptors[] = {export_of(requests.get()), export_of(replies.get())};
        Peer echo([&] {
            const Channel from = attach_channel(descriptors[0], UMSH_GPU);
            const Channel to = attach_channel(descriptors[1], UMSH_GPU);
            assert_fails(send_one(from, 0), UMSH_INVALID_STATE, "the GPU's end only receives");
            uint64_t message = 0;
            while (umsh_receive(from.get(), &message, sizeof message, patience) == UMSH_OK)
                send_range(to, message, 1);
            assert_ok(umsh_channel_close(to.get()));
        });
        for (uint64_t first = 0; first < count; first += 25) {
            send_range(requests, first, 25);
            receive_range(replies, first, 25);
        }
        assert_ok(umsh_channel_close(requests.get()));
        echo.assert_succeeds();
        assert_fails(receive_one(replies, patience), UMSH_CLOSED, "closed");
    }
}

void several_processes_send_and_only_the_last_is_missed(void ** /*state*/) {
    constexpr uint64_t each = 500;
    const Channel channel = make_channel(UMSH_TO_CPU, formats[0]);
    const Descriptor descriptor = export_of(channel.get());
    Channel last = attach_channel(descriptor, UMSH_GPU);
    std::deque<Peer> senders;
    std::array<uint64_t, 3> next{0, each, 2 * each};
    for (const uint64_t first : next)
        senders.emplace_back([&] { send_range(attach_channel(descriptor, UMSH_GPU), first, each); });
    for (uint64_t count = 0, message = 0; count < next.size() * each; ++count) {
        assert_ok(umsh_receive(channel.get(), &message, sizeof message, patience));
        assert_int_equal(message, next.at(message / each)++);
    }
    for (Peer &sender : senders)
        sender.assert_succeeds();
    assert_fails(receive_one(channel, 5 * UMSH_MILLISECOND), UMSH_TIMEOUT, "");
    last = nullptr;
    assert_fails(receive_one(channel, patience), UMSH_PEER_GONE, "peer is gone");
}

void a_killed_sender_is_missed_after_its_messages(void ** /*state*/) {
    for (const umsh_channel_options &format : formats) {
        const Channel channel = make_channel(UMSH_TO_CPU, format);
        const Descriptor descriptor = export_of(channel.get());
        assert_fails(receive_one(channel, UMSH_MILLISECOND), UMSH_TIMEOUT, "");
        for (const uint64_t first : {0, 10}) { // the second is a successor
            Peer sender([&] {
                const Channel end = attach_channel(descriptor, UMSH_GPU);
                send_range(end, first, 10);
                Peer::stop();
            });
            sender.wait_until_stopped();
            sender.kill();
            receive_range(channel, first, 10);
            assert_fails(receive_one(channel, patience), UMSH_PEER_GONE, "peer is gone");
            assert_fails(receive_one(channel, 0), UMSH_PEER_GONE, "peer is gone");
        }
    }
}

void a_killed_receiver_ends_the_wait_for_room(void ** /*state*/) {
    for (const umsh_channel_options &format : formats) {
        const Channel channel = make_channel(UMSH_TO_GPU, format);
        const Descriptor descriptor = export_of(channel.get());
        send_range(channel, 0, format.capacity);
        Peer receiver([&] {
            const Channel end = attach_channel(descriptor, UMSH_GPU);
            Peer::stop();
        });
        kill_during(receiver,
                    [&] { assert_fails(send_one(channel, patience), UMSH_PEER_GONE, "peer is gone"); });
    }
}

void a_successor_gets_the_slots_that_were_on_loan(void ** /*state*/) {
    const Channel channel = make_channel(UMSH_TO_GPU, formats[3]);
    const Descriptor descriptor = export_of(channel.get());
    for (const umsh_side side : {UMSH_CPU, UMSH_GPU}) {
        Peer borrower([&] {
            const Channel end = attach_channel(descriptor, side);
            side == UMSH_CPU ? send_range(end, 0, 2) : receive_range(end, 0, 1);
            void *slot = nullptr;
            assert_ok(umsh_borrow(end.get(), 0, &slot));
            Peer::stop();
        });
        borrower.wait_until_stopped();
    }
    send_range(attach_channel(descriptor, UMSH_CPU), 2, 3);
    receive_range(attach_channel(descriptor, UMSH_GPU), 1, 4);
}

void a_killed_setter_ends_waits_watches_and_queues(void ** /*state*/) {
    for (const umsh_side setting : {UMSH_CPU, UMSH_GPU}) {
        const Signal signal = make_signal(setting == UMSH_CPU ? UMSH_TO_GPU : UMSH_TO_CPU);
        const Descriptor descriptor = export_of(signal.get());
        Peer setter([&] {
            const Signal end = attach_signal(descriptor, setting);
            assert_ok(umsh_set(end.get(), 5));
            Peer::stop();
        });
        setter.wait_until_stopped();
        int watched = -1;
        assert_ok(umsh_watch(signal.get(), 6, &watched));
        launch::Queue queue(context());
        assert_ok(umsh_enqueue_wait(signal.get(), 6, queue.handle(), patience));
        assert_false(readable(watched, 10));
        kill_during(setter, [&] {
            assert_fails(umsh_wait(signal.get(), 6, patience), UMSH_PEER_GONE, "peer is gone");
        });
        assert_true(readable(watched, 30'000));
        assert_fails(umsh_wait(signal.get(), 6, 0), UMSH_PEER_GONE, "peer is gone");
        assert_ok(umsh_wait(signal.get(), 5, 0));
        queue.finish();
        assert_fails(umsh_enqueue_wait_status(signal.get()), UMSH_PEER_GONE, "");
    }
}

void a_killed_waiter_disturbs_no_other(void ** /*state*/) {
    const Signal signal = make_signal(UMSH_TO_GPU);
    const Descriptor descriptor = export_of(signal.get());
    const Signal other = attach_signal(descriptor, UMSH_GPU);
    Peer waiter([&] {
        const Signal end = attach_signal(descriptor, UMSH_GPU);
        assert_fails(umsh_set(end.get(), 1), UMSH_INVALID_STATE, "only waits");
        Peer::stop();
    });
    waiter.wait_until_stopped();
    waiter.kill();
    assert_fails(umsh_wait(signal.get(), 1, 5 * UMSH_MILLISECOND), UMSH_TIMEOUT, "");
    assert_fails(umsh_wait(other.get(), 1, 5 * UMSH_MILLISECOND), UMSH_TIMEOUT, "");
    assert_ok(umsh_cancel(signal.get()));
    assert_fails(umsh_wait(other.get(), 1, patience), UMSH_CANCELLED, "");
}

// As when a peer has forked workers. Its lock must go with it, so no child may have that file.
void a_forked_child_does_not_stand_in_for_its_parent(void ** /*state*/) {
    const Signal signal = make_signal(UMSH_TO_GPU);
    const Descriptor descriptor = export_of(signal.get());
    int ends[2] = {};
    assert_int_equal(pipe(ends), 0);
    const Descriptor until_closed(ends[0]);
    Descriptor open_end(ends[1]);
    Peer parent([&] {
        open_end = {};
        const Signal setter = attach_signal(descriptor, UMSH_CPU);
        assert_fails(umsh_set(signal.get(), 1), UMSH_FORKED, "fork");
        if (fork() == 0)
            _exit(readable(until_closed.get(), 60'000) ? EXIT_SUCCESS : EXIT_FAILURE);
        Peer::stop();
    });
    kill_during(parent,
                [&] { assert_fails(umsh_wait(signal.get(), 1, patience), UMSH_PEER_GONE, "peer is gone"); });
}

void an_end_for_one_process_refuses_a_second(void ** /*state*/) {
    const Channel channel = make_channel(UMSH_TO_GPU, formats[1]);
    const Descriptor descriptor = export_of(channel.get());
    for (const umsh_side side : {UMSH_CPU, UMSH_GPU}) {
        const Channel first = attach_channel(descriptor, side);
        const umsh_attach_options options{sizeof options, side};
        umsh_channel *second = nullptr;
        assert_fails(umsh_channel_attach(nullptr, descriptor.get(), &options, &second), UMSH_INVALID_STATE,
                     "cannot be shared");
    }
    const Signal setter = attach_signal(export_of(make_signal(UMSH_TO_GPU).get()), UMSH_CPU);
    umsh_signal *second = nullptr;
    assert_fails(umsh_signal_attach(nullptr, export_of(setter.get()).get(), nullptr, &second),
                 UMSH_INVALID_STATE, "cannot be shared");
}

void a_kernel_drains_a_process_and_learns_of_its_death(void ** /*state*/) {
    const Memory result = bind(16);
    for (const umsh_channel_options &format : formats) {
        const Channel channel = make_channel(UMSH_TO_GPU, format);
        const Descriptor descriptor = export_of(channel.get());
        const View ready(page, make_memfd(page).get());
        for (const uint64_t first : {uint64_t{0}, kernel_messages}) { // the second is a successor
            Peer sender([&] {
                const Channel end = attach_channel(descriptor, UMSH_CPU);
                ready.words()[0] = first + 1;
                send_range(end, first, kernel_messages);
                Peer::stop();
            });
            assert_true(eventually([&] { return ready.words()[0] == first + 1; }));
            program().launch("drain", 1, 1, channel, first, result);
            kill_during(sender, [&] { assert_kernel_gave(result, kernel_messages, UMSH_PEER_GONE); });
        }
    }
}

void a_process_drains_a_kernel(void ** /*state*/) {
    const Memory result = bind(16);
    for (const umsh_channel_options &format : formats) {
        const Channel channel = make_channel(UMSH_TO_CPU, format);
        const Descriptor descriptor = export_of(channel.get());
        Peer receiver([&] { receive_range(attach_channel(descriptor, UMSH_CPU), 0, kernel_messages); });
        program().launch("feed", 1, 1, channel, kernel_messages, result);
        receiver.assert_succeeds();
        assert_kernel_gave(result, kernel_messages, UMSH_OK);
    }
}

void two_processes_kernels_see_the_same_bytes(void ** /*state*/) {
    const Memory memory = bind(4 * page, UMSH_EXPORT_MEMFD);
    const Channel channel = make_channel(UMSH_TO_CPU, formats[0]);
    program().run("increment", 8, 64, memory, uint64_t{page});
    Peer other(export_of(memory.get()), export_of(channel.get()));
    receive_range(channel, 0, kernel_messages);
    assert_int_equal(kernel_checksum(memory), page * (page + 1)); // each word is 2
    kill_during(other, [&] { assert_fails(receive_one(channel, patience), UMSH_PEER_GONE, "peer is gone"); });
}

} // namespace

void run_second_gpu_process(const Descriptor &binding, const Descriptor &to_cpu) {
    const Memory memory = import(from_descriptor(binding));
    const Channel channel = attach_channel(to_cpu, UMSH_GPU, context());
    const Memory result = bind(16);
    program().run("increment", 8, 64, memory, uint64_t{page});
    program().launch("feed", 1, 1, channel, kernel_messages, result);
    assert_kernel_gave(result, kernel_messages, UMSH_OK);
    Peer::stop();
}

int run_peer_tests() {
    const CMUnitTest tests[] = {leak_test(cpus_work_both_ends_in_every_format),
                                leak_test(several_processes_send_and_only_the_last_is_missed),
                                leak_test(a_killed_sender_is_missed_after_its_messages),
                                leak_test(a_killed_receiver_ends_the_wait_for_room),
                                leak_test(a_successor_gets_the_slots_that_were_on_loan),
                                leak_test(a_killed_setter_ends_waits_watches_and_queues),
                                leak_test(a_killed_waiter_disturbs_no_other),
                                leak_test(a_forked_child_does_not_stand_in_for_its_parent),
                                leak_test(an_end_for_one_process_refuses_a_second),
                                leak_test(a_kernel_drains_a_process_and_learns_of_its_death),
                                leak_test(a_process_drains_a_kernel),
                                leak_test(two_processes_kernels_see_the_same_bytes)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

} // namespace test
