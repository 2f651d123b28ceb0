/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Bindings: memory that the CPU and the GPU both map.
 */
#ifndef UMSH_MEMORY_H
#define UMSH_MEMORY_H

#include <umsh/attributes.h>
#include <umsh/context.h>

/** One binding: a contiguous range for the CPU and for the device. */
typedef struct umsh_memory umsh_memory;

/**
 * Told how many bytes are done. It runs during the call that it was given to, on any of that call's threads,
 * one at a time. A non-zero result ends the call with #UMSH_CANCELLED.
 */
typedef int (*umsh_progress_callback)(void *data, uint64_t done, uint64_t total);

/** The descriptor that umsh_export() gives for a binding. */
typedef enum umsh_export_kind UMSH_ENUM_BASE {
    UMSH_EXPORT_NONE = 0,   /**< None. */
    UMSH_EXPORT_MEMFD = 1,  /**< A sealed memfd, for other processes. */
    UMSH_EXPORT_DMA_BUF = 2 /**< A dma-buf, for other devices. It needs umsh_pages or `/dev/udmabuf`. */
} umsh_export_kind;

/** Options of umsh_bind(). What is asked for explicitly is met or refused. */
typedef struct umsh_bind_options {
    size_t struct_size;              /**< `sizeof` this struct. */
    umsh_purpose purpose;            /**< What the memory is for. */
    umsh_route route;                /**< Default: the plan's. */
    umsh_attributes attributes;      /**< How it is mapped. */
    size_t alignment;                /**< A power of two. Default: a page from 4 KiB up, 128 bytes below. */
    uint32_t zeroed;                 /**< 1 fills it with zeros. Default: unspecified contents. */
    umsh_export_kind exportable;     /**< Default: none. Exportable pages are zeroed and never pooled. */
    umsh_progress_callback progress; /**< Follows the faulting of fresh pages. */
    void *progress_data;             /**< Passed to @ref progress. */
} umsh_bind_options;

/** Whether both sides work on the same bytes. */
typedef enum umsh_backing UMSH_ENUM_BASE {
    UMSH_BACKING_UNVERIFIED = 0, /**< Not shown either way. */
    UMSH_BACKING_YES = 1,        /**< They do. */
    UMSH_BACKING_NO = 2          /**< The runtime keeps a copy. */
} umsh_backing;

/** How an effective attribute is known. */
typedef enum umsh_source UMSH_ENUM_BASE {
    UMSH_SOURCE_UNKNOWN = 0,    /**< It is not. */
    UMSH_SOURCE_EXPECTED = 1,   /**< From the platform's profile. */
    UMSH_SOURCE_DOCUMENTED = 2, /**< The vendor or the operating system promises it. */
    UMSH_SOURCE_READ_BACK = 3   /**< Read back from the kernel or the driver. */
} umsh_source;

/** Something beyond the vendor's runtime. */
typedef enum umsh_extension UMSH_ENUM_BASE {
    UMSH_EXTENSION_NONE = 0,  /**< The runtime and the stock kernel alone. */
    UMSH_EXTENSION_PAGES = 1, /**< The `umsh_pages` module. */
    UMSH_EXTENSION_CACHE = 2, /**< The `umsh_cache` module. */
    UMSH_EXTENSION_GPU_L2 = 3 /**< The L2 calls of the stock drivers of Orin and GB10. */
} umsh_extension;

/** What a binding really is. */
typedef struct umsh_binding_report {
    size_t struct_size;           /**< `sizeof` this struct. */
    size_t size;                  /**< Bytes asked for. */
    size_t alignment;             /**< Of the host pointer. */
    size_t huge_bytes;            /**< Bytes that lie in huge pages now. */
    umsh_attributes requested;    /**< As passed. */
    umsh_attributes effective;    /**< As obtained. A field left at its default is unknown. */
    umsh_source page_size_source; /**< How the effective page size is known. */
    umsh_source cpu_cache_source; /**< How the effective CPU caching is known. */
    umsh_source gpu_cache_source; /**< How the effective GPU caching is known. */
    umsh_source coherency_source; /**< How the effective coherency is known. */
    umsh_route route;             /**< How it was allocated and mapped. */
    umsh_scope scope;             /**< The widest scope in which it can be shared. */
    umsh_evidence evidence;       /**< For that scope. */
    umsh_backing same_backing;    /**< Whether both sides work on the same bytes. */
    const char *backing_method;   /**< How @ref same_backing was found. Lives as long as the binding. */
    uint32_t direct_io;           /**< 1 if `O_DIRECT` can read into it. */
    uint32_t zeroed;              /**< 1 if it began as zeros. */
    uint32_t read_only;           /**< 1 if neither side may write to it. */
    umsh_extension extension;     /**< The extension that the library took its pages from, if any. */
} umsh_binding_report;

