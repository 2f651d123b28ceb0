// SPDX-License-Identifier: Apache-2.0
// Requests and replies without libumsh.
#pragma once

#include <algorithm>

#include "cuda_support.cuh"
#include "launch/vendor.h"

namespace bench::cuda_baseline {
namespace {

constexpr uint64_t wide_reply_mask = uint64_t{REPLY_MASK} << 32 | REPLY_MASK;

__device__ void answer(const uint4 *request, uint4 *reply, uint32_t units) {
    for (uint32_t i = threadIdx.x; i < units; i += blockDim.x) {
        const uint4 words = request[i];
        reply[i] = {words.x ^ REPLY_MASK, words.y ^ REPLY_MASK, words.z ^ REPLY_MASK, words.w ^ REPLY_MASK};
    }
}

__global__ void answer_once(const uint4 *request, uint4 *reply, uint32_t units) {
    answer(request, reply, units);
}

__global__ void serve(uint64_t *flags, const uint4 *request, uint4 *reply, uint32_t units) {
    for (uint64_t round = 1;; ++round) {
        uint64_t seen = round;
        if (threadIdx.x == 0)
            device_spin(
                [&] { return (seen = SystemWord(flags[0]).load(cuda::memory_order_acquire)) >= round; });
        if (__syncthreads_or(seen != round))
            return;
        answer(request, reply, units);
        __syncthreads();
        if (threadIdx.x == 0)
            SystemWord(flags[LINE]).store(round, cuda::memory_order_release);
    }
}

// The unordered flag has two blocks, which poll out of step. libcu++'s wait has no bound, but the host ends
// it.
template <Flag flag>
__global__ void echo_flag(uint64_t *flags, uint64_t rounds) {
    constexpr bool ordered = flag != Flag::unordered;
    const SystemWord in(flags[0]), out(flags[LINE]);
    for (uint64_t last = 0, seen = 0; seen < rounds; last = seen) {
        if (flag == Flag::wait_notify)
            in.wait(seen++, cuda::memory_order_acquire);
        else if (!device_spin([&] {
                     return (seen = in.load(ordered ? cuda::memory_order_acquire
                                                    : cuda::memory_order_relaxed)) != last;
                 }))
            return;
        if (seen <= rounds)
            out.store(seen, ordered ? cuda::memory_order_release : cuda::memory_order_relaxed);
        if (flag == Flag::wait_notify)
            out.notify_one();
    }
}

// No tags, fences or unpacking: a warp answers once all its words have changed, and then rests `lead` cycles.
__global__ void echo_words(uint64_t *request, uint64_t *reply, uint32_t words, uint64_t rounds,
                           uint32_t lead) {
    const uint32_t word = min(threadIdx.x, words - 1);
    for (uint64_t last = 0, seen = 0; rounds-- != 0; last = seen) {
        if (!device_spin([&] {
                return __all_sync(~0U, (seen = SystemWord(request[word]).load(cuda::memory_order_relaxed)) !=
                                           last);
            }))
            return;
        SystemWord(reply[word]).store(seen ^ wide_reply_mask, cuda::memory_order_relaxed);
        for (const auto began = static_cast<uint32_t>(clock());
             static_cast<uint32_t>(clock()) - began < lead;) {
        }
    }
}

struct Buffers {
    explicit Buffers(size_t size)
        : units(static_cast<uint32_t>((size + 15) / 16)),
          threads(std::clamp((units + 31) / 32 * 32, 32U, 1024U)), request(pinned<uint4>(units)),
          reply(pinned<uint4>(units)) {}

    // Times `carry`, which turns the request buffer into the reply buffer.
    template <typename Carry>
    Timing time(const Exchanges &exchanges, Carry &&carry) const {
        return exchanges.time_through(request.get(), reply.get(), carry);
    }

