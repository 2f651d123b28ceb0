/* SPDX-License-Identifier: Apache-2.0 */
/* Increments an array in place from an OpenCL kernel, with no copy.
 *
 *     cc increment_opencl.c $(pkg-config --cflags --libs umsh OpenCL)
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#include <umsh/opencl.h>
#include <umsh/umsh.h>

static const char kernel_source[] = "kernel void increment(global uint *numbers) {\n"
                                    "    numbers[get_global_id(0)] += 1;\n"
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
    umsh_context *context;
    check(umsh_open(NULL, &context));
    umsh_opencl_report opencl = {.struct_size = sizeof opencl};
    check(umsh_opencl_info(context, &opencl));
    cl_kernel kernel = build_kernel(&opencl, "increment");

    const size_t count = 1 << 20;
    umsh_memory *memory;
    check(umsh_bind(context, count * sizeof(uint32_t), NULL, &memory));
    uint32_t *numbers = umsh_host_pointer(memory);
    for (uint32_t i = 0; i < count; ++i)
        numbers[i] = i;

    /* The hand-overs do whatever mapping and cache work this binding needs, which is often none. */
    check(umsh_hand_to_gpu(memory, 0, UMSH_WHOLE, opencl.queue));
    check(umsh_opencl_set_arg(kernel, 0, memory));
    check_cl(clEnqueueNDRangeKernel(opencl.queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL),
             "clEnqueueNDRangeKernel");
    check(umsh_hand_to_cpu(memory, 0, UMSH_WHOLE, opencl.queue, 30 * UMSH_SECOND));

    size_t right = 0;
    for (uint32_t i = 0; i < count; ++i)
        right += numbers[i] == i + 1;
    printf("%zu of %zu numbers were incremented\n", right, count);

    clReleaseKernel(kernel);
    umsh_unbind(memory);
    umsh_close(context);
    return right == count ? EXIT_SUCCESS : EXIT_FAILURE;
}
