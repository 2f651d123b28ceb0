/* SPDX-License-Identifier: Apache-2.0 */
/* An OpenCL kernel that is launched once and then serves requests over two channels.
 *
 *     cc serve_opencl.c $(pkg-config --cflags --libs umsh OpenCL)
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <umsh/opencl.h>
#include <umsh/umsh.h>

/* It ends when the requests are closed or stop coming, so it cannot outlive its program for long. */
static const char kernel_source[] =
    "kernel void serve(umsh_handle request_handle, umsh_handle reply_handle) {\n"
    "    umsh_endpoint requests = umsh_attach(request_handle, umsh_thread());\n"
    "    umsh_endpoint replies = umsh_attach(reply_handle, umsh_thread());\n"
    "    ulong number;\n"
    "    while (umsh_receive(&requests, &number, sizeof number, 30 * UMSH_SECOND) == UMSH_OK) {\n"
    "        const ulong square = number * number;\n"
    "        if (umsh_send(&replies, &square, sizeof square, 30 * UMSH_SECOND) != UMSH_OK)\n"
    "            break;\n"
    "    }\n"
    "    umsh_channel_close(&replies);\n"
    "}\n";

static void check(umsh_status status) {
    if (status != UMSH_OK) {
        fprintf(stderr, "%s: %s\n", umsh_status_name(status), umsh_error_message());
        exit(EXIT_FAILURE);
    }
}

static void check_cl(cl_int result, const char *call) {
    if (result != CL_SUCCESS) {
        fprintf(stderr, "%s: OpenCL error %d\n", call, result);
        exit(EXIT_FAILURE);
    }
}

/* The library supplies the device headers as a first string, and the options to build them with. */
static cl_kernel build_kernel(const umsh_opencl_report *opencl, const char *name) {
    const char *sources[] = {opencl->source, kernel_source};
    cl_int result;
    cl_program program = clCreateProgramWithSource(opencl->context, 2, sources, NULL, &result);
    check_cl(result, "clCreateProgramWithSource");
    check_cl(clBuildProgram(program, 1, &opencl->device, opencl->build_options, NULL, NULL),
             "clBuildProgram");
    cl_kernel kernel = clCreateKernel(program, name, &result);
    check_cl(result, "clCreateKernel");
    clReleaseProgram(program);
    return kernel;
}

int main(void) {
    /* Intel promises nothing for a GPU kernel that is running, so there this takes an opt-in. */
    const umsh_open_options options = {.struct_size = sizeof options, .allow_observed = 1};
    umsh_context *context;
    check(umsh_open(&options, &context));
    umsh_opencl_report opencl = {.struct_size = sizeof opencl};
    check(umsh_opencl_info(context, &opencl));
    cl_kernel kernel = build_kernel(&opencl, "serve");

    umsh_channel *requests;
    umsh_channel *replies;
    check(umsh_channel_create(context, UMSH_TO_GPU, sizeof(uint64_t), NULL, &requests));
    check(umsh_channel_create(context, UMSH_TO_CPU, sizeof(uint64_t), NULL, &replies));

    const size_t one = 1;
    check(umsh_opencl_set_arg(kernel, 0, requests));
    check(umsh_opencl_set_arg(kernel, 1, replies));
    check_cl(clEnqueueNDRangeKernel(opencl.queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL),
             "clEnqueueNDRangeKernel");
    check_cl(clFlush(opencl.queue), "clFlush");

    const uint64_t count = 1000;
    uint64_t right = 0;
    for (uint64_t number = 0; number < count; ++number) {
        uint64_t square;
        check(umsh_send(requests, &number, sizeof number, 30 * UMSH_SECOND));
        check(umsh_receive(replies, &square, sizeof square, 30 * UMSH_SECOND));
        right += square == number * number;
    }
    printf("%" PRIu64 " of %" PRIu64 " replies were right\n", right, count);

    /* The kernel must have ended before its channels are destroyed. */
    check(umsh_channel_close(requests));
    check_cl(clFinish(opencl.queue), "clFinish");
    clReleaseKernel(kernel);
    umsh_channel_destroy(requests);
    umsh_channel_destroy(replies);
    umsh_close(context);
    return right == count ? EXIT_SUCCESS : EXIT_FAILURE;
}
