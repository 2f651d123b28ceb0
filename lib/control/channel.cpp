// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <bit>

#include <umsh/device/channel_protocol.h>

#include "arguments.h"
#include "objects.h"
#include "retry.h"
#include "small_batches.h"

using namespace umsh;

namespace {

constexpr size_t largest_tagged_by_default = 4096;
constexpr size_t default_bytes = 64U << 10U;

umsh_descriptor describe(umsh_direction direction, size_t message_size, const umsh_channel_options &options) {
    uint32_t flags = direction_flag(direction);
    check_value(options.format, UMSH_SLOTS_DEFAULT, UMSH_SLOTS_PLAIN, "options->format");
    check_value(options.single_sender, 0, 1, "options->single_sender");
    if (message_size == 0 || message_size > UMSH_MAX_MESSAGE)
        fail(UMSH_INVALID_ARGUMENT, "message_size is %zu; it must be 1 to %u bytes", message_size,
             UMSH_MAX_MESSAGE);
    if (options.capacity > size_t{1} << UMSH_MAX_CAPACITY_LOG2)
        fail(UMSH_INVALID_ARGUMENT, "options->capacity is %zu; a channel holds at most %u messages",
             options.capacity, 1U << UMSH_MAX_CAPACITY_LOG2);

    if (options.format == UMSH_SLOTS_TAGGED ||
        (options.format == UMSH_SLOTS_DEFAULT && message_size <= largest_tagged_by_default))
        flags |= UMSH_LAYOUT_TAGGED;
    if (options.single_sender != 0)
        flags |= UMSH_LAYOUT_SINGLE_SENDER;
    // A sender asks the receiver for room once a lap, but a larger ring falls out of the caches.
    const size_t fewest =
        (flags & UMSH_LAYOUT_TAGGED) != 0 && message_size <= largest_tagged_by_default ? 32 : 4;
    const size_t capacity = options.capacity != 0
                                ? options.capacity
                                : std::clamp<size_t>(default_bytes / message_size, fewest, 1024);
    return {.kind = UMSH_LAYOUT_CHANNEL,
            .flags = flags,
            .message_size = static_cast<uint32_t>(message_size),
            .capacity_log2 = static_cast<uint32_t>(std::bit_width(capacity - 1))};
}

const umsh_channel &checked_end(const umsh_channel *handle, bool sending) {
    const umsh_channel &channel = checked(handle, "channel");
    if (channel.leads() != sending)
        fail(UMSH_INVALID_STATE, "the channel was created %s, so %s only %s",
             (channel.descriptor().flags & UMSH_LAYOUT_GPU_LEADS) != 0 ? "UMSH_TO_CPU" : "UMSH_TO_GPU",
             channel.endpoint().side == UMSH_CPU ? "the CPU" : "the GPU's end",
             sending ? "receives" : "sends");
    return channel;
}

uint32_t checked_size(const umsh_channel &channel, const void *messages, size_t size, size_t count) {
    if (size != channel.descriptor().message_size)
        fail(UMSH_INVALID_ARGUMENT, "size is %zu, but the channel's messages have %u bytes", size,
             channel.descriptor().message_size);
    if (size_t bytes = 0; __builtin_mul_overflow(size, count, &bytes))
        fail(UMSH_INVALID_ARGUMENT, "%zu messages of %zu bytes overflow", count, size);
    if (messages == nullptr && count != 0)
        fail(UMSH_INVALID_ARGUMENT, "the message buffer is null");
    return static_cast<uint32_t>(size);
}

const umsh_channel &checked_lender(const umsh_channel &channel) {
    if ((channel.descriptor().flags & UMSH_LAYOUT_TAGGED) != 0)
        fail(UMSH_UNSUPPORTED, "tagged slots cannot be borrowed; create the channel with UMSH_SLOTS_PLAIN");
    return channel;
}

// Several senders settle their claims with atomics; every other end takes its steps one thread at a time.
template <typename Step>
[[gnu::always_inline]] inline umsh_status take_step(const umsh_channel &channel, umsh_endpoint &end,
                                                    Step &&step) {
    return umsh_leads(&end) && !umsh_has(&end, UMSH_LAYOUT_SINGLE_SENDER) ? step() : channel.alone(end, step);
}

umsh_status explain_loans(umsh_status status) {
    return status == UMSH_INVALID_STATE
               ? set_error(status, "a slot is out on loan; publish or return it before copying")
               : status;
}

umsh_status send(umsh_channel *handle, const void *messages, size_t size, size_t count, uint64_t timeout_ns,
                 size_t &sent, bool ordered) {
    return guard([&] {
        const umsh_channel &channel = checked_end(handle, true);
        const uint32_t message_size = checked_size(channel, messages, size, count);
        return explain_loans(retry(channel, timeout_ns, [&](umsh_endpoint &end, const umsh_timer &) {
            return take_step(channel, end, [&] {
                return umsh_channel_try_send_all(&end, umsh_bytes_at(messages), message_size, count, &sent,
                                                 ordered);
            });
        }));
    });
}

[[gnu::always_inline]] inline umsh_status try_receive(umsh_endpoint &end, void *messages, uint32_t size,
                                                      size_t count, size_t &received, bool ordered) {
    if (is_small_batch(end.descriptor, count)) {
        received = receive_small_batch(end, messages, count);
        return received != 0 ? UMSH_OK : UMSH_TIMEOUT;
    }
    // The poll is on the last line. A small message's first arrives with it, so both misses can be taken
    // together.
    if (const uint32_t words = umsh_words_for(size);
        words > 8 && words <= 16 && umsh_has(&end, UMSH_LAYOUT_TAGGED))
        __builtin_prefetch(umsh_tagged_slot(&end, umsh_claim_next(end.state), words, 0));
    return umsh_channel_try_receive(&end, umsh_bytes_at(messages), size, count, &received, ordered, nullptr);
}

umsh_status receive(umsh_channel *handle, void *messages, size_t size, size_t count, uint64_t timeout_ns,
                    size_t &received, bool ordered) {
    return guard([&] {
        const umsh_channel &channel = checked_end(handle, false);
        const uint32_t message_size = checked_size(channel, messages, size, count);
        if (count == 0)
            fail(UMSH_INVALID_ARGUMENT, "count is 0; there must be room for a message");
        return explain_loans(retry(channel, timeout_ns, [&](umsh_endpoint &end, const umsh_timer &) {
            return channel.alone(
                end, [&] { return try_receive(end, messages, message_size, count, received, ordered); });
        }));
    });
}

uint32_t checked_slot(const umsh_endpoint &end, const void *slot) {
    const uint32_t index = umsh_plain_index(&end, static_cast<const uint8_t *>(slot));
    if (index == umsh_ring_capacity(&end))
        fail(UMSH_INVALID_ARGUMENT, "%p is not one of the channel's slots", slot);
    return index;
}

// Senders get slots back in order, so one that is returned early waits in `returned` for those before it.
void give_back(umsh_endpoint &end, std::vector<bool> &returned, const void *slot) {
    const uint32_t index = checked_slot(end, slot);
    const uint32_t on_loan = umsh_claim_next(end.state) - end.settled;
    if (umsh_ring_slot(&end, index - end.settled) >= on_loan || returned[index])
        fail(UMSH_INVALID_STATE, "%p is not on loan", slot);
    returned[index] = true;
    uint32_t position = end.settled;
    for (; returned[umsh_ring_slot(&end, position)]; ++position)
        returned[umsh_ring_slot(&end, position)] = false;
    if (position != end.settled)
        umsh_plain_give_back(&end, position);
}

} // namespace

