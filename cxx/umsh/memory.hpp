// SPDX-License-Identifier: Apache-2.0
/** @file
 * Bindings, their typed views and the data plane: umsh/memory.h and umsh/policy.h in C++.
 */
#ifndef UMSH_MEMORY_HPP
#define UMSH_MEMORY_HPP

#include <cstddef>
#include <cstdint>

#include <umsh/binding.hpp>
#include <umsh/context.hpp>
#include <umsh/span.hpp>

namespace umsh {
inline namespace v1 {

/** @cond */
namespace detail {

template <typename T>
constexpr void require_shareable() noexcept {
    static_assert(std::is_trivially_copyable_v<T>,
                  "umsh: only a trivially copyable type can be shared as bytes");
}

} // namespace detail
/** @endcond */

/** One binding: a contiguous range for the CPU and for the device. */
class Memory : public Object<umsh_memory, umsh_unbind> {
public:
    using Object::Object;

    /** Binds @p size bytes: umsh_bind(). */
    static Result<Memory> bind(const Context &context, size_t size, const BindOptions &options = {}) {
        const umsh_bind_options c = detail::c_options(options);
        return detail::create<Memory>(umsh_bind, context.get(), size, &c);
    }

    /** Fills the pool for @p count such bindings: umsh_reserve(). */
    static Result<> reserve(const Context &context, size_t size, size_t count,
                            const BindOptions &options = {}) {
        const umsh_bind_options c = detail::c_options(options);
        return Result<>(umsh_reserve(context.get(), size, count, &c));
    }

    /** Reports what it really is: umsh_binding_info(). */
    Result<BindingReport> info() const { return detail::binding_info(get()); }

    /** The CPU's address. Null if this is empty. */
    std::byte *data() const noexcept { return static_cast<std::byte *>(umsh_host_pointer(get())); }

    /** Its bytes. 0 if this is empty. */
    size_t size() const noexcept { return umsh_binding_size(get()); }

    /**
     * The CPU's view of @p count elements that begin @p offset bytes in; by default, of as many as fit. It is
     * valid as long as the binding, and its accesses are ordinary ones, with no cache maintenance.
     * Fails with Status::invalid_argument if they lie outside the binding or are misaligned, and with
     * Status::invalid_state if the binding is read-only and @p T is not `const`.
     */
    template <typename T>
    Result<Span<T>> view(size_t offset = 0, size_t count = whole) const & {
        detail::require_shareable<T>();
        // Copying nothing gets the library's verdict on the handle, the offset and the right to write.
        std::byte nothing{};
        if (Result<> allowed{std::is_const_v<T> ? umsh_read(get(), offset, &nothing, 0, nullptr)
                                                : umsh_write(get(), offset, &nothing, 0, nullptr)};
            !allowed)
            return std::move(allowed).error();
        const size_t fitting = (size() - offset) / sizeof(T);
        if (count != whole && count > fitting)
            return detail::refuse(Status::invalid_argument,
                                  "%zu elements of %zu bytes at offset %zu lie outside the binding's %zu",
                                  count, sizeof(T), offset, size());
        void *first = data() + offset;
        if (reinterpret_cast<uintptr_t>(first) % alignof(T) != 0)
            return detail::refuse(Status::invalid_argument,
                                  "the address at offset %zu is not aligned to %zu bytes", offset,
                                  alignof(T));
        return Span<T>(static_cast<T *>(first), count == whole ? fitting : count);
    }

    /** A view of a temporary would dangle. */
    template <typename T>
    void view(size_t offset = 0, size_t count = whole) const && = delete;

    /** The address for kernels: umsh_device_pointer(). */
    template <typename T = void>
    Result<T *> device_pointer() const {
        return detail::fetch<void *>(nullptr, umsh_device_pointer, get()).transform([](void *pointer) {
            return static_cast<T *>(pointer);
        });
    }

    /** Gives @p range to the work that is put on @p queue next: umsh_hand_to_gpu(). */
    Result<> hand_to_gpu(Queue queue, Range range = {}) const {
        return Result<>(umsh_hand_to_gpu(get(), range.offset, range.length, queue.get()));
    }

    /** Waits for the work now on @p queue, then gives @p range to the CPU: umsh_hand_to_cpu(). */
    Result<> hand_to_cpu(Queue queue, Timeout timeout, Range range = {}) const {
        return Result<>(
            umsh_hand_to_cpu(get(), range.offset, range.length, queue.get(), timeout.nanoseconds()));
    }

    /** Like hand_to_cpu(), for a range whose contents are dead: umsh_discard(). */
    Result<> discard(Queue queue, Timeout timeout, Range range = {}) const {
        return Result<>(umsh_discard(get(), range.offset, range.length, queue.get(), timeout.nanoseconds()));
    }

    /** Fills @p buffer, which is anything that a Span can view, from @p offset bytes in: umsh_read(). */
    template <typename Buffer>
    Result<> read(size_t offset, Buffer &&buffer, const ReadOptions &options = {}) const {
        const Span elements(buffer);
        detail::require_shareable<std::remove_pointer_t<decltype(elements.data())>>();
        const umsh_read_options c = detail::c_options(options);
        return Result<>(umsh_read(get(), offset, elements.data(), elements.size_bytes(), &c));
    }

    /** Copies @p buffer, which is anything that a Span can view, to @p offset bytes in: umsh_write(). */
    template <typename Buffer>
    Result<> write(size_t offset, const Buffer &buffer, const WriteOptions &options = {}) const {
        const Span elements(buffer);
        detail::require_shareable<std::remove_pointer_t<decltype(elements.data())>>();
        const umsh_write_options c = detail::c_options(options);
        return Result<>(umsh_write(get(), offset, elements.data(), elements.size_bytes(), &c));
    }

    /** Sends what the CPU wrote in @p range to memory: umsh_flush(). */
    Result<> flush(Range range = {}) const { return Result<>(umsh_flush(get(), range.offset, range.length)); }

    /** Drops the CPU's copies of @p range, after writing back any that it changed: umsh_invalidate(). */
    Result<> invalidate(Range range = {}) const {
        return Result<>(umsh_invalidate(get(), range.offset, range.length));
    }

    /** Reports what implements reads in @p mode by @p side, and how surely. */
    Result<PolicyReport> read_policy(Side side, ReadMode mode = {}) const {
        return detail::fetch_report<umsh_policy_report>(umsh_read_policy, get(), to_c(side), to_c(mode))
            .transform(detail::policy_report);
    }

    /** Reports what implements writes in @p mode by @p side, and how surely. */
    Result<PolicyReport> write_policy(Side side, WriteMode mode = {}) const {
        return detail::fetch_report<umsh_policy_report>(umsh_write_policy, get(), to_c(side), to_c(mode))
            .transform(detail::policy_report);
    }
};

} // namespace v1
} // namespace umsh

#endif
