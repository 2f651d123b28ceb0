// SPDX-License-Identifier: Apache-2.0
// Channels and locks, each against a resident kernel.
#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <thread>

#include "jobs.h"

namespace soak {
namespace {

using launch::KernelStopper;
using Message = std::array<uint64_t, LONGEST_WORDS>;

void on_each_client(const std::function<void(uint64_t client)> &body) {
    std::array<std::future<void>, CLIENTS> clients;
    for (uint64_t client = 0; client < CLIENTS; ++client)
        clients[client] = std::async(std::launch::async, body, client);
    for (std::future<void> &client : clients)
        client.get();
}

Message request_of(uint64_t client, uint64_t count, uint64_t salt) {
    Message message{client, count};
    for (size_t i = 2; i < message.size(); ++i)
        message[i] = (salt + (count * CLIENTS + client) * LONGEST_WORDS + i) * 0x9E3779B97F4A7C15U;
    return message;
}

// Words that both sides raise together, so that they are equal whenever nobody is raising them.
class Record {
public:
    explicit Record(umsh_context *context) : memory(launch::bind(context, RECORD_WORDS * 8, &zeroed)) {}

    uint64_t value() const {
        const uint64_t *words = launch::host<uint64_t>(memory);
        require(std::count(words, words + RECORD_WORDS, words[0]) == RECORD_WORDS,
                "a guarded record is torn");
        return words[0];
    }

    void raise() const { std::fill_n(launch::host<uint64_t>(memory), RECORD_WORDS, value() + 1); }

    const Memory memory;
    const umsh_guard_options guard{.struct_size = sizeof guard, .memory = memory.get()};

private:
    static constexpr umsh_bind_options zeroed{.struct_size = sizeof(umsh_bind_options), .zeroed = 1};
};

} // namespace

// Every client sends and receives, and any of them may get any reply.
void converse(Worker &worker) {
    const auto words = static_cast<uint32_t>(2 + worker.below(LONGEST_WORDS - 1));
    const size_t size = words * sizeof(uint64_t);
    const size_t burst = worker.size_up_to(7);
    const size_t each = burst * worker.size_up_to(5);
    const uint64_t salt = worker.random();
    const umsh_channel_options options{.struct_size = sizeof options,
                                       .capacity = CLIENTS * burst,
                                       .format = worker.below(2) == 0 ? UMSH_SLOTS_TAGGED : UMSH_SLOTS_PLAIN};
    const auto requests =
        launch::make<umsh_channel>(umsh_channel_create, worker.context, UMSH_TO_GPU, size, &options);
    const auto replies =
        launch::make<umsh_channel>(umsh_channel_create, worker.context, UMSH_TO_CPU, size, &options);
    const KernelStopper stopper{requests.get(), worker.queue};
    worker.program.launch_on(worker.queue, "answer", 1, 1, requests, replies, words);

    std::vector<std::atomic<bool>> answered(CLIENTS * each);
    const auto take_reply = [&] {
        Message reply{};
        check(umsh_receive(replies.get(), reply.data(), size, PATIENCE));
        std::transform(reply.begin(), reply.end(), reply.begin(), std::bit_not());
        const uint64_t client = reply[0];
        const uint64_t count = reply[1];
        require(client < CLIENTS && count < each &&
                    std::equal(reply.begin(), reply.begin() + words, request_of(client, count, salt).begin()),
                "a reply matches no request");
        require(!answered[client * each + count].exchange(true), "a reply came twice");
    };
    on_each_client([&](uint64_t client) {
        for (uint64_t sent = 0; sent < each; sent += burst) {
            for (size_t i = 0; i < burst; ++i)
                check(umsh_send(requests.get(), request_of(client, sent + i, salt).data(), size, PATIENCE));
            for (size_t i = 0; i < burst; ++i)
                take_reply();
        }
    });
    check(umsh_channel_close(requests.get()));
    require(umsh_receive(replies.get(), Message{}.data(), size, PATIENCE) == UMSH_CLOSED,
            "the replies did not end with the requests");
}

void contend(Worker &worker) {
    const auto groups = static_cast<uint32_t>(worker.size_up_to(2));
    const auto sections = static_cast<uint32_t>(worker.size_up_to(10));
    const Record record(worker.context);
    const auto mutex = launch::make<umsh_mutex>(umsh_mutex_create, worker.context, &record.guard);
    const auto pace = launch::make<umsh_signal>(umsh_signal_create, worker.context, UMSH_TO_GPU, nullptr);
    const KernelStopper stopper{pace.get(), worker.queue};
    worker.program.launch_on(worker.queue, "contend", groups, 1, mutex, pace, record.memory, sections);

    const auto section = [&](bool raise) {
        check(umsh_lock(mutex.get(), PATIENCE));
        const std::unique_ptr<umsh_mutex, umsh_status (*)(umsh_mutex *)> held(mutex.get(), umsh_unlock);
        if (raise)
            record.raise();
        return record.value();
    };
    // The clients begin once the kernel has.
    check(umsh_set(pace.get(), 1));
    for (const double end = bench::now() + 1e-9 * PATIENCE; section(false) == 0;) {
        require(bench::now() < end, "the kernel did not get the mutex");
        std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    on_each_client([&](uint64_t) {
        for (uint32_t count = 1; count <= sections; ++count) {
            check(umsh_set(pace.get(), count + 8));
            section(true);
        }
    });
    worker.queue.finish();
    require(section(false) == uint64_t{CLIENTS + groups} * sections, "the guarded count is not exact");
}

void take_turns(Worker &worker) {
    const auto turns = static_cast<uint32_t>(worker.size_up_to(6));
    const Record record(worker.context);
    const auto token = launch::make<umsh_token>(umsh_token_create, worker.context, UMSH_GPU, &record.guard);
    const KernelStopper stopper{token.get(), worker.queue};
    worker.program.launch_on(worker.queue, "take_turns", 1, 1, token, record.memory, turns);
    for (uint64_t turn = 0; turn < turns; ++turn) {
        check(umsh_acquire(token.get(), PATIENCE));
        require(record.value() == 2 * turn + 1, "a turn was lost or taken twice");
        record.raise();
        check(umsh_release(token.get()));
    }
}

} // namespace soak
