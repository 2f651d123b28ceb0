/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Sharing memory, signals and channels with other devices and processes.
 *
 * A descriptor that is passed in stays the caller's, who may close it as soon as the call returns. The calls
 * that take a context also take NULL, for a process that opens no device; only its CPU can use the result.
 */
#ifndef UMSH_SHARE_H
#define UMSH_SHARE_H

#include <umsh/channel.h>
#include <umsh/signal.h>

/** Where imported memory comes from. */
typedef enum umsh_import_kind UMSH_ENUM_BASE {
    UMSH_IMPORT_ADDRESS = 1,   /**< A mapping of the caller's. */
    UMSH_IMPORT_DESCRIPTOR = 2 /**< A dma-buf, or a memfd that is sealed with `F_SEAL_SHRINK`. */
} umsh_import_kind;

/** Told that an import is over. Runs once, on any thread, and must not call libumsh. */
typedef void (*umsh_release_callback)(void *data);

/** What umsh_import() takes, and how. */
typedef struct umsh_import_options {
    size_t struct_size;    /**< `sizeof` this struct. */
    umsh_import_kind kind; /**< Which of the next two fields counts. It has no default. */
    int32_t fd;            /**< The descriptor. */
    void *address;         /**< The mapping: page-aligned, and mapped until @ref release has run. */
    uint64_t offset;       /**< Where the binding begins, in bytes from the start of either. */
    size_t size;           /**< Of the binding. Default, for a descriptor alone: up to its end. */
    umsh_purpose purpose;  /**< What the memory is for. A dma-buf is shared at kernel boundaries only. */
    umsh_route route;      /**< Default: the plan's, else direct access where the driver refuses that. */
    uint32_t read_only;    /**< 1 if neither side writes. The source then need not be writable. */
    uint32_t reserved;     /**< Must be 0. */
    /** Runs once the device has let go, which can be as late as umsh_trim(). Not if the import fails. */
    umsh_release_callback release;
    void *release_data; /**< Passed to @ref release. */
} umsh_import_options;

/**
 * Binds memory that exists already, with no copy, or fails with #UMSH_UNSUPPORTED and the reason. The device
 * maps whole pages. @p options cannot be NULL. The caller releases @p memory with umsh_unbind(), and has an
 * imported mapping back once the `release` callback has run.
 *
 * The CPU may touch a dma-buf from its import, or from umsh_hand_to_cpu(), until umsh_hand_to_gpu(). Those
 * calls make its sync ioctls, for any device that uses it, and take the whole binding only. Taking it for the
 * CPU waits for its devices' fences; the import gives #UMSH_TIMEOUT after 10 seconds of that.
 */
UMSH_API umsh_status umsh_import(umsh_context *context, const umsh_import_options *options,
                                 umsh_memory **memory);

/**
 * Gives a new close-on-exec descriptor for a binding, signal or channel that was made `exportable`. The
 * caller closes @p fd, which keeps the pages alive. They hold this object alone, from offset 0, and began as
 * zeros. Signals and channels give a memfd. Any other object fails with #UMSH_INVALID_STATE.
 */
UMSH_API umsh_status umsh_export(const umsh_object *object, int *fd);

/**
 * Options of umsh_signal_attach() and umsh_channel_attach().
 *
 * An object has the CPU's end and the GPU's, as its direction says, and an attached process works one of
 * them. Any number of processes may wait on a signal. Any number may send with their CPUs, at the GPU's end
 * with a null context, unless the channel has a `single_sender`. Every other end takes one process at a time,
 * and a second fails to attach with #UMSH_INVALID_STATE. The creator must leave such an end alone while it is
 * attached to, and must start no kernel on a channel once its GPU end has been.
 *
 * Once every other process that had the awaited end has ended or released its handle, waits give
 * #UMSH_PEER_GONE: on the CPU, in kernels and in queues, after what was sent has been received. For the
 * others the creator counts at both ends. Waits work again when a successor attaches. umsh_cancel() acts in
 * every process.
 */
typedef struct umsh_attach_options {
    size_t struct_size; /**< `sizeof` this struct. */
    /** Default: the CPU's end. At the GPU's, this process uses its kernels, or its CPU in their place. */
    umsh_side side;
    umsh_scope scope; /**< For this process's kernels. Default: a running kernel. */
} umsh_attach_options;

/**
 * Attaches to an exported signal. The caller releases @p signal with umsh_signal_destroy().
 *
 * Fails with #UMSH_BAD_LAYOUT if @p fd is not a sealed and sound signal of this layout version; with
 * #UMSH_INVALID_STATE if the end is taken; and with #UMSH_UNSUPPORTED if the device lacks the scope.
 */
UMSH_API umsh_status umsh_signal_attach(umsh_context *context, int fd, const umsh_attach_options *options,
                                        umsh_signal **signal);

/** Like umsh_signal_attach(), for a channel. The caller releases @p channel with umsh_channel_destroy(). */
UMSH_API umsh_status umsh_channel_attach(umsh_context *context, int fd, const umsh_attach_options *options,
                                         umsh_channel **channel);

#endif
