/* SPDX-License-Identifier: Apache-2.0 */
/* The OpenCL set-up that the examples share. Their kernels' bodies are valid CUDA too. */
#ifndef OPENCL_EXAMPLE_H
#define OPENCL_EXAMPLE_H

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <umsh/opencl.h>

#include "check.h"

struct example {
    umsh_context *context;
    cl_command_queue queue;
    cl_kernel kernel;
};

/* Opens the default device and builds the kernel named "run" in `source`. */
static inline struct example example_open(const char *source) {
    struct example example;
    const umsh_open_options options = {.struct_size = sizeof options, .allow_observed = 1};
    check(umsh_open(&options, &example.context));
    umsh_opencl_report opencl = {.struct_size = sizeof opencl};
    check(umsh_opencl_info(example.context, &opencl));
    const char *sources[] = {opencl.source, source};
    cl_program program = clCreateProgramWithSource(opencl.context, 2, sources, NULL, NULL);
    require(clBuildProgram(program, 1, &opencl.device, opencl.build_options, NULL, NULL) == CL_SUCCESS,
            "the kernel does not build");
    example.kernel = clCreateKernel(program, "run", NULL);
    example.queue = opencl.queue;
    clReleaseProgram(program);
    return example;
}

/* A zeroed number that the CPU and a running kernel can both reach. */
static inline umsh_memory *example_number(const struct example *example) {
    const umsh_bind_options options = {
        .struct_size = sizeof options, .purpose.scope = UMSH_SCOPE_RUNNING_KERNEL, .zeroed = 1};
    umsh_memory *memory;
    check(umsh_bind(example->context, sizeof(uint64_t), &options, &memory));
    return memory;
}

/* Starts `groups` work-groups of one work-item. The list of arguments ends with NULL. */
static inline void example_launch(const struct example *example, size_t groups,
                                  const umsh_object *const *arguments) {
    const size_t one = 1;
    for (uint32_t i = 0; arguments[i] != NULL; ++i)
        check(umsh_opencl_set_arg(example->kernel, i, arguments[i]));
    require(clEnqueueNDRangeKernel(example->queue, example->kernel, 1, NULL, &groups, &one, 0, NULL, NULL) ==
                CL_SUCCESS,
            "the kernel does not start");
    clFlush(example->queue);
}

/* Waits for the kernels, after which their objects may be destroyed. */
static inline void example_close(const struct example *example) {
    require(clFinish(example->queue) == CL_SUCCESS, "a kernel failed");
    clReleaseKernel(example->kernel);
    umsh_close(example->context);
}

#endif
