/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * The terms in which bindings are asked for, planned and reported.
 */
#ifndef UMSH_ATTRIBUTES_H
#define UMSH_ATTRIBUTES_H

#include <umsh/core.h>

/** The size of the CPU's pages. */
typedef enum umsh_page_size UMSH_ENUM_BASE {
    UMSH_PAGES_DEFAULT = 0, /**< Huge where that pays and is available. */
    UMSH_PAGES_BASE = 1,    /**< The system's base pages. */
    UMSH_PAGES_2M = 2,      /**< 2 MiB pages throughout. */
    UMSH_PAGES_1G = 3       /**< 1 GiB pages throughout. */
} umsh_page_size;

/** How the CPU caches a binding. */
typedef enum umsh_cpu_cache UMSH_ENUM_BASE {
    UMSH_CPU_CACHE_DEFAULT = 0,        /**< Write-back. */
    UMSH_CPU_CACHE_WRITE_BACK = 1,     /**< Like ordinary memory. */
    UMSH_CPU_CACHE_WRITE_COMBINED = 2, /**< Stores are gathered; loads are slow. */
    UMSH_CPU_CACHE_UNCACHED = 3        /**< Every access reaches memory. */
} umsh_cpu_cache;

/** Whether the GPU's last-level cache keeps a binding's lines. */
typedef enum umsh_gpu_cache UMSH_ENUM_BASE {
    UMSH_GPU_CACHE_DEFAULT = 0, /**< The runtime's choice. */
    UMSH_GPU_CACHE_CACHED = 1,  /**< It does. */
    UMSH_GPU_CACHE_UNCACHED = 2 /**< It does not. */
} umsh_gpu_cache;

/** Who snoops whose caches. */
typedef enum umsh_coherency UMSH_ENUM_BASE {
    UMSH_COHERENCY_DEFAULT = 0, /**< The runtime's choice. */
    UMSH_COHERENCY_NONE = 1,    /**< Neither side. */
    UMSH_COHERENCY_ONE_WAY = 2, /**< The GPU snoops the CPU. */
    UMSH_COHERENCY_TWO_WAY = 3  /**< Each snoops the other. */
} umsh_coherency;

/** How a binding is mapped. */
typedef struct umsh_attributes {
    umsh_page_size page_size; /**< The CPU's pages. */
    umsh_cpu_cache cpu_cache; /**< The CPU's caching. */
    umsh_gpu_cache gpu_cache; /**< The GPU's caching. */
    umsh_coherency coherency; /**< The snooping between them. */
} umsh_attributes;

/** How often the reader goes over the data. */
typedef enum umsh_access UMSH_ENUM_BASE {
    UMSH_ACCESS_STREAMED = 0, /**< Once. */
    UMSH_ACCESS_REREAD = 1    /**< Many times. */
} umsh_access;

/** What a binding is for. */
typedef struct umsh_purpose {
    umsh_direction direction; /**< Default: both ways. */
    umsh_scope scope;         /**< Default: the widest that the device allows. */
    umsh_access access;       /**< Default: streamed once. */
} umsh_purpose;

/** How memory is allocated and given to the runtime. "Own pages" are the library's or the caller's. */
typedef enum umsh_route UMSH_ENUM_BASE {
    UMSH_ROUTE_DEFAULT = 0,     /**< The plan's choice. */
    UMSH_ROUTE_SYSTEM = 1,      /**< Own pages, which the device reaches through the CPU's page tables. */
    UMSH_ROUTE_REGISTERED = 2,  /**< Own pages, registered with CUDA or wrapped as Intel host USM. */
    UMSH_ROUTE_PINNED = 3,      /**< The runtime's host memory: `cuMemHostAlloc` or Intel host USM. */
    UMSH_ROUTE_HOST_VMM = 4,    /**< `cuMemCreate` on the host. */
    UMSH_ROUTE_MANAGED = 5,     /**< CUDA managed memory, attached at each hand-over. */
    UMSH_ROUTE_FINE_SVM = 6,    /**< Fine-grained OpenCL SVM. */
    UMSH_ROUTE_COARSE_SVM = 7,  /**< Coarse-grained OpenCL SVM, mapped at each hand-over. */
    UMSH_ROUTE_HOST_BUFFER = 8, /**< Own pages inside a `cl_mem`. */
    UMSH_ROUTE_DMA_BUF = 9      /**< A dma-buf, imported by the runtime. */
} umsh_route;

#endif