/**
 * Binds @p size bytes, which start out with the CPU. The caller releases @p memory with umsh_unbind().
 *
 * Fails with #UMSH_INVALID_ARGUMENT for a size of 0; with #UMSH_UNSUPPORTED if an explicit option cannot be
 * met; with #UMSH_OUT_OF_MEMORY, before anything is pinned, if the binding would pass the budget or the
 * device's limit; and with #UMSH_CANCELLED at the progress callback's request. A bind that would otherwise
 * run out of memory first frees the pool, which may wait for running kernels.
 */
UMSH_API umsh_status umsh_bind(umsh_context *context, size_t size, const umsh_bind_options *options,
                               umsh_memory **memory);

/**
 * Releases a binding that no launched or queued work still uses. It neither waits for an unrelated kernel nor
 * disturbs a graph capture: a free that could is left to a later call, and its pages are reused meanwhile.
 * The exception is a context's last release: see umsh_close().
 */
UMSH_API void umsh_unbind(umsh_memory *memory);

/**
 * Reports what @p memory really is. It may read `/proc/self/smaps`, so keep it out of hot loops. If the
 * route's self-test was put off, it first tries to run that.
 */
UMSH_API umsh_status umsh_binding_info(const umsh_memory *memory, umsh_binding_report *report);

/** The CPU's address, valid until the binding is released. NULL for a null or inherited handle. */
UMSH_API void *umsh_host_pointer(const umsh_memory *memory);

/** The binding's size in bytes. 0 for a null or inherited handle. */
UMSH_API size_t umsh_binding_size(const umsh_memory *memory);

/**
 * Gets the address for kernels, which may differ from the CPU's and is valid until the binding is released.
 * Fails with #UMSH_UNSUPPORTED where the route gives only a `cl_mem`, or the binding has no context.
 */
UMSH_API umsh_status umsh_device_pointer(const umsh_memory *memory, void **pointer);

/**
 * Gives a range to the work that is put on @p queue next. Does not wait. Unless the binding's scope is a
 * running kernel, the CPU must then leave the range alone until umsh_hand_to_cpu(). @p length may be
 * #UMSH_WHOLE.
 *
 * Managed memory, coarse-grained SVM and dma-bufs change hands only whole; a part of one fails with
 * #UMSH_UNSUPPORTED.
 */
UMSH_API umsh_status umsh_hand_to_gpu(const umsh_memory *memory, size_t offset, size_t length,
                                      umsh_queue queue);

/**
 * Waits for the work now on @p queue, then gives a range to the CPU. It takes the ranges that
 * umsh_hand_to_gpu() does.
 *
 * Fails with #UMSH_TIMEOUT, and can then be repeated. A timeout below 200 microseconds counts as that, since
 * an idle queue too takes time to answer. Where the runtime keeps a copy, it must also allow for copying the
 * range.
 */
UMSH_API umsh_status umsh_hand_to_cpu(const umsh_memory *memory, size_t offset, size_t length,
                                      umsh_queue queue, uint64_t timeout_ns);

/**
 * Like umsh_hand_to_cpu(), for a range whose contents are dead: nothing is copied back or invalidated to
 * preserve them. Its bytes are unspecified until they are written again; all others are untouched.
 */
UMSH_API umsh_status umsh_discard(const umsh_memory *memory, size_t offset, size_t length, umsh_queue queue,
                                  uint64_t timeout_ns);

#endif
