/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * How control objects lie in shared memory, and the handle that a CUDA kernel takes. Both are compiled into
 * users' programs, so any change raises #UMSH_LAYOUT_VERSION. Valid C99, C++ and OpenCL C.
 */
#ifndef UMSH_DEVICE_LAYOUT_H
#define UMSH_DEVICE_LAYOUT_H

#ifdef __OPENCL_C_VERSION__
typedef uchar uint8_t;
typedef uint uint32_t;
typedef int int32_t;
typedef ulong uint64_t;
typedef long int64_t;
#else
#include <stddef.h>
#include <stdint.h>
#endif

/** The version of everything in this file and of the protocols that work on it. */
#define UMSH_LAYOUT_VERSION 1u

/** The widest cache line of any platform. Two writers never share one. */
#define UMSH_LINE 128u

/** The most bytes in a channel's message. */
#define UMSH_MAX_MESSAGE (1u << 30)

/** The most that umsh_descriptor::capacity_log2 can be. */
#define UMSH_MAX_CAPACITY_LOG2 24u

/** What umsh_descriptor::kind holds. The values are unlike ordinary data. */
enum umsh_layout_kind {
    UMSH_LAYOUT_SIGNAL = 0x756d7301, /**< A signal. */
    UMSH_LAYOUT_TOKEN = 0x756d7302,  /**< A token. */
    UMSH_LAYOUT_MUTEX = 0x756d7303,  /**< A mutex. */
    UMSH_LAYOUT_CHANNEL = 0x756d7304 /**< A channel. */
};

/** The bits of umsh_descriptor::flags. */
enum umsh_layout_flag {
    UMSH_LAYOUT_GPU_LEADS = 1,     /**< The GPU sets the signal, sends, or has the token first. */
    UMSH_LAYOUT_TAGGED = 2,        /**< The channel's slots are tagged. */
    UMSH_LAYOUT_SINGLE_SENDER = 4, /**< The channel's senders need no atomic operation. */
    UMSH_LAYOUT_DETACHED = 8       /**< This is a copy, safe from peers. The object is 4 KiB further on. */
};

/** Describes a control object. Written once, by the CPU, at the start of its memory. */
typedef struct umsh_descriptor {
    uint32_t version;       /**< #UMSH_LAYOUT_VERSION. First in every version. */
    uint32_t kind;          /**< A #umsh_layout_kind. */
    uint32_t flags;         /**< #umsh_layout_flag bits. */
    uint32_t message_size;  /**< A channel's, in bytes. */
    uint32_t capacity_log2; /**< A channel's, in messages. */
    uint32_t poll_ns;       /**< What one poll takes, for kernels that have no clock. */
    uint64_t wait_limit_ns; /**< The longest that a kernel may wait. */
} umsh_descriptor;

/** The lines at the start of every control object. Each that is per side is followed by the GPU's twin. */
enum umsh_layout_line {
    UMSH_LINE_DESCRIPTOR = 0, /**< The #umsh_descriptor. */
    UMSH_LINE_CANCEL = 1,     /**< Odd while waits are cancelled; then notes on peers. CPUs write it. */
    UMSH_LINE_COUNT = 2,      /**< Per side: its value, turns, requests or position. */
    UMSH_LINE_NOTE = 4,       /**< Per side: the request it defers to, or where it closed. */
    UMSH_LINE_OWN = 6,        /**< Per side: what only its own threads touch. */
    UMSH_LINE_SLOTS = 8       /**< Where a channel's slots begin. */
};

#ifdef __OPENCL_C_VERSION__
typedef global uint64_t *umsh_handle;
#else
/** A control object, as a CUDA kernel takes it: by value, from umsh_cuda_handle(). It owns nothing. */
typedef struct umsh_handle {
    umsh_descriptor descriptor; /**< A copy, so that attaching crosses no link. */
    uint64_t shared;            /**< The device address of the object. */
    uint64_t own;               /**< The address of the GPU's own line, in device memory. */
} umsh_handle;

/** @cond */
typedef char umsh_descriptor_layout_is_fixed[sizeof(umsh_descriptor) == 32 &&
                                                     offsetof(umsh_descriptor, message_size) == 12 &&
                                                     offsetof(umsh_descriptor, wait_limit_ns) == 24
                                                 ? 1
                                                 : -1];
typedef char umsh_handle_layout_is_fixed[sizeof(umsh_handle) == 48 && offsetof(umsh_handle, shared) == 32 &&
                                                 offsetof(umsh_handle, own) == 40
                                             ? 1
                                             : -1];
/** @endcond */
#endif

#endif
