/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Channels: bounded one-way queues of fixed-size messages.
 *
 * Any number of CPU threads may send or receive on one handle. Every `size` is that of one message and must
 * be the channel's.
 *
 * Besides the errors in umsh/control.h, sending, receiving and borrowing give #UMSH_CLOSED after
 * umsh_channel_close(). Sending or receiving gives #UMSH_INVALID_STATE at the wrong end of the channel, and
 * to a receiver or a `single_sender` that has a slot on loan.
 */
#ifndef UMSH_CHANNEL_H
#define UMSH_CHANNEL_H

#include <umsh/control.h>

/** A queue. Each message arrives once, and those of one sender in order. */
typedef struct umsh_channel umsh_channel;

/** How messages lie in a channel's slots. */
typedef enum umsh_slot_format UMSH_ENUM_BASE {
    UMSH_SLOTS_DEFAULT = 0, /**< Tagged up to 4 KiB a message, plain above. */
    UMSH_SLOTS_TAGGED = 1,  /**< Each word says whether it has arrived: the lowest latency. */
    UMSH_SLOTS_PLAIN = 2    /**< Bytes as they are: the highest bandwidth, and slots can be borrowed. */
} umsh_slot_format;

/** Options of umsh_channel_create(). */
typedef struct umsh_channel_options {
    size_t struct_size; /**< `sizeof` this struct. */
    /** Messages it holds, rounded up to a power of two, at most 2^24. Default: 4 to 1024, by message size. */
    size_t capacity;
    umsh_scope scope;        /**< Default: a running kernel. */
    umsh_slot_format format; /**< Default: by message size. */
    /**
     * 1 promises that one team of a kernel sends at a time, and that borrowed slots are published in order.
     * That saves an atomic operation a send. CPU threads may share the handle either way.
     */
    uint32_t single_sender;
    uint32_t exportable; /**< 1 lets other processes attach to it. */
} umsh_channel_options;

/** What a channel is. */
typedef struct umsh_channel_report {
    size_t struct_size;       /**< `sizeof` this struct. */
    size_t message_size;      /**< Bytes in each message. */
    size_t capacity;          /**< Messages it holds. */
    umsh_direction direction; /**< Which way they go. */
    umsh_slot_format format;  /**< Tagged or plain. */
} umsh_channel_report;

/**
 * Creates a channel #UMSH_TO_GPU or #UMSH_TO_CPU, for messages of 1 byte to 1 GiB. The caller releases
 * @p channel with umsh_channel_destroy().
 */
UMSH_API umsh_status umsh_channel_create(umsh_context *context, umsh_direction direction, size_t message_size,
                                         const umsh_channel_options *options, umsh_channel **channel);

/** Releases a channel that no thread or kernel uses, with any slots on loan. It does not close it. */
UMSH_API void umsh_channel_destroy(umsh_channel *channel);

/** Reports the channel's geometry. */
UMSH_API umsh_status umsh_channel_info(const umsh_channel *channel, umsh_channel_report *report);

/**
 * Ends the stream for good; the handle stays. What was sent can still be received; after it, receivers get
 * #UMSH_CLOSED. Senders get #UMSH_CLOSED at once if their own side closed, and otherwise when they next look
 * for room; what they send until then can be received too.
 */
UMSH_API umsh_status umsh_channel_close(umsh_channel *channel);

/** Copies a message in, after this thread's earlier writes. Waits while the channel is full. */
UMSH_API umsh_status umsh_send(umsh_channel *channel, const void *message, size_t size, uint64_t timeout_ns);

/** Like umsh_send(), but carries only the message's own bytes. */
UMSH_API umsh_status umsh_send_relaxed(umsh_channel *channel, const void *message, size_t size,
                                       uint64_t timeout_ns);

/**
 * Sends @p count messages in order, within one timeout. Other senders' may come between them. @p sent, if not
 * NULL, gets how many went, on failure too.
 */
UMSH_API umsh_status umsh_send_batch(umsh_channel *channel, const void *messages, size_t size, size_t count,
                                     uint64_t timeout_ns, size_t *sent);

/**
 * Waits for a message and copies it out. What its sender wrote before is then visible. On failure the bytes
 * at @p message are unspecified.
 */
UMSH_API umsh_status umsh_receive(umsh_channel *channel, void *message, size_t size, uint64_t timeout_ns);

/** Like umsh_receive(), but carries only the message's own bytes. */
UMSH_API umsh_status umsh_receive_relaxed(umsh_channel *channel, void *message, size_t size,
                                          uint64_t timeout_ns);

/**
 * Waits for one message, then takes those that are there, up to @p count, which must not be 0. @p received
 * gets how many. The rest of @p messages is unspecified.
 */
UMSH_API umsh_status umsh_receive_batch(umsh_channel *channel, void *messages, size_t size, size_t count,
                                        uint64_t timeout_ns, size_t *received);

/**
 * Waits for the next slot and lends it in place: an empty one to a sender, who must umsh_publish() it, or a
 * full one to a receiver, who must umsh_return() it. The slot stays the channel's, and the pointer is valid
 * until then. Several may be out at once.
 *
 * A slot is aligned to each power of two up to 128 that divides the message size, and to 4 KiB from 4 KiB up.
 * Fails with #UMSH_UNSUPPORTED on tagged slots.
 */
UMSH_API umsh_status umsh_borrow(umsh_channel *channel, uint64_t timeout_ns, void **slot);

/**
 * Sends a borrowed slot, after this thread's earlier writes. Messages arrive in the order in which their
 * slots were taken. Fails with #UMSH_INVALID_STATE for a slot that is published already or, with a
 * `single_sender`, is not the oldest on loan.
 */
UMSH_API umsh_status umsh_publish(umsh_channel *channel, void *slot);

/**
 * Ends a receiver's loan, in any order. The senders get the slot once all that were borrowed before it are
 * back. Fails with #UMSH_INVALID_STATE if it is not on loan.
 */
UMSH_API umsh_status umsh_return(umsh_channel *channel, void *slot);

#endif
