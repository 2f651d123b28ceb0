// SPDX-License-Identifier: Apache-2.0
/** @file
 * Failures as values, and UMSH_CHECK() for those that should end the job.
 */
#ifndef UMSH_RESULT_HPP
#define UMSH_RESULT_HPP

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include <umsh/enums.hpp>

namespace umsh {
inline namespace v1 {

/** Why a call failed. It owns its message, so it can be kept, or passed to another thread. */
class Error {
public:
    /** Copies @p message, if there is one. */
    explicit Error(Status status, const char *message = nullptr) noexcept
        : status_(status), message_(message != nullptr ? strdup(message) : nullptr) {}

    /** Copies the status and the message. */
    Error(const Error &other) noexcept : Error(other.status_, other.message_.get()) {}

    /** Takes the status and the message. */
    Error(Error &&other) noexcept = default;

    /** Copies or takes the status and the message. */
    Error &operator=(Error other) noexcept {
        status_ = other.status_;
        message_ = std::move(other.message_);
        return *this;
    }

    /** The kind of failure. */
    Status status() const noexcept { return status_; }

    /** The cause, the figures and the vendor's code; failing those, the status's name. Never null. */
    const char *message() const noexcept { return message_ ? message_.get() : name_of(status_); }

private:
    struct Free {
        void operator()(char *text) const noexcept { std::free(text); }
    };

    Status status_;
    std::unique_ptr<char, Free> message_;
};

/**
 * What is thrown when a failure is *raised*: by UMSH_CHECK(), Result::value() and Mutex::lock(). With
 * exceptions off, raising prints the same text to standard error and aborts. Build all of a program's files
 * the same way.
 */
class Exception : public std::runtime_error {
public:
    /** @p text is for `what()`. */
    Exception(Status status, const std::string &text) : std::runtime_error(text), status_(status) {}

    /** The kind of failure. */
    Status status() const noexcept { return status_; }

private:
    Status status_;
};

/** @cond */
namespace detail {

inline std::string explain(const char *where, Status status, const char *message) {
    const std::string text = std::string(where) + ": " + name_of(status);
    return std::strcmp(message, name_of(status)) == 0 ? text : text + ": " + message;
}

[[noreturn, gnu::cold]] inline void die(const char *where, Status status, const char *message) noexcept {
    std::fprintf(stderr, "%s\n", explain(where, status, message).c_str());
    std::abort();
}

// It takes an Error in parts, so that the callers' results can stay in registers.
[[noreturn, gnu::cold]] inline void raise(const char *where, Status status, const char *message) {
#ifdef __cpp_exceptions
    throw Exception(status, explain(where, status, message));
#else
    die(where, status, message);
#endif
}

} // namespace detail
/** @endcond */

template <typename T = void>
class Result;

/** Success, or an Error. */
template <>
class [[nodiscard]] Result<void> {
public:
    /** Success. */
    Result() noexcept : error_(Status::ok) {}

    /** A failure. */
    Result(Error error) noexcept : error_(std::move(error)) {}

    /** The outcome of a C call that this thread has just made. */
    explicit Result(umsh_status status) noexcept
        : error_(from_c(status), status == UMSH_OK ? nullptr : umsh_error_message()) {}

    /** Whether the call succeeded. */
    explicit operator bool() const noexcept { return status() == Status::ok; }

    /** Status::ok, or the kind of failure. */
    Status status() const noexcept { return error_.status(); }

    /** The failure. After a success its status is Status::ok. */
    const Error &error() const &noexcept { return error_; }

    /** Takes the failure. */
    Error error() &&noexcept { return std::move(error_); }

    /** Raises a failure: see Exception. */
    void value() const {
        if (!*this)
            detail::raise("umsh::Result::value()", status(), error_.message());
    }

private:
    Error error_;
};

/**
 * A @p T, or an Error. It derives from `Result<void>`, which says whether and why it failed. Every way to the
 * value checks that it is there, and raises the failure if not.
 */
template <typename T>
class [[nodiscard]] Result /** @cond */ : public Result<void> /** @endcond */ {
public:
    /** Success, with a copy of @p value. */
    Result(const T &value) : value_(value) {}

    /** Success. */
    Result(T &&value) : value_(std::move(value)) {}

    /** A failure. The status of @p error must not be Status::ok. */
    Result(Error error) noexcept : Result<void>(std::move(error)) {}

    /** The value. Raises a failure: see Exception. */
    T &value() & { return value_of(*this); }

    /** The value. Raises a failure. */
    const T &value() const & { return value_of(*this); }

    /** Takes the value. Raises a failure. */
    T value() && { return std::move(value_of(*this)); }

    T &operator*() & { return value(); }                            ///< value().
    const T &operator*() const & { return value(); }                ///< value().
    T operator*() && { return std::move(value()); }                 ///< value().
    T *operator->() { return std::addressof(value()); }             ///< A member of value().
    const T *operator->() const { return std::addressof(value()); } ///< A member of value().

    /** What @p function makes of the value, or else this failure. */
    template <typename Function>
    Result<std::invoke_result_t<Function, T>> transform(Function &&function) && {
        if (!value_)
            return std::move(*this).error();
        return std::forward<Function>(function)(std::move(*value_));
    }

private:
    template <typename Self>
    static auto &value_of(Self &self) {
        if (!self.value_)
            detail::raise("umsh::Result::value()", self.status(), self.error().message());
        return *self.value_;
    }

    std::optional<T> value_;
};

/** @cond */
namespace detail {

template <typename Outcome>
decltype(auto) check(const char *where, Outcome &&outcome) {
    if constexpr (std::is_same_v<std::decay_t<Outcome>, umsh_status>) {
        if (outcome != UMSH_OK)
            raise(where, from_c(outcome), umsh_error_message());
    } else {
        if (!outcome)
            raise(where, outcome.status(), outcome.error().message());
        return std::forward<Outcome>(outcome).value();
    }
}

// The outcome of a wait. Pollers meet timeouts all the time, so their message is not copied.
inline Result<> waited(umsh_status status) noexcept {
    return status == UMSH_TIMEOUT ? Error(Status::timeout) : Result<>(status);
}

// A refusal of what only the types can tell.
[[gnu::cold, gnu::format(printf, 2, 3)]] inline Error refuse(Status status, const char *format,
                                                             ...) noexcept {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return Error(status, text);
}

// C options or a C report, with every field at its default.
template <typename Struct>
constexpr Struct sized() noexcept {
    Struct fields{};
    fields.struct_size = sizeof fields;
    return fields;
}

// Makes a C call whose last parameter receives its result.
template <typename Output, typename Call, typename... Arguments>
Result<Output> fetch(Output output, Call call, Arguments... arguments) {
    if (Result<> result{call(arguments..., &output)}; !result)
        return std::move(result).error();
    return output;
}

template <typename Report, typename Call, typename... Arguments>
Result<Report> fetch_report(Call call, Arguments... arguments) {
    return fetch(sized<Report>(), call, arguments...);
}

} // namespace detail
/** @endcond */

} // namespace v1
} // namespace umsh

/** @cond */
#define UMSH_DETAIL_QUOTE(text) #text
#define UMSH_DETAIL_PLACE(line) __FILE__ ":" UMSH_DETAIL_QUOTE(line) ": "
/** @endcond */

/**
 * Evaluates a `umsh::Result`, or a C call, once and gives its value, if it has one. A failure is raised with
 * the file, the line and the expression: thrown as a `umsh::Exception` or, with exceptions off, printed
 * before an abort.
 */
#define UMSH_CHECK(...) ::umsh::v1::detail::check(UMSH_DETAIL_PLACE(__LINE__) #__VA_ARGS__, (__VA_ARGS__))

#endif
