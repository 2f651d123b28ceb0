// SPDX-License-Identifier: Apache-2.0
// Streams through channels while a kernel runs.
#include <algorithm>
#include <array>

#include <umsh/device/slots.h>

#include "fixture.h"

using namespace test;

namespace {

struct Numbered {
    uint64_t sender;
    uint64_t number;
};

// Puts an unused channel one lap before the wrap of its positions.
void move_near_wrap(Device &device, const Owner<umsh_channel> &channel) {
    umsh_endpoint end{.shared = line_of(channel.get(), 0)};
    std::memcpy(&end.descriptor, end.shared, sizeof end.descriptor);
    const uint32_t start = 0 - umsh_ring_capacity(&end);
    const uint64_t claim = umsh_claim(start, start);
    for (const umsh_side side : {UMSH_CPU, UMSH_GPU})
        *umsh_line_of(&end, UMSH_LINE_COUNT, side) = start;
    umsh_our(&end, UMSH_LINE_OWN)[UMSH_OWN_STATE] = claim;
    umsh_our(&end, UMSH_LINE_OWN)[UMSH_OWN_SETTLED] = start;
    std::fill(umsh_line(&end, UMSH_LINE_SLOTS), end.shared + umsh_layout_size(&end.descriptor) / 8,
              umsh_tag(&end, start - 1));
    device.program.launch("set_own_state", 1, 1, channel, claim, uint64_t{start});
}

// Receives until each of `senders` has delivered its `each` numbers, and returns how many were out of order.
size_t count_disorder(const Owner<umsh_channel> &channel, size_t senders, size_t each, bool interrupted,
                      uint64_t mask = 0) {
    std::vector<uint64_t> next(senders);
    std::array<Numbered, 300> batch{};
    size_t wrong = 0;
    for (size_t left = senders * each, count = 0; left != 0; left -= count) {
        assert_ok(persist(interrupted, [&](uint64_t timeout_ns) {
            return umsh_receive_batch(channel.get(), batch.data(), sizeof(Numbered),
                                      std::min(left, batch.size()), timeout_ns, &count);
        }));
        for (size_t i = 0; i < count; ++i) {
            const uint64_t sender = batch[i].sender ^ mask;
            wrong += sender >= senders || (batch[i].number ^ mask) != next[sender]++ ? 1 : 0;
        }
    }
    return wrong;
}

void no_reply_is_stale_torn_or_lost(void **state) {
    Device &device = device_of(state);
    for (const uint32_t single_sender : {1U, 0U}) {
        const auto requests = device.channel(UMSH_TO_GPU, 64, {.single_sender = single_sender});
        const auto replies = device.channel(UMSH_TO_CPU, 64, {.single_sender = single_sender});
        device.program.launch("invert_64_bytes", 1, device.is_cuda() ? 32 : 1, requests, replies);
        std::mt19937_64 random(single_sender);
        std::array<uint64_t, 8> request{};
        std::array<uint64_t, 8> reply{};
        for (size_t left = scaled(single_sender != 0 ? 10'000 : 200); left != 0; --left) {
            std::generate(request.begin(), request.end(), std::ref(random));
            assert_ok(umsh_send_relaxed(requests.get(), request.data(), 64, PATIENCE));
            assert_ok(umsh_receive_relaxed(replies.get(), reply.data(), 64, PATIENCE));
            assert_true(std::equal(request.begin(), request.end(), reply.begin(),
                                   [](auto a, auto b) { return a == ~b; }));
        }
        assert_ok(umsh_channel_close(requests.get()));
        device.program.finish();
    }
}

void flood(Device &device, umsh_channel_options options, uint32_t groups, uint32_t each, uint32_t ordered,
           bool interrupted) {
    const auto channel = device.channel(UMSH_TO_CPU, sizeof(Numbered), options);
    move_near_wrap(device, channel);
    {
        const Heckler heckler(std::vector<umsh_object *>(interrupted ? 1 : 0, channel.get()));
        device.program.launch("send_from_each_thread", groups, 100, channel, each, ordered,
                              uint64_t{interrupted ? 2000 : PATIENCE});
        assert_int_equal(count_disorder(channel, size_t{groups} * 100, each, interrupted), 0);
    }
    device.program.finish();
    Numbered extra{};
    assert_fails(umsh_receive(channel.get(), &extra, sizeof extra, 0), UMSH_TIMEOUT, "deadline");
}

void many_gpu_threads_deliver_once_each_and_in_order(void **state) {
    flood(device_of(state), {.capacity = 65536}, 10, static_cast<uint32_t>(scaled(100)), 0, false);
    flood(device_of(state), {.capacity = 4096}, 10, static_cast<uint32_t>(scaled(10)), 1, false);
    flood(device_of(state), {.capacity = 4096, .format = UMSH_SLOTS_PLAIN}, 10,
          static_cast<uint32_t>(scaled(10)), 1, false);
}

void interrupted_gpu_threads_lose_nothing(void **state) {
    for (const umsh_slot_format format : {UMSH_SLOTS_TAGGED, UMSH_SLOTS_PLAIN})
        flood(device_of(state), {.capacity = 64, .format = format}, 3, 20, 1, true);
}

void many_cpu_threads_deliver_once_each_and_in_order(void **state) {
    Device &device = device_of(state);
    constexpr size_t senders = 3;
    const size_t each = scaled(1000);
    for (unsigned form = 0; form < 4; ++form) {
        const umsh_channel_options options{.format = form % 2 == 0 ? UMSH_SLOTS_TAGGED : UMSH_SLOTS_PLAIN,
                                           .single_sender = form / 2};
        const auto in = device.channel(UMSH_TO_GPU, sizeof(Numbered), options);
        const auto out = device.channel(UMSH_TO_CPU, sizeof(Numbered), options);
        device.program.launch("relay_by_block", 1, 64, in, out, uint32_t{sizeof(Numbered)}, uint32_t{1000},
                              uint32_t{0}, uint64_t{PATIENCE}, device.results);
        std::vector<std::jthread> threads;
        threads.reserve(senders);
        for (uint64_t sender = 0; sender < senders; ++sender)
            threads.emplace_back([&, sender] {
                for (Numbered message{sender, 0}; message.number < each; ++message.number)
                    if (umsh_send(in.get(), &message, sizeof message, PATIENCE) != UMSH_OK)
                        return;
            });
        assert_int_equal(count_disorder(out, senders, each, false, RELAY_MASK * 0x0101010101010101U), 0);
        assert_ok(umsh_channel_close(in.get()));
        assert_int_equal(device.finish(), UMSH_CLOSED);
    }
}

// Sends random bytes through a kernel, in random batches, and expects them back masked and then the close.
void expect_relay(const Owner<umsh_channel> &in, const Owner<umsh_channel> &out, size_t size, size_t count,
                  bool interrupted, uint32_t seed) {
    std::minstd_rand random(seed + 1);
    std::vector<uint8_t> sent(size * count);
    std::generate(sent.begin(), sent.end(), [&] { return static_cast<uint8_t>(random()); });
    const std::jthread sender([&, batch = 1 + random() % 9] {
        umsh_status status = UMSH_OK;
        for (size_t at = 0; at < count && status == UMSH_OK;)
            status = persist(interrupted, [&](uint64_t timeout_ns) {
                size_t done = 0;
                const umsh_status result = umsh_send_batch(
                    in.get(), &sent[at * size], size, std::min<size_t>(batch, count - at), timeout_ns, &done);
                at += done;
                return result;
            });
        umsh_channel_close(in.get());
    });
    std::vector<uint8_t> got(size * (count + 1));
    size_t at = 0;
    const auto receive = [&](uint64_t timeout_ns) {
        size_t done = 0;
        const umsh_status status = umsh_receive_batch(out.get(), &got[at * size], size,
                                                      1 + random() % (count + 1 - at), timeout_ns, &done);
        at += done;
        return status;
    };
    while (at < count)
        assert_ok(persist(interrupted, receive));
    assert_int_equal(at, count);
    assert_fails(persist(interrupted, receive), UMSH_CLOSED, "closed");
    assert_true(std::equal(sent.begin(), sent.end(), got.begin(),
                           [](uint8_t a, uint8_t b) { return (a ^ RELAY_MASK) == b; }));
}

void any_channel_relays_any_bytes(void **state) {
    Device &device = device_of(state);
    constexpr std::array<uint32_t, 16> sizes{1,  6,  7,  8,  14,  16,   24,   32,
                                             36, 57, 64, 71, 100, 1000, 4096, 5000};
    const std::vector<std::pair<const char *, uint32_t>> teams{
        {"relay_by_thread", 1}, {"relay_by_block", 48}, {"relay_by_warp", 32}};
    uint64_t interruptions = 0;
    for (uint32_t seed = 0; seed < 96; ++seed) {
        std::mt19937 random(seed);
        const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
        const auto any_form = [&] {
            return umsh_channel_options{.capacity = size_t{1} << below(7),
                                        .format = below(2) == 0 ? UMSH_SLOTS_TAGGED : UMSH_SLOTS_PLAIN,
                                        .single_sender = below(2)};
        };
        const uint32_t size = sizes[seed % sizes.size()];
        const auto in = device.channel(UMSH_TO_GPU, size, any_form());
        const auto out = device.channel(UMSH_TO_CPU, size, any_form());
        move_near_wrap(device, in);
        move_near_wrap(device, out);
        const auto &[kernel, threads] = teams[seed / sizes.size() % (device.is_cuda() ? 3 : 2)];
        const uint32_t most = below(2) == 0 ? 1 : 1 + below(std::min(RELAY_BYTES / size, 70U));
        const bool interrupted = below(2) == 0;
        const Heckler heckler(interrupted ? std::vector<umsh_object *>{in.get(), out.get()}
                                          : std::vector<umsh_object *>{});
        device.program.launch(kernel, 1, threads, in, out, size, most, below(16),
                              uint64_t{interrupted ? below(3000) : PATIENCE}, device.results);
        expect_relay(in, out, size, 80, interrupted, seed);
        assert_int_equal(device.finish(), UMSH_CLOSED);
        interruptions += device.result(RESULT_INTERRUPTIONS);
    }
    assert_true(interruptions > 0);
}

void a_kernel_touches_only_the_message_in_any_address_space(void **state) {
    Device &device = device_of(state);
    constexpr size_t spaces = 3;
    const auto arrays = launch::bind(device.context, spaces * ARRAY_BYTES);
    std::minstd_rand random(1);
    for (const umsh_slot_format format : {UMSH_SLOTS_TAGGED, UMSH_SLOTS_PLAIN})
        for (uint32_t size = 1; size <= 80; ++size) {
            const auto in = device.channel(UMSH_TO_GPU, size, {.capacity = 4, .format = format});
            const auto out = device.channel(UMSH_TO_CPU, size, {.capacity = 4, .format = format});
            std::vector<uint8_t> sent(spaces * size);
            std::generate(sent.begin(), sent.end(), [&] { return static_cast<uint8_t>(random()); });
            assert_ok(umsh_send_batch(in.get(), sent.data(), size, spaces, 0, nullptr));
            const auto skew = static_cast<uint32_t>(8 + random() % 16);
            device.program.run("echo_in_each_space", 1, 1, in, out, size, skew, arrays);

            std::vector<uint8_t> expected(spaces * ARRAY_BYTES, ARRAY_FILL);
            std::vector<uint8_t> echoed(sent.size());
            for (size_t space = 0; space < spaces; ++space) {
                std::copy_n(&sent[space * size], size, &expected[space * ARRAY_BYTES + skew]);
                assert_ok(umsh_receive(out.get(), &echoed[space * size], size, 0));
            }
            assert_memory_equal(launch::host<uint8_t>(arrays), expected.data(), expected.size());
            assert_memory_equal(echoed.data(), sent.data(), sent.size());
        }
}

void a_kernel_works_on_borrowed_slots(void **state) {
    Device &device = device_of(state);
    for (const uint32_t single_sender : {0U, 1U})
        for (const uint32_t size : {3U, 100'001U}) {
            const umsh_channel_options options{
                .capacity = 4, .format = UMSH_SLOTS_PLAIN, .single_sender = single_sender};
            const auto in = device.channel(UMSH_TO_GPU, size, options);
            const auto out = device.channel(UMSH_TO_CPU, size, options);
            move_near_wrap(device, in);
            move_near_wrap(device, out);
            device.program.launch("relay_in_place", 1, 128, in, out, size);
            expect_relay(in, out, size, 20, false, size);
            device.program.finish();
        }
}

} // namespace

int run_channel_stream_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(no_reply_is_stale_torn_or_lost),
        cmocka_unit_test(many_gpu_threads_deliver_once_each_and_in_order),
        cmocka_unit_test(interrupted_gpu_threads_lose_nothing),
        cmocka_unit_test(many_cpu_threads_deliver_once_each_and_in_order),
        cmocka_unit_test(any_channel_relays_any_bytes),
        cmocka_unit_test(a_kernel_touches_only_the_message_in_any_address_space),
        cmocka_unit_test(a_kernel_works_on_borrowed_slots),
    };
    return cmocka_run_group_tests_name("channel streams", tests, open_device, nullptr);
}
