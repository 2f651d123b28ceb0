// SPDX-License-Identifier: Apache-2.0
/** @file
 * Timeouts from `std::chrono`.
 */
#ifndef UMSH_TIMEOUT_HPP
#define UMSH_TIMEOUT_HPP

#include <chrono>
#include <cstdint>
#include <type_traits>

#include <umsh/status.h>

namespace umsh {
inline namespace v1 {

/**
 * How long a call may wait: any `std::chrono` duration or time point converts to it, and no bare number does.
 * Zero or less, and NaN, try once. Anything positive is rounded up to whole nanoseconds, and what does not
 * fit in 64 bits of them is #forever.
 */
class Timeout {
public:
    /** At most @p duration. */
    template <typename Rep, typename Period>
    constexpr Timeout(std::chrono::duration<Rep, Period> duration) noexcept
        : nanoseconds_(convert<std::ratio_divide<Period, std::nano>>(duration.count())) {}

    /** The time from now until @p deadline. Later changes to its clock are not followed. */
    template <typename Clock, typename Duration>
    Timeout(std::chrono::time_point<Clock, Duration> deadline)
        : Timeout(Wide(deadline.time_since_epoch()) - Wide(Clock::now().time_since_epoch())) {}

    /** As the C interface and kernels take it. */
    constexpr uint64_t nanoseconds() const noexcept { return nanoseconds_; }

    /** Whether both are as long. */
    friend constexpr bool operator==(Timeout a, Timeout b) noexcept {
        return a.nanoseconds_ == b.nanoseconds_;
    }

    /** Whether one is longer. */
    friend constexpr bool operator!=(Timeout a, Timeout b) noexcept { return !(a == b); }

private:
    // Holds any clock's reading exactly, and time_point::max() and min() without overflow.
    using Wide = std::chrono::duration<long double, std::nano>;
    __extension__ typedef unsigned __int128 Product;

    template <typename Tick, typename Rep>
    static constexpr uint64_t convert(Rep ticks) noexcept {
        if (!(ticks > 0))
            return 0;
        if constexpr (std::is_floating_point_v<Rep>) {
            using Real = std::common_type_t<Rep, double>;
            const Real exact =
                static_cast<Real>(ticks) * static_cast<Real>(Tick::num) / static_cast<Real>(Tick::den);
            if (exact >= static_cast<Real>(UMSH_FOREVER))
                return UMSH_FOREVER;
            const auto below = static_cast<uint64_t>(exact);
            return below == 0 || static_cast<Real>(below) < exact ? below + 1 : below;
        } else {
            static_assert(std::is_integral_v<Rep> && sizeof(Rep) <= sizeof(uint64_t),
                          "umsh: a timeout counts in floating point, or in integers of at most 64 bits");
            const Product rounded = (static_cast<Product>(ticks) * Tick::num + (Tick::den - 1)) / Tick::den;
            return rounded > UMSH_FOREVER ? UMSH_FOREVER : static_cast<uint64_t>(rounded);
        }
    }

    uint64_t nanoseconds_;
};

/** No wait: the call tries once. */
inline constexpr Timeout try_once = std::chrono::nanoseconds::zero();

/** The longest timeout. The wait still ends on cancel, close or a lost device. */
inline constexpr Timeout forever = std::chrono::hours::max();

/** @cond */
namespace detail {

constexpr Timeout timeout_of(uint64_t nanoseconds) noexcept {
    return std::chrono::duration<uint64_t, std::nano>(nanoseconds);
}

} // namespace detail
/** @endcond */

} // namespace v1
} // namespace umsh

#endif
