// SPDX-License-Identifier: Apache-2.0
/** @file
 * Owners of the slots that a channel lends.
 */
#ifndef UMSH_SLOT_HPP
#define UMSH_SLOT_HPP

#include <memory>

#include <umsh/channel.h>
#include <umsh/result.hpp>
#include <umsh/span.hpp>

namespace umsh {
inline namespace v1 {

/** @cond */
namespace detail {

// A message is one T, or for T[] as many as the channel was created with.
template <typename T>
struct Message {
    using Reference = T &;
    static Reference at(void *slot, size_t /*size*/) noexcept { return *static_cast<T *>(slot); }
    static T *address(Reference message) noexcept { return std::addressof(message); }
    static constexpr size_t size(const T & /*message*/) noexcept { return sizeof(T); }
};

template <typename T>
struct Message<T[]> {
    using Reference = Span<T>;
    static Reference at(void *slot, size_t size) noexcept {
        return {static_cast<T *>(slot), size / sizeof(T)};
    }
    static T *address(Reference message) noexcept { return message.data(); }
    static constexpr size_t size(Reference message) noexcept { return message.size_bytes(); }
};

} // namespace detail
/** @endcond */

/** A message of type @p T where it lies: a `T &`, or for an array `E[]` a `Span<E>`. */
template <typename T>
using MessageRef = typename detail::Message<T>::Reference;

/** Owns a borrowed slot, or is empty. It moves and does not copy, and must not outlive its channel. */
template <typename T, void (*drop)(umsh_channel *, void *)>
class Slot {
public:
    /** Empty. */
    Slot() noexcept = default;

    /** Takes over a @p slot of @p size bytes from umsh_borrow(). */
    Slot(umsh_channel *channel, void *slot, size_t size) noexcept
        : slot_(slot, Lender{channel}), size_(size) {}

    /** Whether it has a slot. */
    explicit operator bool() const noexcept { return slot_ != nullptr; }

    /** The message in the slot, which must be there. */
    MessageRef<T> operator*() const &noexcept { return detail::Message<T>::at(slot_.get(), size_); }

    /** The message of a temporary would outlive its loan. */
    void operator*() const && = delete;

    /** A member of the message. */
    T *operator->() const noexcept { return std::addressof(**this); }

protected:
    /** Ends the loan with @p call. Success leaves this empty. */
    Result<> end_loan(umsh_status (*call)(umsh_channel *, void *)) noexcept {
        Result<> ended{call(slot_.get_deleter().channel, slot_.get())};
        if (ended)
            static_cast<void>(slot_.release());
        return ended;
    }

private:
    struct Lender {
        umsh_channel *channel;
        void operator()(void *slot) const noexcept { drop(channel, slot); }
    };

    std::unique_ptr<void, Lender> slot_{nullptr, Lender{nullptr}};
    size_t size_ = 0;
};

/** @cond */
namespace detail {

inline void abandon(umsh_channel *channel, void * /*slot*/) noexcept {
    umsh_channel_close(channel);
    umsh_cancel(channel);
}

inline void give_back(umsh_channel *channel, void *slot) noexcept {
    umsh_return(channel, slot);
}

} // namespace detail
/** @endcond */

/**
 * A slot to fill and publish(), from Sender::borrow().
 *
 * Its place in the stream cannot be given up, and a half-written message must not arrive. So destroying it
 * unpublished **closes and cancels the channel**: the receiver gets the messages before it and then
 * Status::cancelled, and senders get Status::closed.
 */
template <typename T>
class SendSlot : public Slot<T, detail::abandon> {
public:
    using Slot<T, detail::abandon>::Slot;

    /** Sends the message: umsh_publish(). Success leaves this empty. */
    Result<> publish() noexcept { return this->end_loan(umsh_publish); }
};

/** A slot with a message to read, from Receiver::borrow(). Destroying it gives it back to the senders. */
template <typename T>
class ReceiveSlot : public Slot<const T, detail::give_back> {
public:
    using Slot<const T, detail::give_back>::Slot;

    /** Gives the slot back now: umsh_return(). Success leaves this empty. */
    Result<> give_back() noexcept { return this->end_loan(umsh_return); }
};

} // namespace v1
} // namespace umsh

#endif