umsh_status umsh_channel_create(umsh_context *context, umsh_direction direction, size_t message_size,
                                const umsh_channel_options *options, umsh_channel **channel) {
    return guard([&] {
        umsh_channel *&result = output(channel, "channel");
        checked(context, "context");
        const auto chosen = read_options(options);
        const umsh_descriptor descriptor = describe(direction, message_size, chosen);
        result =
            new umsh_channel(create_control_memory(*context, descriptor, chosen.scope, chosen.exportable));
    });
}

void umsh_channel_destroy(umsh_channel *channel) {
    release_handle(channel);
}

umsh_status umsh_channel_info(const umsh_channel *channel, umsh_channel_report *report) {
    return guard([&] {
        const umsh_endpoint end = checked(channel, "channel").endpoint();
        write_report(
            report, umsh_channel_report{
                        .message_size = end.descriptor.message_size,
                        .capacity = umsh_ring_capacity(&end),
                        .direction = umsh_has(&end, UMSH_LAYOUT_GPU_LEADS) ? UMSH_TO_CPU : UMSH_TO_GPU,
                        .format = umsh_has(&end, UMSH_LAYOUT_TAGGED) ? UMSH_SLOTS_TAGGED : UMSH_SLOTS_PLAIN});
    });
}

umsh_status umsh_channel_close(umsh_channel *channel) {
    return guard([&] {
        umsh_endpoint end = checked(channel, "channel").endpoint();
        channel->alone(end, [&] { umsh_ring_close(&end); });
    });
}

