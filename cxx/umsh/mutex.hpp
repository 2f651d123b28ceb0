// SPDX-License-Identifier: Apache-2.0
/** @file
 * Mutexes: umsh/mutex.h in C++.
 */
#ifndef UMSH_MUTEX_HPP
#define UMSH_MUTEX_HPP

#include <mutex>

#include <umsh/control.hpp>
#include <umsh/mutex.h>

namespace umsh {
inline namespace v1 {

/**
 * A lock for any threads of both sides, for `std::scoped_lock`, `std::unique_lock` and their like. It is not
 * recursive, and must not be moved while a guard refers to it.
 *
 * The standard's calls have no way to report a cancelled mutex or a lost device, so they raise those: see
 * Exception. Code that must survive them without exceptions uses lock_within().
 */
class Mutex : public Control<umsh_mutex, umsh_mutex_destroy> {
public:
    using Control::Control;

    /** Creates a free one: umsh_mutex_create(). */
    static Result<Mutex> create(const Context &context, const GuardOptions &options = {}) {
        const umsh_guard_options c = detail::c_options(options);
        return detail::create<Mutex>(umsh_mutex_create, context.get(), &c);
    }

    /** Waits for the mutex, and gives a guard that holds it. Raises nothing. */
    Result<std::unique_lock<Mutex>> lock_within(Timeout timeout) & {
        if (Result<> taken = detail::waited(umsh_lock(get(), timeout.nanoseconds())); !taken)
            return std::move(taken).error();
        return std::unique_lock<Mutex>(*this, std::adopt_lock);
    }

    /** Waits for the mutex. It returns only with the lock, and raises any failure. */
    void lock() { detail::check("umsh::Mutex::lock()", umsh_lock(get(), UMSH_FOREVER)); }

    /** Takes the mutex unless another thread holds it or is taking it. Raises any other failure. */
    [[nodiscard]] bool try_lock() { return taken_in_time(umsh_try_lock(get())); }

    /** Waits for the mutex. False means that @p timeout has passed; any other failure is raised. */
    [[nodiscard]] bool try_lock_for(Timeout timeout) {
        return taken_in_time(umsh_lock(get(), timeout.nanoseconds()));
    }

    /** Like try_lock_for(), up to @p deadline. */
    template <typename Clock, typename Duration>
    [[nodiscard]] bool try_lock_until(std::chrono::time_point<Clock, Duration> deadline) {
        return try_lock_for(deadline);
    }

    /**
     * Frees the mutex, also after a cancel or with the device lost. If no CPU thread holds it, the program
     * aborts with a message. In a forked child it does nothing, since the lock is the parent's.
     */
    void unlock() noexcept {
        if (const umsh_status status = umsh_unlock(get()); status != UMSH_OK && status != UMSH_FORKED)
            detail::die("umsh::Mutex::unlock()", from_c(status), umsh_error_message());
    }

private:
    static bool taken_in_time(umsh_status status) {
        if (status == UMSH_TIMEOUT)
            return false;
        detail::check("umsh::Mutex::try_lock()", status);
        return true;
    }
};

} // namespace v1
} // namespace umsh

#endif
