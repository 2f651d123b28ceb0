// SPDX-License-Identifier: Apache-2.0
// Each control object against a kernel. Signals are in litmus.cpp.
#include <numeric>

#include "self_test/burst.h"

namespace self_test {
namespace {

umsh_guard_options guarding(const launch::Owner<umsh_memory> &memory) {
    umsh_guard_options options{sizeof options};
    options.memory = memory.get();
    return options;
}

struct Channels {
    Channels(const Burst &burst, umsh_scope scope, umsh_slot_format format) {
        umsh_channel_options options{sizeof options};
        options.capacity = 4; // Wraps often.
        options.scope = scope;
        options.format = format;
        const auto create = [&](umsh_direction direction) {
            return launch::make<umsh_channel>(umsh_channel_create, burst.context, direction, sizeof(Payload),
                                              &options);
        };
        requests = create(UMSH_TO_GPU);
        replies = create(UMSH_TO_CPU);
    }

    void ask(uint64_t round) const {
        check(umsh_send(requests.get(), payload_of(round).data(), sizeof(Payload), PATIENCE));
    }

    bool gets_answer(uint64_t round) const {
        Payload reply;
        check(umsh_receive(replies.get(), reply.data(), sizeof reply, PATIENCE));
        return is_answer(reply, round);
    }

    launch::Owner<umsh_channel> requests;
    launch::Owner<umsh_channel> replies;
};

} // namespace

Tally take_turns(const Burst &burst) {
    const auto memory = burst.bind(UMSH_SCOPE_RUNNING_KERNEL);
    const umsh_guard_options options = guarding(memory);
    const auto token = launch::make<umsh_token>(umsh_token_create, burst.context, UMSH_CPU, &options);
    const KernelStopper stopper{token.get(), burst.program.queue()};
    burst.program.launch("take_turns", 1, 1, token, memory);
    check(umsh_acquire(token.get(), PATIENCE));
    return burst.repeat([&](uint64_t round) {
        *launch::host<Payload>(memory) = payload_of(round);
        check(umsh_release(token.get()));
        check(umsh_acquire(token.get(), PATIENCE));
        return is_answer(launch::host<Payload>(memory)[1], round);
    });
}

// Inside the mutex, the total is the sum of everyone's sections. A round lasts until the kernel has had one.
Tally contend(const Burst &burst) {
    const auto memory = burst.bind(UMSH_SCOPE_RUNNING_KERNEL);
    const umsh_guard_options options = guarding(memory);
    const auto mutex = launch::make<umsh_mutex>(umsh_mutex_create, burst.context, &options);
    const auto allowed = burst.signal(UMSH_TO_GPU);
    const KernelStopper stopper{allowed.get(), burst.program.queue()};
    burst.program.launch("contend", CONTENDERS, 1, mutex, allowed, memory);

    Guarded &guarded = *launch::host<Guarded>(memory);
    uint64_t by_cpu = 0;
    uint64_t by_gpu = 0;
    return burst.repeat([&](uint64_t) {
        const uint64_t by_gpu_before = by_gpu;
        const double deadline = bench::now() + static_cast<double>(PATIENCE) / UMSH_SECOND;
        bool exact = true;
        while (exact && by_gpu == by_gpu_before) {
            if (bench::now() > deadline)
                throw launch::Error(UMSH_TIMEOUT, "the kernel did not get the mutex");
            check(umsh_lock(mutex.get(), PATIENCE));
            by_gpu = std::accumulate(guarded.by_contender, guarded.by_contender + CONTENDERS, uint64_t{0});
            const uint64_t total = ++guarded.total;
            exact = total == ++by_cpu + by_gpu;
            check(umsh_unlock(mutex.get()));
            check(umsh_set_relaxed(allowed.get(), total + 256));
        }
        return exact;
    });
}

Tally serve_requests(const Burst &burst, umsh_slot_format format) {
    const Channels channels(burst, UMSH_SCOPE_RUNNING_KERNEL, format);
    const KernelStopper stopper{channels.requests.get(), burst.program.queue()};
    burst.program.launch("answer_requests", 1, 1, channels.requests, channels.replies);
    return burst.repeat([&](uint64_t round) {
        channels.ask(round);
        return channels.gets_answer(round);
    });
}

Tally serve_between_kernels(const Burst &burst) {
    const Channels channels(burst, UMSH_SCOPE_KERNEL_BOUNDARY, UMSH_SLOTS_DEFAULT);
    check(umsh_cancel(channels.requests.get())); // So that each kernel ends once it has nothing to do.
    const std::array both{umsh_control_memory(channels.requests.get()),
                          umsh_control_memory(channels.replies.get())};
    umsh_queue queue = burst.program.queue().handle();
    const KernelStopper stopper{channels.requests.get(), burst.program.queue()};
    return burst.repeat([&](uint64_t round) {
        channels.ask(round);
        for (const umsh_memory *memory : both)
            check(umsh_hand_to_gpu(memory, 0, UMSH_WHOLE, queue));
        burst.program.launch("answer_requests", 1, 1, channels.requests, channels.replies);
        for (const umsh_memory *memory : both)
            check(umsh_hand_to_cpu(memory, 0, UMSH_WHOLE, queue, PATIENCE));
        return channels.gets_answer(round);
    });
}

Tally gate_queue(const Burst &burst) {
    const auto asked = burst.signal(UMSH_TO_GPU, UMSH_SCOPE_KERNEL_BOUNDARY);
    const auto answered = burst.signal(UMSH_TO_CPU, UMSH_SCOPE_KERNEL_BOUNDARY);
    const auto memory = burst.bind(UMSH_SCOPE_KERNEL_BOUNDARY);
    umsh_queue queue = burst.program.queue().handle();
    const KernelStopper stopper{asked.get(), burst.program.queue()};
    return burst.repeat([&](uint64_t round) {
        *launch::host<Payload>(memory) = payload_of(round);
        check(umsh_hand_to_gpu(memory.get(), 0, UMSH_WHOLE, queue));
        check(umsh_enqueue_wait(asked.get(), round, queue, PATIENCE));
        burst.program.launch("answer_once", 1, 1, memory);
        check(umsh_enqueue_set(answered.get(), round, queue));
        const bool held_back = umsh_wait(answered.get(), round, UMSH_MILLISECOND) == UMSH_TIMEOUT;
        check(umsh_set(asked.get(), round));
        check(umsh_wait(answered.get(), round, PATIENCE));
        check(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, queue, PATIENCE));
        return held_back && is_answer(launch::host<Payload>(memory)[1], round);
    });
}

} // namespace self_test
