// SPDX-License-Identifier: Apache-2.0
// cmocka, with assertions on statuses and a fixture that opens the device under test.
#pragma once

// cmocka needs these first, and its macros would break standard headers included after it.
#include <csetjmp>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <umsh/umsh.h>

#include "observe.h"

extern "C" {
#include <cmocka.h>
}
#undef fail // iostreams have a member of this name

namespace test {

// Meson's exit status for a skipped test.
constexpr int skipped = 77;

inline void check_status(umsh_status got, umsh_status expected, const char *words, const char *file,
                         int line) {
    if (got == expected && (got == UMSH_OK || std::strstr(umsh_error_message(), words) != nullptr))
        return;
    print_error("expected %s \"%s\", got %s \"%s\"\n", umsh_status_name(expected), words,
                umsh_status_name(got), got == UMSH_OK ? "" : umsh_error_message());
    _fail(file, line);
}

// Opens the device that UMSH_DEVICE names, and ends the program as skipped if there is none.
inline umsh_context *open_or_skip(const umsh_open_options *options = nullptr) {
    umsh_context *context = nullptr;
    const umsh_status status = umsh_open(options, &context);
    if (status == UMSH_OK)
        return context;
    std::fprintf(stderr, "%s: %s\n", umsh_status_name(status), umsh_error_message());
    std::_Exit(status == UMSH_NO_DEVICE || status == UMSH_RUNTIME_MISSING ? skipped : EXIT_FAILURE);
}

// A group's set-up and tear-down: each test's state is then the context.
inline int open_context(void **state) {
    *state = open_or_skip();
    return 0;
}

inline umsh_context *context_of(void **state) {
    return static_cast<umsh_context *>(*state);
}

inline int close_context(void **state) {
    umsh_close(context_of(state));
    return 0;
}

} // namespace test

#define assert_ok(call) test::check_status((call), UMSH_OK, "", __FILE__, __LINE__)

// The call must give `status`, with `words` in its message.
#define assert_fails(call, status, words) test::check_status((call), (status), (words), __FILE__, __LINE__)
