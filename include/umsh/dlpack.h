/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Bindings as DLPack tensors, for PyTorch, CuPy, NumPy and their like. Needs no DLPack header.
 */
#ifndef UMSH_DLPACK_H
#define UMSH_DLPACK_H

#include <umsh/memory.h>

struct DLManagedTensor;

/** The most dimensions that a tensor can have. */
#define UMSH_MAX_DIMENSIONS 64

/** Options of umsh_dlpack_export(). The default is the whole binding as bytes, for the CPU. */
typedef struct umsh_dlpack_options {
    size_t struct_size;     /**< `sizeof` this struct. */
    size_t offset;          /**< Of the first element, in bytes. Its address must suit the element's size. */
    const int64_t *shape;   /**< Copied. Default: one dimension, up to the binding's end. */
    const int64_t *strides; /**< In elements, and none negative. Copied. Default: row-major. */
    uint32_t dimensions;    /**< The entries in @ref shape and @ref strides. With a shape, 0 is a scalar. */
    umsh_side side;         /**< #UMSH_CPU gives a `kDLCPU` view, and #UMSH_GPU a `kDLCUDA` one. */
    uint32_t type_code;     /**< A `DLDataTypeCode` of any DLPack version, if @ref type_bits is set. */
    uint32_t type_bits;     /**< 8, 16, 32, 64 or 128. Default: unsigned bytes. */
} umsh_dlpack_options;

/**
 * Describes a range of @p memory as a tensor, with no copy. Whoever takes @p tensor calls its deleter once,
 * on any thread; in Python, wrap it in a capsule named "dltensor".
 *
 * The tensor keeps the binding alive. On CUDA its pages are then not reused before the work on every stream
 * has finished, so a framework may drop the tensor while its kernels run. Hand-overs remain the caller's job.
 * The tensor cannot say that a binding is read-only; a write to one faults.
 *
 * A #UMSH_GPU view of an OpenCL binding fails with #UMSH_UNSUPPORTED.
 */
UMSH_API umsh_status umsh_dlpack_export(const umsh_memory *memory, const umsh_dlpack_options *options,
                                        struct DLManagedTensor **tensor);

#endif
