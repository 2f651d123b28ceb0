// SPDX-License-Identifier: Apache-2.0
// Failures are thrown inside the library and become a status at its edge.
#pragma once

#include <array>
#include <exception>
#include <type_traits>

#include <umsh/core.h>

namespace umsh {

// The text is inline so that running out of memory can be reported too.
using Message = std::array<char, 640>;

struct Error : std::exception {
    umsh_status status = UMSH_OK;
    int system_error = 0; // errno, after fail_errno()
    Message message{};

    const char *what() const noexcept override { return message.data(); }
};

[[noreturn, gnu::cold, gnu::format(printf, 2, 3)]] void fail(umsh_status status, const char *format, ...);

// Appends errno's text. ENOMEM is UMSH_OUT_OF_MEMORY, anything else UMSH_SYSTEM_ERROR.
[[noreturn, gnu::cold, gnu::format(printf, 1, 2)]] void fail_errno(const char *format, ...);

// Records a failure without throwing, for outcomes that callers poll for. `text` must be a literal.
umsh_status set_error(umsh_status status, const char *text) noexcept;

[[gnu::cold]] umsh_status record_current_exception() noexcept;

// Wraps the body of every exported function. The body returns nothing, or a status.
template <typename Body>
[[gnu::always_inline]] inline umsh_status guard(Body &&body) noexcept {
    try {
        if constexpr (std::is_void_v<std::invoke_result_t<Body>>) {
            body();
            return UMSH_OK;
        } else {
            return body();
        }
    } catch (...) {
        return record_current_exception();
    }
}

} // namespace umsh
