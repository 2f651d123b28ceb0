/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * OpenCL's handles, for building and launching one's own kernels. Needs no OpenCL header.
 * On a CUDA context these calls fail with #UMSH_UNSUPPORTED.
 */
#ifndef UMSH_OPENCL_H
#define UMSH_OPENCL_H

#include <umsh/context.h>

struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _cl_kernel;

/**
 * The OpenCL objects behind a context, and what its kernels are built with. They live as long as it does, and
 * are not retained for the caller.
 */
typedef struct umsh_opencl_report {
    size_t struct_size;              /**< `sizeof` this struct. */
    struct _cl_context *context;     /**< A `cl_context`. */
    struct _cl_device_id *device;    /**< A `cl_device_id`. */
    struct _cl_command_queue *queue; /**< An in-order queue for the caller's use. Waits keep it flushed. */
    const char *source;              /**< The device headers: a program's first string. */
    const char *build_options;       /**< For `clBuildProgram`. */
} umsh_opencl_report;

/** Gets the OpenCL objects behind @p context. */
UMSH_API umsh_status umsh_opencl_info(const umsh_context *context, umsh_opencl_report *report);

/**
 * Passes a binding, as a `global` pointer, or a control object, as a `umsh_handle`, to a kernel of the same
 * `cl_context`. The kernel does not keep @p object alive. As with `clSetKernelArg`, one thread at a time may
 * use @p kernel.
 *
 * Fails with #UMSH_UNSUPPORTED for an import that begins where no `cl_mem` can.
 */
UMSH_API umsh_status umsh_opencl_set_arg(struct _cl_kernel *kernel, uint32_t index,
                                         const umsh_object *object);

#endif
