// SPDX-License-Identifier: Apache-2.0
/** @file
 * Typed channels: umsh/channel.h in C++. The type says what the messages are, and which way they go.
 */
#ifndef UMSH_CHANNEL_HPP
#define UMSH_CHANNEL_HPP

#include <umsh/channel.h>
#include <umsh/control.hpp>
#include <umsh/device/layout.h>
#include <umsh/slot.hpp>

namespace umsh {
inline namespace v1 {

/** Options for creating a Sender or a Receiver. */
struct ChannelOptions {
    size_t capacity = 0; ///< Messages it holds, rounded up to a power of two. Default: by message size.
    Scope scope{};       ///< Default: a running kernel.
    SlotFormat format{}; ///< Default: by message size. Borrowing needs SlotFormat::plain.
    bool single_sender = false; ///< Promises one sending team at a time, and slots published in order.
    bool exportable = false;    ///< Lets other processes attach to it.
};

/** What a channel is. */
struct ChannelReport {
    size_t message_size; ///< Bytes in each message.
    size_t capacity;     ///< Messages it holds.
    Direction direction; ///< Which way they go.
    SlotFormat format;   ///< Tagged or plain.
};

/** @cond */
namespace detail {

inline umsh_channel_options c_options(const ChannelOptions &options) noexcept {
    auto c = sized<umsh_channel_options>();
    c.capacity = options.capacity;
    c.scope = to_c(options.scope);
    c.format = to_c(options.format);
    c.single_sender = options.single_sender;
    c.exportable = options.exportable;
    return c;
}

inline ChannelReport channel_report(const umsh_channel_report &c) noexcept {
    return {c.message_size, c.capacity, from_c(c.direction), from_c(c.format)};
}

} // namespace detail
/** @endcond */

/**
 * What a Sender and a Receiver share. @p End is the one or the other, and @p cpu_direction the way that its
 * messages go when it works the CPU's end.
 *
 * A message is one @p T, which must be trivially copyable. For a size that is known only at run time, @p T is
 * an array such as `float[]`: every message then has the length that the channel was created with, and is
 * passed as a Span.
 */
template <typename End, typename T, Direction cpu_direction>
class Channel : public Control<umsh_channel, umsh_channel_destroy> {
public:
    /** @p T, or one element of it if it is an array. */
    using Element = std::remove_extent_t<T>;

    /** Empty. */
    Channel() noexcept = default;

    /** Creates a channel of single objects: umsh_channel_create(). */
    template <typename U = T, typename = std::enable_if_t<!std::is_array_v<U>>>
    static Result<End> create(const Context &context, const ChannelOptions &options = {}) {
        return create_sized(context, sizeof(T), options);
    }

    /** Creates a channel of arrays, with @p length elements in each message. */
    template <typename U = T, typename = std::enable_if_t<std::is_array_v<U>>>
    static Result<End> create(const Context &context, size_t length, const ChannelOptions &options = {}) {
        if (length > whole / sizeof(Element))
            return detail::refuse(Status::invalid_argument, "%zu elements of %zu bytes overflow", length,
                                  sizeof(Element));
        return create_sized(context, length * sizeof(Element), options);
    }

    /**
     * Attaches to an exported channel: umsh_channel_attach(). An empty @p context stands for no device. Fails
     * with Status::invalid_argument if the size or the direction of its messages does not fit this type; to
     * the others, that is a peer that came and went.
     */
    static Result<End> attach(const Context &context, int fd, const AttachOptions &options = {}) {
        const umsh_attach_options c = detail::c_options(options);
        auto handle = detail::fetch<Handle *>(nullptr, umsh_channel_attach, context.get(), fd, &c);
        if (!handle)
            return std::move(handle).error();
        return adopt(*handle, options.side);
    }

    /**
     * Takes over a @p handle that works the end of @p side. It is checked as by attach(), and released if
     * unfit.
     */
    static Result<End> adopt(Handle *handle, Side side = Side::cpu) {
        End end = own(handle, 0);
        const Result<ChannelReport> report = end.info();
        if (!report)
            return report.error();
        const bool as_created = report->direction == cpu_direction;
        if (as_created != (side == Side::cpu))
            return detail::refuse(Status::invalid_argument, "this end of the channel needs a umsh::%s",
                                  cpu_direction == Direction::to_gpu ? "Receiver" : "Sender");
        const size_t size = report->message_size;
        if (std::is_array_v<T> ? size % sizeof(Element) != 0 : size != sizeof(Element))
            return detail::refuse(Status::invalid_argument,
                                  "the channel's messages have %zu bytes, but the type has %zu%s", size,
                                  sizeof(Element), std::is_array_v<T> ? " an element" : "");
        end.message_size_ = size;
        return end;
    }

    /** Reports its geometry. */
    Result<ChannelReport> info() const {
        return detail::fetch_report<umsh_channel_report>(umsh_channel_info, get())
            .transform(detail::channel_report);
    }

    /** The elements in each message: 1, unless @p T is an array. */
    size_t length() const noexcept { return message_size() / sizeof(Element); }

    /** Ends the stream. What was sent can still be received: umsh_channel_close(). */
    Result<> close() const { return Result<>(umsh_channel_close(get())); }

protected:
    /** The bytes in each message. */
    size_t message_size() const noexcept { return std::is_array_v<T> ? message_size_ : sizeof(Element); }

    /** Borrows the next slot, for a @p Loan to own. */
    template <typename Loan>
    Result<Loan> lend(Timeout timeout) const {
        static_assert(alignof(Element) <= UMSH_LINE, "umsh: a slot is aligned to 128 bytes at most");
        void *slot = nullptr;
        if (Result<> lent = detail::waited(umsh_borrow(get(), timeout.nanoseconds(), &slot)); !lent)
            return std::move(lent).error();
        return Loan(get(), slot, message_size());
    }

private:
    static_assert(std::is_trivially_copyable_v<Element>,
                  "umsh: a channel's messages must be trivially copyable");
    static_assert(std::extent_v<T> == 0, "umsh: for messages of a fixed length, use std::array");

    static End own(Handle *handle, size_t size) noexcept {
        End end;
        static_cast<Control &>(end) = Control(handle);
        end.message_size_ = size;
        return end;
    }

    static Result<End> create_sized(const Context &context, size_t size, const ChannelOptions &options) {
        const umsh_channel_options c = detail::c_options(options);
        return detail::fetch<Handle *>(nullptr, umsh_channel_create, context.get(), to_c(cpu_direction), size,
                                       &c)
            .transform([size](Handle *handle) { return own(handle, size); });
    }

    size_t message_size_ = sizeof(Element);
};

/** The sending end of a channel. One that is created here sends to the GPU. */
template <typename T>
class Sender : public Channel<Sender<T>, T, Direction::to_gpu> {
public:
    /** Copies @p message in, after this thread's earlier writes. Waits while the channel is full. */
    Result<> send(MessageRef<const T> message, Timeout timeout) const {
        return detail::waited(
            umsh_send(this->get(), Message::address(message), Message::size(message), timeout.nanoseconds()));
    }

    /** Like send(), but carries only the message's own bytes. */
    Result<> send_relaxed(MessageRef<const T> message, Timeout timeout) const {
        return detail::waited(umsh_send_relaxed(this->get(), Message::address(message),
                                                Message::size(message), timeout.nanoseconds()));
    }

    /** Sends whole @p messages in order. @p sent, if not null, gets how many went, on failure too. */
    Result<> send_batch(Span<const std::remove_extent_t<T>> messages, Timeout timeout,
                        size_t *sent = nullptr) const {
        if (messages.size() % this->length() != 0) {
            if (sent != nullptr)
                *sent = 0;
            return detail::refuse(Status::invalid_argument,
                                  "%zu elements are no whole number of messages of %zu", messages.size(),
                                  this->length());
        }
        return detail::waited(umsh_send_batch(this->get(), messages.data(), this->message_size(),
                                              messages.size() / this->length(), timeout.nanoseconds(), sent));
    }

    /** Waits for an empty slot, to fill in place: umsh_borrow(). */
    Result<SendSlot<T>> borrow(Timeout timeout) const & { return this->template lend<SendSlot<T>>(timeout); }

    /** A slot of a temporary would dangle. */
    void borrow(Timeout timeout) const && = delete;

private:
    using Message = detail::Message<const T>;
};

/** The receiving end of a channel. One that is created here receives from the GPU. */
template <typename T>
class Receiver : public Channel<Receiver<T>, T, Direction::to_cpu> {
public:
    /**
     * Waits for a message. What its sender wrote before is then visible. A failure leaves @p message
     * unspecified.
     */
    Result<> receive(MessageRef<T> message, Timeout timeout) const {
        return detail::waited(umsh_receive(this->get(), Message::address(message), Message::size(message),
                                           timeout.nanoseconds()));
    }

    /** Like receive(), but carries only the message's own bytes. */
    Result<> receive_relaxed(MessageRef<T> message, Timeout timeout) const {
        return detail::waited(umsh_receive_relaxed(this->get(), Message::address(message),
                                                   Message::size(message), timeout.nanoseconds()));
    }

    /** Waits for a message and returns it. The other form spares a large message a copy. */
    template <typename U = T, typename = std::enable_if_t<!std::is_array_v<U>>>
    Result<U> receive(Timeout timeout) const {
        U message;
        if (Result<> received = receive(message, timeout); !received)
            return std::move(received).error();
        return message;
    }

    /** Waits for one message, then takes as many as are there and fit in @p messages. Gives their number. */
    Result<size_t> receive_batch(Span<std::remove_extent_t<T>> messages, Timeout timeout) const {
        size_t count = 0;
        if (Result<> received = detail::waited(
                umsh_receive_batch(this->get(), messages.data(), this->message_size(),
                                   messages.size() / this->length(), timeout.nanoseconds(), &count));
            !received)
            return std::move(received).error();
        return count;
    }

    /** Waits for a message, to read in place: umsh_borrow(). */
    Result<ReceiveSlot<T>> borrow(Timeout timeout) const & {
        return this->template lend<ReceiveSlot<T>>(timeout);
    }

    /** A slot of a temporary would dangle. */
    void borrow(Timeout timeout) const && = delete;

private:
    using Message = detail::Message<T>;
};

} // namespace v1
} // namespace umsh

#endif
