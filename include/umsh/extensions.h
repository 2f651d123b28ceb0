/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * What the optional kernel modules add, and explicit maintenance of NVIDIA's GPU L2 cache.
 *
 * With `umsh_pages` loaded, umsh_bind() meets requests for write-combined and uncached memory. A call that
 * needs a module which is absent, of another version or not permitted fails with #UMSH_UNSUPPORTED, and its
 * message gives the remedy.
 */
#ifndef UMSH_EXTENSIONS_H
#define UMSH_EXTENSIONS_H

#include <umsh/memory.h>

/** Whether an extension can be used now, and for what. */
typedef struct umsh_extension_report {
    size_t struct_size;   /**< `sizeof` this struct. */
    const char *name;     /**< Such as "umsh_pages". Never freed. */
    const char *supplies; /**< What it adds on this kind of CPU. Never freed. */
    uint32_t available;   /**< 1 if this process can use it. */
    uint32_t reserved;    /**< 0. */
    char refusal[512];    /**< Why not, and the remedy. Empty if available. */
} umsh_extension_report;

/**
 * Describes an extension other than #UMSH_EXTENSION_NONE. One that is out of reach gives #UMSH_OK, and the
 * reason in the report. It sends a GPU's driver nothing.
 */
UMSH_API umsh_status umsh_extension_info(const umsh_context *context, umsh_extension extension,
                                         umsh_extension_report *report);

/**
 * Drops a range from the CPU's caches without writing it back, so that stores which never reached memory
 * cannot later overwrite what a device that does not snoop puts there. **Whatever only a cache holds is
 * lost**, a snooping GPU's results included; bytes outside the range are kept. To read fresh data, use
 * umsh_invalidate().
 *
 * It needs arm64, `umsh_cache` and writable pages of `umsh_pages`, and otherwise fails with
 * #UMSH_UNSUPPORTED.
 */
UMSH_API umsh_status umsh_invalidate_only(umsh_memory *memory, size_t offset, size_t length);

/**
 * Writes back and empties the caches of every CPU, stalling them all meanwhile. It needs x86-64, `umsh_cache`
 * and `CAP_SYS_ADMIN`, and otherwise fails with #UMSH_UNSUPPORTED.
 */
UMSH_API umsh_status umsh_flush_all_cpu_caches(void);

/** A connection to the kernel driver of an integrated NVIDIA GPU. Not yet run on hardware. */
typedef struct umsh_gpu_l2 umsh_gpu_l2;

/**
 * Opts in to the L2 operations, which no plan needs or uses. The caller releases @p l2 with
 * umsh_gpu_l2_close(). It needs Orin or GB10 and access to their driver, and otherwise fails with
 * #UMSH_UNSUPPORTED.
 */
UMSH_API umsh_status umsh_gpu_l2_open(umsh_context *context, umsh_gpu_l2 **l2);

/** Releases the connection. */
UMSH_API void umsh_gpu_l2_close(umsh_gpu_l2 *l2);

/** Writes back every dirty line of the GPU's L2, whichever process wrote it, and waits until that is done. */
UMSH_API umsh_status umsh_gpu_l2_clean(umsh_gpu_l2 *l2);

/**
 * Cleans as umsh_gpu_l2_clean() does, then drops the lines. Neither driver drops without cleaning, so a dirty
 * line overwrites newer CPU data. L1 is left alone: kernels must still acquire.
 */
UMSH_API umsh_status umsh_gpu_l2_clean_invalidate(umsh_gpu_l2 *l2);

#endif
