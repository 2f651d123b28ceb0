// SPDX-License-Identifier: Apache-2.0
// One-way streams without libumsh.
#pragma once

#include "cuda_support.cuh"

namespace bench::cuda_baseline {
namespace {

constexpr uint64_t lap_bit = uint64_t{1} << 63;

__host__ __device__ uint64_t lap_of(uint64_t position) {
    return ~position / ring_slots * lap_bit;
}

// Slots are claimed in device memory, where the tail is cached too, and a bit in the message commits its
// slot. That needs the 16-byte store to arrive whole, which PTX does not promise but such queues assume.
template <bool fenced>
__global__ void push(Message *slots, uint64_t *tail, uint64_t *on_gpu, uint32_t senders, uint32_t each) {
    const uint64_t sender = blockIdx.x * blockDim.x + threadIdx.x;
    if (sender >= senders)
        return;
    for (uint32_t i = 0; i < each; ++i) {
        const uint64_t position = atomicAdd(reinterpret_cast<unsigned long long *>(on_gpu), 1);
        if (position >= on_gpu[line] + ring_slots) {
            uint64_t seen = 0;
            if (!device_spin([&] {
                    return position <
                           (seen = SystemWord(*tail).load(cuda::memory_order_acquire)) + ring_slots;
                }))
                return;
            on_gpu[line] = seen;
        }
        const uint64_t first = sender << 32 | i;
        const uint64_t second = SECOND_WORD(first) | lap_of(position);
        Message *slot = slots + position % ring_slots;
        if (fenced)
            asm volatile("st.release.sys.global.v2.u64 [%0], {%1, %2};" ::"l"(slot), "l"(first), "l"(second)
                         : "memory");
        else
            asm volatile("st.relaxed.sys.global.v2.u64 [%0], {%1, %2};" ::"l"(slot), "l"(first), "l"(second)
                         : "memory");
    }
}

__global__ void drain(const ulonglong2 *slots, uint64_t *indexes, uint64_t total, uint64_t *sums) {
    __shared__ uint64_t head;
    uint64_t sum = 0;
    for (uint64_t tail = 0; tail < total;) {
        if (threadIdx.x == 0)
            device_spin(
                [&] { return (head = SystemWord(indexes[0]).load(cuda::memory_order_acquire)) != tail; });
        __syncthreads();
        // Half the ring at most, so that the CPU can refill while this is read.
        const uint64_t end = min(head, tail + ring_slots / 2);
        if (end == tail)
            break;
#pragma unroll 4
        for (uint64_t position = tail + threadIdx.x; position < end; position += blockDim.x) {
            const ulonglong2 message = slots[position % ring_slots];
            sum += message.x + message.y;
        }
        __syncthreads();
        tail = end;
        if (threadIdx.x == 0)
            SystemWord(indexes[line]).store(tail, cuda::memory_order_release);
    }
    sums[threadIdx.x] = sum;
}

} // namespace

Timing claiming_queue(const Flood &flood, bool fenced) {
    const auto slots = pinned<Message>(ring_slots);
    const auto tail = pinned<uint64_t>(1);
    const auto on_gpu = on_device<uint64_t>(2 * line);
    const Stream stream;
    (fenced ? push<true> : push<false>)<<<flood.blocks(), flood.threads_per_block(), 0, stream.handle>>>(
        slots.get(), tail.get(), on_gpu.get(), flood.senders, flood.each_in_all());
    check_cuda(cudaGetLastError());
    uint64_t taken = 0;
    return flood.time([&](size_t count) {
        uint64_t sum = 0;
        uint64_t position = taken;
        for (taken += count; position < taken;) {
            Message &slot = slots[position % ring_slots];
            uint64_t second = 0;
            host_spin([&] {
                return ((second = SystemWord(slot.second).load(cuda::memory_order_acquire)) & lap_bit) ==
                       lap_of(position);
            });
            sum += slot.first + (second & ~lap_bit);
            if (++position % 1024 == 0)
                SystemWord(tail[0]).store(position, cuda::memory_order_release);
        }
        return sum;
    });
}

Timing batched_ring(const Feed &feed) {
    const auto slots = pinned<ulonglong2>(ring_slots);
    const auto indexes = pinned<uint64_t>(2 * line);
    const auto sums = pinned<uint64_t>(1024);
    const Stream stream;
    drain<<<1, 1024, 0, stream.handle>>>(slots.get(), indexes.get(),
                                         calls_for(feed.samples) * feed.per_sample(), sums.get());
    check_cuda(cudaGetLastError());
    uint64_t head = 0;
    uint64_t tail = 0;
    const auto send = [&](const Message *messages) {
        if (head + Feed::batch > tail + ring_slots)
            host_spin([&] {
                return head + Feed::batch <=
                       (tail = SystemWord(indexes[line]).load(cuda::memory_order_acquire)) + ring_slots;
            });
        std::memcpy(&slots[head % ring_slots], messages, Feed::batch * sizeof(Message));
        SystemWord(indexes[0]).store(head += Feed::batch, cuda::memory_order_release);
    };
    return feed.time(1024, send, [&] {
        stream.finish();
        return sums.get();
    });
}

Timing pinned_copy_to_host(size_t bytes, size_t samples) {
    const auto from = on_device<char>(bytes);
    const auto to = pinned<char>(bytes);
    return measure(samples,
                   [&] { check_cuda(cudaMemcpy(to.get(), from.get(), bytes, cudaMemcpyDeviceToHost)); });
}

} // namespace bench::cuda_baseline
