/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * CUDA's handles, for launching one's own kernels. Needs no CUDA header.
 * On an OpenCL context these calls fail with #UMSH_UNSUPPORTED.
 */
#ifndef UMSH_CUDA_H
#define UMSH_CUDA_H

#include <umsh/context.h>
#include <umsh/device/layout.h>

struct CUctx_st;
struct CUstream_st;

/** The CUDA objects behind a context. They live as long as it does; the caller destroys none of them. */
typedef struct umsh_cuda_report {
    size_t struct_size;         /**< `sizeof` this struct. */
    struct CUctx_st *context;   /**< A `CUcontext`. */
    struct CUstream_st *stream; /**< A non-blocking `CUstream` or `cudaStream_t`, for the caller's use. */
    int32_t ordinal;            /**< For `cudaSetDevice`. */
    uint32_t reserved;          /**< 0. */
} umsh_cuda_report;

/** Gets the CUDA objects behind @p context. */
UMSH_API umsh_status umsh_cuda_info(const umsh_context *context, umsh_cuda_report *report);

/**
 * Gets the value that a kernel takes for a control object. It owns nothing, may be copied, and is valid as
 * long as @p object is. For a binding, use umsh_device_pointer().
 */
UMSH_API umsh_status umsh_cuda_handle(const umsh_object *object, umsh_handle *handle);

#endif
