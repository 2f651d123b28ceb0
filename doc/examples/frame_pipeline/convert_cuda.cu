// SPDX-License-Identifier: Apache-2.0
#include <umsh/cuda.h>

#include "pipeline.h"

__global__ void convert(const uint32_t *frame, uint2 *result, size_t words) {
    const size_t index = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (index < words) {
        const uint32_t word = frame[index];
        result[index] = {RGBA(word, 0), RGBA(word, 1)};
    }
}

static cudaStream_t stream;
static void *frames_on_device;
static void *results_on_device;

static void check_cuda(cudaError_t result) {
    if (result != cudaSuccess)
        die(cudaGetErrorString(result), result);
}

umsh_queue prepare_kernel(umsh_context *context, umsh_memory *frames, umsh_memory *results) {
    umsh_cuda_report cuda = {sizeof cuda};
    check(umsh_cuda_info(context, &cuda));
    check_cuda(cudaSetDevice(cuda.ordinal));
    check(umsh_device_pointer(frames, &frames_on_device));
    check(umsh_device_pointer(results, &results_on_device));
    return stream = cuda.stream;
}

void launch_kernel(size_t first_word, size_t words) {
    convert<<<(words + 255) / 256, 256, 0, stream>>>(static_cast<uint32_t *>(frames_on_device) + first_word,
                                                     static_cast<uint2 *>(results_on_device) + first_word,
                                                     words);
    check_cuda(cudaGetLastError());
}

void release_kernel(void) {}
