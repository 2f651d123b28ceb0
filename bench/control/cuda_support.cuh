// SPDX-License-Identifier: Apache-2.0
// Owners and bounded spins for the CUDA baselines.
#pragma once

#include <cstring>
#include <cuda/atomic>
#include <memory>

#include "baselines.h"
#include "by_hand.h"

namespace bench::cuda_baseline {

using SystemWord = cuda::atomic_ref<uint64_t, cuda::thread_scope_system>;
using DeviceWord = cuda::atomic_ref<uint64_t, cuda::thread_scope_device>;

constexpr by_hand::Wait wait = by_hand::Wait::spins;

inline void check_cuda(cudaError_t error) {
    require(error == cudaSuccess, cudaGetErrorString(error));
}

template <typename T>
using Buffer = std::unique_ptr<T[], cudaError_t (*)(void *)>;

template <typename T>
Buffer<T> pinned(size_t count) {
    void *memory = nullptr;
    check_cuda(cudaHostAlloc(&memory, count * sizeof(T), cudaHostAllocMapped));
    std::memset(memory, 0, count * sizeof(T));
    return {static_cast<T *>(memory), cudaFreeHost};
}

template <typename T>
Buffer<T> on_device(size_t count) {
    void *memory = nullptr;
    check_cuda(cudaMalloc(&memory, count * sizeof(T)));
    check_cuda(cudaMemset(memory, 0, count * sizeof(T)));
    check_cuda(cudaDeviceSynchronize());
    return {static_cast<T *>(memory), cudaFree};
}

struct Stream {
    Stream() { check_cuda(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking)); }
    Stream(const Stream &) = delete;
    ~Stream() { cudaStreamDestroy(handle); }
    void finish() const { check_cuda(cudaStreamSynchronize(handle)); }

    cudaStream_t handle = nullptr;
};

// Counts polls instead of reading a clock, which would slow the baseline. False after some seconds.
template <typename Condition>
__device__ bool device_spin(Condition &&holds) {
    for (uint32_t polls = 0; polls < 10'000'000; ++polls)
        if (holds())
            return true;
    return false;
}

} // namespace bench::cuda_baseline
