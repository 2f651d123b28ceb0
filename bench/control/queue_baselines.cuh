// SPDX-License-Identifier: Apache-2.0
// One-way streams without libumsh.
#pragma once

#include "cuda_support.cuh"

namespace bench::cuda_baseline {
namespace {

// Slots are claimed in device memory, where the tail is cached too, and a bit in the message commits its
// slot. That needs the 16-byte store to arrive whole, which PTX does not promise but such queues assume.
template <bool fenced>
__global__ void push(Message *slots, uint64_t *tail, uint64_t *on_gpu, uint32_t senders, uint32_t each) {
    const uint64_t sender = blockIdx.x * blockDim.x + threadIdx.x;
    if (sender >= senders)
        return;
    for (uint32_t i = 0; i < each; ++i) {
        const uint64_t position = atomicAdd(reinterpret_cast<unsigned long long *>(on_gpu), 1);
        if (position >= on_gpu[LINE] + RING_SLOTS) {
            uint64_t seen = 0;
            if (!device_spin([&] {
                    return position <
                           (seen = SystemWord(*tail).load(cuda::memory_order_acquire)) + RING_SLOTS;
                }))
                return;
            on_gpu[LINE] = seen;
        }
        const uint64_t first = sender << 32 | i;
        const uint64_t second = SECOND_WORD(first) | LAP_OF(position);
        Message *slot = slots + position % RING_SLOTS;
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
        const uint64_t end = min(head, tail + RING_SLOTS / 2);
        if (end == tail)
            break;
#pragma unroll 4
        for (uint64_t position = tail + threadIdx.x; position < end; position += blockDim.x) {
            const ulonglong2 message = slots[position % RING_SLOTS];
            sum += message.x + message.y;
        }
        __syncthreads();
        tail = end;
        if (threadIdx.x == 0)
            SystemWord(indexes[LINE]).store(tail, cuda::memory_order_release);
    }
    sums[threadIdx.x] = sum;
}

} // namespace

Timing claiming_queue(const Flood &flood, bool fenced) {
    const auto slots = pinned<Message>(RING_SLOTS);
    const auto tail = pinned<uint64_t>(1);
    const auto on_gpu = on_device<uint64_t>(2 * LINE);
    const Stream stream;
    (fenced ? push<true> : push<false>)<<<flood.blocks(), flood.threads_per_block(), 0, stream.handle>>>(
        slots.get(), tail.get(), on_gpu.get(), flood.senders, flood.each_in_all());
    check_cuda(cudaGetLastError());
    return by_hand::take_flood<wait>(flood, slots.get(), tail[0]);
}

Timing batched_ring(const Feed &feed) {
    const auto slots = pinned<ulonglong2>(RING_SLOTS);
    const auto indexes = pinned<uint64_t>(2 * LINE);
    const auto sums = pinned<uint64_t>(1024);
    const Stream stream;
    drain<<<1, 1024, 0, stream.handle>>>(slots.get(), indexes.get(),
                                         calls_for(feed.samples) * feed.per_sample(), sums.get());
    check_cuda(cudaGetLastError());
    return by_hand::feed_ring<wait>(feed, reinterpret_cast<Message *>(slots.get()), indexes.get(), 1024, [&] {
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
