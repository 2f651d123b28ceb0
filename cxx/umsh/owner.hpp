// SPDX-License-Identifier: Apache-2.0
/** @file
 * What all owners of handles share, and the vendors' queues and events.
 */
#ifndef UMSH_OWNER_HPP
#define UMSH_OWNER_HPP

#include <cstddef>
#include <memory>

#include <umsh/destroy.h>
#include <umsh/result.hpp>

/** @cond */
struct CUevent_st;
struct CUstream_st;
struct _cl_command_queue;
struct _cl_event;
/** @endcond */

namespace umsh {
inline namespace v1 {

/** A `cudaStream_t`, `CUstream` or `cl_command_queue`, which stays the caller's. */
class Queue {
public:
    /** CUDA's default stream, or the context's OpenCL queue. */
    constexpr Queue(std::nullptr_t = nullptr) noexcept {}

    constexpr Queue(CUstream_st *stream) noexcept : queue_(stream) {}     ///< A CUDA stream.
    constexpr Queue(_cl_command_queue *queue) noexcept : queue_(queue) {} ///< An OpenCL queue.

    /** Either, as the C interface has it. */
    constexpr explicit Queue(umsh_queue queue) noexcept : queue_(queue) {}

    /** For the C interface. */
    constexpr umsh_queue get() const noexcept { return queue_; }

private:
    umsh_queue queue_ = nullptr;
};

/** A `cudaEvent_t`, `CUevent` or `cl_event`, which stays the caller's. */
class Event {
public:
    constexpr Event(CUevent_st *event) noexcept : event_(event) {} ///< A CUDA event.
    constexpr Event(_cl_event *event) noexcept : event_(event) {}  ///< An OpenCL event.

    /** Either, as the C interface has it. */
    constexpr explicit Event(umsh_event event) noexcept : event_(event) {}

    /** For the C interface. */
    constexpr umsh_event get() const noexcept { return event_; }

private:
    umsh_event event_;
};

/**
 * Owns a C handle, or is empty. It moves and does not copy. As with `std::unique_ptr`, a `const` owner keeps
 * its handle, but its object can still change. Calls on an empty owner fail with Status::invalid_argument.
 */
template <typename CHandle, void (*destroy)(CHandle *)>
class Owner {
public:
    /** The C interface's type. */
    using Handle = CHandle;

    /** Empty. */
    Owner() noexcept = default;

    /** Takes over @p handle. */
    explicit Owner(Handle *handle) noexcept : handle_(handle) {}

    /** Whether it has a handle. */
    explicit operator bool() const noexcept { return handle_ != nullptr; }

    /** The handle, for the C interface. It stays this owner's. */
    Handle *get() const noexcept { return handle_.get(); }

    /** Gives the handle to the caller, and becomes empty. */
    [[nodiscard]] Handle *detach() noexcept { return handle_.release(); }

    /** Releases the handle now, and becomes empty. */
    void reset() noexcept { handle_.reset(); }

private:
    struct Destroy {
        void operator()(Handle *handle) const noexcept { destroy(handle); }
    };

    std::unique_ptr<Handle, Destroy> handle_;
};

/**
 * Owns something that kernels use: a binding or a control object. No launched or queued work may still use it
 * when it is released, so wait for that work first, or call destroy_after().
 */
template <typename CHandle, void (*destroy)(CHandle *)>
class Object : public Owner<CHandle, destroy> {
public:
    using Owner<CHandle, destroy>::Owner;

    /**
     * Has it released once the work now on @p queue has finished. Does not wait. Success leaves this empty.
     */
    Result<> destroy_after(Queue queue) noexcept {
        return forget(umsh_destroy_after(this->get(), queue.get()));
    }

    /** The same, for @p event as it is recorded now. */
    Result<> destroy_after_event(Event event) noexcept {
        return forget(umsh_destroy_after_event(this->get(), event.get()));
    }

private:
    Result<> forget(umsh_status status) noexcept {
        if (status == UMSH_OK)
            static_cast<void>(this->detach());
        return Result<>(status);
    }
};

/** @cond */
namespace detail {

// Makes a C call whose last parameter receives a handle.
template <typename Owning, typename Call, typename... Arguments>
Result<Owning> create(Call call, Arguments... arguments) {
    using Handle = typename Owning::Handle;
    return fetch<Handle *>(nullptr, call, arguments...).transform([](Handle *handle) {
        return Owning(handle);
    });
}

} // namespace detail
/** @endcond */

} // namespace v1
} // namespace umsh

#endif
