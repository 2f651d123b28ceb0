// SPDX-License-Identifier: Apache-2.0
#include "error.h"

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <new>

namespace umsh {
namespace {

thread_local Message formatted_error;
thread_local const char *last_error = "";

umsh_status record(umsh_status status, const char *text) noexcept {
    std::snprintf(formatted_error.data(), formatted_error.size(), "%s", text);
    last_error = formatted_error.data();
    return status;
}

} // namespace

void fail(umsh_status status, const char *format, ...) {
    Error error;
    error.status = status;
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(error.message.data(), error.message.size(), format, arguments);
    va_end(arguments);
    throw Error(error);
}

void fail_errno(const char *format, ...) {
    Error error;
    error.system_error = errno;
    error.status = errno == ENOMEM ? UMSH_OUT_OF_MEMORY : UMSH_SYSTEM_ERROR;
    std::array<char, 512> subject{};
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(subject.data(), subject.size(), format, arguments);
    va_end(arguments);
    std::array<char, 96> cause{};
    std::snprintf(error.message.data(), error.message.size(), "%s: %s (errno %d)", subject.data(),
                  strerror_r(error.system_error, cause.data(), cause.size()), error.system_error);
    throw Error(error);
}

umsh_status set_error(umsh_status status, const char *text) noexcept {
    last_error = text;
    return status;
}

umsh_status record_current_exception() noexcept {
    try {
        throw;
    } catch (const Error &error) {
        return record(error.status, error.what());
    } catch (const std::bad_alloc &) {
        return set_error(UMSH_OUT_OF_MEMORY, "the heap is exhausted");
    } catch (const std::exception &error) {
        return record(UMSH_SYSTEM_ERROR, error.what());
    } catch (...) {
        return set_error(UMSH_SYSTEM_ERROR, "a callback threw an exception");
    }
}

} // namespace umsh

const char *umsh_error_message(void) {
    return umsh::last_error;
}

const char *umsh_status_name(umsh_status status) {
    static constexpr std::array names{
        "ok",          "invalid argument", "invalid state", "unsupported", "runtime missing",
        "no device",   "out of memory",    "timeout",       "cancelled",   "closed",
        "device lost", "peer gone",        "forked",        "bad layout",  "system error",
        "driver error"};
    static_assert(names.size() == UMSH_DRIVER_ERROR + 1);
    return status < names.size() ? names[status] : "unknown status";
}
