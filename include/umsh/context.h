/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Devices and contexts.
 */
#ifndef UMSH_CONTEXT_H
#define UMSH_CONTEXT_H

#include <umsh/core.h>

/** One device and its platform profile. */
typedef struct umsh_context umsh_context;

/** The vendor runtime that drives a device. */
typedef enum umsh_backend UMSH_ENUM_BASE {
    UMSH_BACKEND_CUDA = 1,  /**< The CUDA driver API. */
    UMSH_BACKEND_OPENCL = 2 /**< OpenCL, through the ICD loader. */
} umsh_backend;

/** What a device is, in the order that umsh_open() prefers them. */
typedef enum umsh_device_kind UMSH_ENUM_BASE {
    UMSH_DEVICE_INTEGRATED = 1, /**< A GPU that shares the CPU's memory. */
    UMSH_DEVICE_DISCRETE = 2,   /**< A GPU that reaches host memory over a link: not unified. */
    UMSH_DEVICE_CPU = 3         /**< An OpenCL device that runs on the CPU. */
} umsh_device_kind;

/** A platform profile. */
typedef enum umsh_platform UMSH_ENUM_BASE {
    UMSH_PLATFORM_GENERIC_OPENCL = 1, /**< Any other OpenCL device. */
    UMSH_PLATFORM_GENERIC_CUDA = 2,   /**< A PCIe GPU, or any other CUDA device. */
    UMSH_PLATFORM_RAPTOR_LAKE = 3,    /**< Intel Raptor Lake. */
    UMSH_PLATFORM_METEOR_LAKE = 4,    /**< Intel Meteor Lake. */
    UMSH_PLATFORM_ARROW_LAKE = 5,     /**< Intel Arrow Lake. */
    UMSH_PLATFORM_LUNAR_LAKE = 6,     /**< Intel Lunar Lake. */
    UMSH_PLATFORM_ORIN = 7,           /**< NVIDIA Jetson Orin. */
    UMSH_PLATFORM_SPARK = 8           /**< NVIDIA DGX Spark (GB10). */
} umsh_platform;

/** A device, as its driver describes it. */
typedef struct umsh_device_report {
    size_t struct_size;      /**< `sizeof` this struct. */
    char id[32];             /**< What umsh_open() takes, such as "cuda:0". */
    char name[128];          /**< The vendor's name for it. */
    char driver[128];        /**< The runtime and its version. */
    umsh_backend backend;    /**< The runtime that drives it. */
    umsh_device_kind kind;   /**< Integrated, discrete or CPU. */
    umsh_platform platform;  /**< The profile that applies. */
    uint32_t unified;        /**< 1 if the device works in the CPU's own memory. */
    uint32_t vendor_id;      /**< The PCI vendor, or 0. */
    uint32_t pci_id;         /**< The PCI device, or 0. */
    uint32_t architecture;   /**< CUDA's compute capability (87 for 8.7), Intel's IP version, or 0. */
    uint32_t native_atomics; /**< 1 if the vendor promises read-modify-writes atomic against the CPU. */
} umsh_device_report;

/** How much a log message matters. */
typedef enum umsh_log_level UMSH_ENUM_BASE {
    UMSH_LOG_ERROR = 1,   /**< A failure that no call could return. */
    UMSH_LOG_WARNING = 2, /**< Something that costs speed or a capability. */
    UMSH_LOG_INFO = 3     /**< A choice that the library made. */
} umsh_log_level;

/**
 * Receives a log message, which lasts for the call. It runs on any thread, on several at once, until the
 * context's last object is released. It must not call libumsh.
 */
typedef void (*umsh_log_callback)(void *data, umsh_log_level level, const char *message);

/** As `spin_ns`: sleep at once. 0 would mean the default. */
#define UMSH_NO_SPIN 1

/** As `pool_limit`: keep nothing. 0 would mean the default. */
#define UMSH_NO_POOL 1

/** Options of umsh_open(). */
typedef struct umsh_open_options {
    size_t struct_size; /**< `sizeof` this struct. */
    /** A device id. Default: `UMSH_DEVICE` from the environment, else the first device of the best kind. */
    const char *device;
    void *cuda_context;      /**< The application's `CUcontext`; must outlive this. Default: the primary. */
    void *opencl_context;    /**< The application's `cl_context` to work in. Default: a new one. */
    umsh_log_callback log;   /**< Default: no log. */
    void *log_data;          /**< Passed to @ref log. */
    uint64_t spin_ns;        /**< How long a CPU wait spins before it sleeps. Default: 200 microseconds. */
    uint64_t pool_limit;     /**< The most bytes of unbound pages kept for reuse. Default: 256 MiB. */
    uint32_t allow_observed; /**< 1 accepts #UMSH_EVIDENCE_OBSERVED mechanisms. Default: guarantees only. */
    uint32_t reserved;       /**< Must be 0. */
} umsh_open_options;

/**
 * Counts the devices of every backend, which starts the vendors' runtimes. A machine with none gives #UMSH_OK
 * and 0. Fails with #UMSH_FORKED in a child of a process that had started them.
 */
UMSH_API umsh_status umsh_device_count(size_t *count);

/** Describes the device at @p index, below umsh_device_count(). Fails with #UMSH_NO_DEVICE past the end. */
UMSH_API umsh_status umsh_device_info(size_t index, umsh_device_report *report);

/**
 * Opens a device and runs its self-test. The caller releases @p context with umsh_close(). Open before
 * starting resident kernels: they can keep the self-test from running, which leaves `same_backing`
 * unverified.
 *
 * Fails with #UMSH_NO_DEVICE; with #UMSH_RUNTIME_MISSING if the named device's runtime is absent; with
 * #UMSH_UNSUPPORTED for a device that is too old, or that a build pinned to one platform rules out; and with
 * #UMSH_FORKED in a child of a process that had started the runtime.
 */
UMSH_API umsh_status umsh_open(const umsh_open_options *options, umsh_context **context);

/**
 * Releases the handle. The device stays open until its last object is released too; that last release frees
 * the driver's memory and may wait for running kernels.
 */
UMSH_API void umsh_close(umsh_context *context);

/** Describes the device that @p context has open. */
UMSH_API umsh_status umsh_context_info(const umsh_context *context, umsh_device_report *report);

#endif