umsh_status umsh_send(umsh_channel *channel, const void *message, size_t size, uint64_t timeout_ns) {
    size_t sent = 0;
    return send(channel, message, size, 1, timeout_ns, sent, true);
}

umsh_status umsh_send_relaxed(umsh_channel *channel, const void *message, size_t size, uint64_t timeout_ns) {
    size_t sent = 0;
    return send(channel, message, size, 1, timeout_ns, sent, false);
}

umsh_status umsh_send_batch(umsh_channel *channel, const void *messages, size_t size, size_t count,
                            uint64_t timeout_ns, size_t *sent) {
    size_t done = 0;
    const umsh_status status = send(channel, messages, size, count, timeout_ns, done, true);
    if (sent != nullptr)
        *sent = done;
    return status;
}

umsh_status umsh_receive(umsh_channel *channel, void *message, size_t size, uint64_t timeout_ns) {
    size_t received = 0;
    return receive(channel, message, size, 1, timeout_ns, received, true);
}

umsh_status umsh_receive_relaxed(umsh_channel *channel, void *message, size_t size, uint64_t timeout_ns) {
    size_t received = 0;
    return receive(channel, message, size, 1, timeout_ns, received, false);
}

umsh_status umsh_receive_batch(umsh_channel *channel, void *messages, size_t size, size_t count,
                               uint64_t timeout_ns, size_t *received) {
    if (received == nullptr)
        return set_error(UMSH_INVALID_ARGUMENT, "received is null");
    *received = 0;
    return receive(channel, messages, size, count, timeout_ns, *received, true);
}

umsh_status umsh_borrow(umsh_channel *channel, uint64_t timeout_ns, void **slot) {
    return guard([&] {
        void *&result = output(slot, "slot");
        uint8_t *bytes = nullptr;
        const umsh_status status = retry(checked_lender(checked(channel, "channel")), timeout_ns,
                                         [&](umsh_endpoint &end, const umsh_timer &timer) {
                                             return take_step(*channel, end, [&] {
                                                 return umsh_channel_try_borrow(&end, &bytes, &timer);
                                             });
                                         });
        result = bytes;
        return status;
    });
}

umsh_status umsh_publish(umsh_channel *channel, void *slot) {
    return guard([&] {
        umsh_endpoint end = checked_lender(checked_end(channel, true)).endpoint();
        if (take_step(*channel, end, [&] {
                return umsh_channel_end_loan(&end, static_cast<const uint8_t *>(slot));
            }) == UMSH_OK)
            return;
        checked_slot(end, slot);
        fail(UMSH_INVALID_STATE, "%p is not on loan, or must wait for a slot that was borrowed before it",
             slot);
    });
}

umsh_status umsh_return(umsh_channel *channel, void *slot) {
    return guard([&] {
        umsh_endpoint end = checked_lender(checked_end(channel, false)).endpoint();
        channel->alone(end, [&] { give_back(end, channel->returned, slot); });
    });
}
