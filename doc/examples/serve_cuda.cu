// SPDX-License-Identifier: Apache-2.0
// A CUDA kernel that is launched once and then serves requests over two channels.
//
//     nvcc -arch=native serve_cuda.cu $(pkg-config --cflags --libs umsh)
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <umsh/cuda.h>
#include <umsh/device/kernel.h>
#include <umsh/umsh.h>

// It ends when the requests are closed or stop coming.
__global__ void serve(umsh_handle request_handle, umsh_handle reply_handle) {
    umsh_endpoint requests = umsh_attach(request_handle, umsh_thread());
    umsh_endpoint replies = umsh_attach(reply_handle, umsh_thread());
    uint64_t number;
    while (umsh_receive(&requests, &number, sizeof number, 30 * UMSH_SECOND) == UMSH_OK) {
        const uint64_t square = number * number;
        if (umsh_send(&replies, &square, sizeof square, 30 * UMSH_SECOND) != UMSH_OK)
            break;
    }
    umsh_channel_close(&replies);
}

static void check(umsh_status status) {
    if (status != UMSH_OK) {
        fprintf(stderr, "%s: %s\n", umsh_status_name(status), umsh_error_message());
        exit(EXIT_FAILURE);
    }
}

static void check_cuda(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(result));
        exit(EXIT_FAILURE);
    }
}

int main() {
    umsh_open_options options = {sizeof options};
    options.device = "cuda:0";
    umsh_context *context;
    check(umsh_open(&options, &context));
    umsh_cuda_report cuda = {sizeof cuda};
    check(umsh_cuda_info(context, &cuda));
    check_cuda(cudaSetDevice(cuda.ordinal));

    umsh_channel *requests;
    umsh_channel *replies;
    check(umsh_channel_create(context, UMSH_TO_GPU, sizeof(uint64_t), nullptr, &requests));
    check(umsh_channel_create(context, UMSH_TO_CPU, sizeof(uint64_t), nullptr, &replies));

    umsh_handle request_handle;
    umsh_handle reply_handle;
    check(umsh_cuda_handle(requests, &request_handle));
    check(umsh_cuda_handle(replies, &reply_handle));
    serve<<<1, 1, 0, cuda.stream>>>(request_handle, reply_handle);
    check_cuda(cudaGetLastError());

    const uint64_t count = 1000;
    uint64_t right = 0;
    for (uint64_t number = 0; number < count; ++number) {
        uint64_t square;
        check(umsh_send(requests, &number, sizeof number, 30 * UMSH_SECOND));
        check(umsh_receive(replies, &square, sizeof square, 30 * UMSH_SECOND));
        right += square == number * number;
    }
    printf("%" PRIu64 " of %" PRIu64 " replies were right\n", right, count);

    // The kernel must have ended before its channels are destroyed.
    check(umsh_channel_close(requests));
    check_cuda(cudaStreamSynchronize(cuda.stream));
    umsh_channel_destroy(requests);
    umsh_channel_destroy(replies);
    umsh_close(context);
    return right == count ? EXIT_SUCCESS : EXIT_FAILURE;
}
