// SPDX-License-Identifier: Apache-2.0
// Increments an array in place from a CUDA kernel.
//
//     nvcc -arch=native increment_cuda.cu $(pkg-config --cflags --libs umsh)
#include <umsh/cuda.h>

#include "check.h"

__global__ void increment(uint32_t *numbers) {
    numbers[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

int main() {
    umsh_open_options options = {sizeof options};
    options.device = "cuda:0";
    umsh_context *context;
    check(umsh_open(&options, &context));
    umsh_cuda_report cuda = {sizeof cuda};
    check(umsh_cuda_info(context, &cuda));
    check_cuda(cudaSetDevice(cuda.ordinal));

    const size_t count = 1 << 20;
    umsh_memory *memory;
    check(umsh_bind(context, count * sizeof(uint32_t), nullptr, &memory));
    uint32_t *numbers = static_cast<uint32_t *>(umsh_host_pointer(memory));
    for (uint32_t i = 0; i < count; ++i)
        numbers[i] = i;

    // The hand-overs do whatever attaching and cache work this binding needs, which is often none.
    void *on_device;
    check(umsh_device_pointer(memory, &on_device));
    check(umsh_hand_to_gpu(memory, 0, UMSH_WHOLE, cuda.stream));
    increment<<<count / 256, 256, 0, cuda.stream>>>(static_cast<uint32_t *>(on_device));
    check_cuda(cudaGetLastError());
    check(umsh_hand_to_cpu(memory, 0, UMSH_WHOLE, cuda.stream, PATIENCE));

    for (uint32_t i = 0; i < count; ++i)
        require(numbers[i] == i + 1, "a number was not incremented");
    printf("%zu numbers were incremented\n", count);

    umsh_unbind(memory);
    umsh_close(context);
    return EXIT_SUCCESS;
}
