/* SPDX-License-Identifier: Apache-2.0 */
#include <CL/cl.h>

#include <umsh/opencl.h>

#include "pipeline.h"

#define QUOTE(...) #__VA_ARGS__
#define EXPAND_AND_QUOTE(...) QUOTE(__VA_ARGS__)

static const char *source =
    EXPAND_AND_QUOTE(kernel void convert(const global uint *frames, global uint2 *results, ulong first_word) {
        const ulong index = first_word + get_global_id(0);
        const uint word = frames[index];
        results[index] = (uint2)(RGBA(word, 0), RGBA(word, 1));
    });

static cl_command_queue queue;
static cl_kernel convert;

static void check_cl(cl_int result, const char *call) {
    if (result != CL_SUCCESS)
        die(call, result);
}

umsh_queue prepare_kernel(umsh_context *context, umsh_memory *frames, umsh_memory *results) {
    umsh_opencl_report opencl = {.struct_size = sizeof opencl};
    check(umsh_opencl_info(context, &opencl));
    cl_int result;
    cl_program program = clCreateProgramWithSource(opencl.context, 1, &source, NULL, &result);
    check_cl(result, "clCreateProgramWithSource");
    check_cl(clBuildProgram(program, 1, &opencl.device, opencl.build_options, NULL, NULL), "clBuildProgram");
    convert = clCreateKernel(program, "convert", &result);
    check_cl(result, "clCreateKernel");
    clReleaseProgram(program);
    check(umsh_opencl_set_arg(convert, 0, frames));
    check(umsh_opencl_set_arg(convert, 1, results));
    return queue = opencl.queue;
}

void launch_kernel(size_t first_word, size_t words) {
    const cl_ulong first = first_word;
    check_cl(clSetKernelArg(convert, 2, sizeof first, &first), "clSetKernelArg");
    check_cl(clEnqueueNDRangeKernel(queue, convert, 1, NULL, &words, NULL, 0, NULL, NULL),
             "clEnqueueNDRangeKernel");
}

void release_kernel(void) {
    clReleaseKernel(convert);
}