    uint32_t units;
    uint32_t threads;
    Buffer<uint4> request;
    Buffer<uint4> reply;
    Stream stream;
};

Timing time_echo(const Exchanges &exchanges, uint32_t lead) {
    const auto words = static_cast<uint32_t>(exchanges.size / 8);
    const auto request = pinned<uint64_t>(words);
    const auto reply = pinned<uint64_t>(words);
    const Stream stream;
    echo_words<<<1, (words + 31) / 32 * 32, 0, stream.handle>>>(request.get(), reply.get(), words,
                                                                calls_for(exchanges.samples), lead);
    check_cuda(cudaGetLastError());
    return exchanges.time_through(request.get(), reply.get(), [&] {
        // The GPU writes four words at once.
        for (int64_t word = words - 1; word >= 0; word -= word % 4 + 1)
            by_hand::until<wait>([&] {
                return by_hand::Word(reply[word]).load(std::memory_order_acquire) ==
                       (request[word] ^ wide_reply_mask);
            });
    });
}

} // namespace

void select_device(const Row &row) {
    check_cuda(cudaSetDevice(launch::cuda_of(row.context).ordinal));
}

NamedTiming resident_kernel(const Exchanges &exchanges) {
    const Buffers buffers(exchanges.size);
    const auto words = pinned<uint64_t>(2 * LINE);
    by_hand::Flags<wait> flags{words.get()};
    serve<<<1, buffers.threads, 0, buffers.stream.handle>>>(flags.words, buffers.request.get(),
                                                            buffers.reply.get(), buffers.units);
    check_cuda(cudaGetLastError());
    return {"resident kernel, libcu++ flag and payload",
            buffers.time(exchanges, [&] { flags.there_and_back(); })};
}

Timing graph_launch(const Exchanges &exchanges) {
    const Buffers buffers(exchanges.size);
    const cudaStream_t stream = buffers.stream.handle;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    answer_once<<<1, buffers.threads, 0, stream>>>(buffers.request.get(), buffers.reply.get(), buffers.units);
    check_cuda(cudaStreamEndCapture(stream, &graph));
    check_cuda(cudaGraphInstantiate(&executable, graph));
    const Timing timing = buffers.time(exchanges, [&] {
        check_cuda(cudaGraphLaunch(executable, stream));
        buffers.stream.finish();
    });
    check_cuda(cudaGraphExecDestroy(executable));
    check_cuda(cudaGraphDestroy(graph));
    return timing;
}

Timing copy_launch_copy(const Exchanges &exchanges) {
    const Buffers buffers(exchanges.size);
    const cudaStream_t stream = buffers.stream.handle;
    const auto copy = on_device<uint4>(buffers.units);
    return buffers.time(exchanges, [&] {
        check_cuda(cudaMemcpyAsync(copy.get(), buffers.request.get(), exchanges.size, cudaMemcpyHostToDevice,
                                   stream));
        answer_once<<<1, buffers.threads, 0, stream>>>(copy.get(), copy.get(), buffers.units);
        check_cuda(
            cudaMemcpyAsync(buffers.reply.get(), copy.get(), exchanges.size, cudaMemcpyDeviceToHost, stream));
        buffers.stream.finish();
    });
}

Timing bare_echo(const Exchanges &exchanges) {
    const Exchanges trial{exchanges.size, exchanges.samples / 20 + 1};
    std::pair<double, uint32_t> best{1, 0};
    for (uint32_t lead = 0; lead <= 4000 && !exchanges.random_pauses; lead += 200)
        best = std::min(best, {time_echo(trial, lead).median, lead});
    return time_echo(exchanges, best.second);
}

Timing flag_round_trip(const Exchanges &exchanges, Flag flag) {
    const Stream stream;
    const auto words = pinned<uint64_t>(2 * LINE);
    by_hand::Flags<wait> flags{words.get()};
    const uint64_t rounds = calls_for(exchanges.samples);
    if (flag == Flag::spin)
        echo_flag<Flag::spin><<<1, 1, 0, stream.handle>>>(flags.words, rounds);
    else if (flag == Flag::wait_notify)
        echo_flag<Flag::wait_notify><<<1, 1, 0, stream.handle>>>(flags.words, rounds);
    else
        echo_flag<Flag::unordered><<<2, 1, 0, stream.handle>>>(flags.words, rounds);
    check_cuda(cudaGetLastError());
    return exchanges.pace([&] { flags.there_and_back(); });
}

} // namespace bench::cuda_baseline
