/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Status codes and the enumerations that host code and kernels share. Valid C99, C++ and OpenCL C.
 */
#ifndef UMSH_STATUS_H
#define UMSH_STATUS_H

/** Gives enumerations C's range in C++, so that an unknown value can be refused. */
#if defined(__cplusplus)
#define UMSH_ENUM_BASE : unsigned
#else
#define UMSH_ENUM_BASE
#endif

/** The result of a call. On the host, umsh_error_message() explains anything but #UMSH_OK. */
typedef enum umsh_status UMSH_ENUM_BASE {
    UMSH_OK = 0,               /**< Success. */
    UMSH_INVALID_ARGUMENT = 1, /**< A null, out-of-range or unknown argument or option. */
    UMSH_INVALID_STATE = 2,    /**< The call does not fit the object's state or side. */
    UMSH_UNSUPPORTED = 3,      /**< This device, driver or build cannot do what was asked. */
    UMSH_RUNTIME_MISSING = 4,  /**< The vendor's runtime is absent, or this build lacks its backend. */
    UMSH_NO_DEVICE = 5,        /**< No such device. */
    UMSH_OUT_OF_MEMORY = 6,    /**< The budget, a device limit or an allocation was exceeded. */
    UMSH_TIMEOUT = 7,          /**< The deadline passed. Nothing was lost; try again. */
    UMSH_CANCELLED = 8,        /**< umsh_cancel() or a progress callback ended the call. */
    UMSH_CLOSED = 9,           /**< The channel is closed and, for a receiver, empty. */
    UMSH_DEVICE_LOST = 10,     /**< A kernel faulted or the device was reset. */
    UMSH_PEER_GONE = 11,       /**< The processes at the other end have ended or let go. */
    UMSH_FORKED = 12,          /**< The handle, or the runtime, was inherited through fork(). */
    UMSH_BAD_LAYOUT = 13,      /**< Shared memory is corrupt, or of another kind or version. */
    UMSH_SYSTEM_ERROR = 14,    /**< A system call failed. */
    UMSH_DRIVER_ERROR = 15     /**< The vendor's runtime failed. */
} umsh_status;

/** One of the two parties that share memory. */
typedef enum umsh_side UMSH_ENUM_BASE {
    UMSH_CPU = 0, /**< Host threads. */
    UMSH_GPU = 1  /**< Kernels. */
} umsh_side;

/** Which way data flows. */
typedef enum umsh_direction UMSH_ENUM_BASE {
    UMSH_BOTH_WAYS = 0, /**< Both sides write and read. */
    UMSH_TO_GPU = 1,    /**< The CPU writes and the GPU reads. */
    UMSH_TO_CPU = 2     /**< The GPU writes and the CPU reads. */
} umsh_direction;

/** How a read gets its bytes. */
typedef enum umsh_read_mode UMSH_ENUM_BASE {
    UMSH_READ_DEFAULT = 0,          /**< What the binding's plan prescribes. */
    UMSH_READ_ALONE = 1,            /**< Ordinary loads. */
    UMSH_READ_AFTER_INVALIDATE = 2, /**< Drop cached copies, then load. */
    UMSH_READ_BYPASS = 3            /**< Loads that no stale cache can answer. */
} umsh_read_mode;

/** How a write delivers its bytes. */
typedef enum umsh_write_mode UMSH_ENUM_BASE {
    UMSH_WRITE_DEFAULT = 0,    /**< What the binding's plan prescribes. */
    UMSH_WRITE_ALONE = 1,      /**< Ordinary stores. */
    UMSH_WRITE_THEN_FLUSH = 2, /**< Store, then write the lines back. */
    UMSH_WRITE_BYPASS = 3      /**< Stores that do not linger in a cache. */
} umsh_write_mode;

/** The longest timeout. The wait still ends on a cancel, a close, a lost device or a peer that has gone. */
#define UMSH_FOREVER (~0UL)
/** One millisecond, as a timeout. Timeouts count nanoseconds, and 0 tries once. */
#define UMSH_MILLISECOND 1000000UL
/** One second, as a timeout. */
#define UMSH_SECOND 1000000000UL

#endif
