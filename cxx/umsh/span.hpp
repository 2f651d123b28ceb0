// SPDX-License-Identifier: Apache-2.0
/** @file
 * Typed views of contiguous memory, since C++17 has no `std::span`.
 */
#ifndef UMSH_SPAN_HPP
#define UMSH_SPAN_HPP

#include <cstddef>
#include <iterator>
#include <type_traits>
#include <utility>
#if __cplusplus >= 202002L
#include <span>
#endif

namespace umsh {
inline namespace v1 {

/** @cond */
namespace detail {

// The `const` binds to a temporary alone, and a view's elements do not inherit it.
template <typename Container>
using ElementOf = std::remove_pointer_t<decltype(std::data(std::declval<const Container &>()))>;

} // namespace detail
/** @endcond */

/** Contiguous elements that something else owns. In C++20 it converts to and from `std::span`. */
template <typename T>
class Span {
public:
    /** No elements. */
    constexpr Span() noexcept = default;

    /** The @p size elements at @p data. */
    constexpr Span(T *data, size_t size) noexcept : data_(data), size_(size) {}

    /** The elements of an array, a vector, another span or their like. A temporary's own are read-only. */
    template <typename Container,
              typename = std::enable_if_t<std::is_convertible_v<detail::ElementOf<Container> (*)[], T (*)[]>>>
    constexpr Span(Container &&container) : Span(std::data(container), std::size(container)) {}

    constexpr T *data() const noexcept { return data_; }                       ///< The first element.
    constexpr size_t size() const noexcept { return size_; }                   ///< The number of elements.
    constexpr size_t size_bytes() const noexcept { return size_ * sizeof(T); } ///< Their bytes.
    constexpr bool empty() const noexcept { return size_ == 0; }               ///< Whether there are none.
    constexpr T *begin() const noexcept { return data_; }                      ///< The first element.
    constexpr T *end() const noexcept { return data_ + size_; }                ///< Past the last.

    /** The element at @p index, which must be below size(). */
    constexpr T &operator[](size_t index) const noexcept { return data_[index]; }

private:
    T *data_ = nullptr;
    size_t size_ = 0;
};

/** @cond */
template <typename Container>
Span(Container &&) -> Span<detail::ElementOf<Container>>;
/** @endcond */

} // namespace v1
} // namespace umsh

#if __cplusplus >= 202002L
/** @cond */
template <typename T>
inline constexpr bool std::ranges::enable_borrowed_range<umsh::Span<T>> = true;
/** @endcond */
#endif

#endif
