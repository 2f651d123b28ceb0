// SPDX-License-Identifier: Apache-2.0
// Assertions on results. These tests are C++17, and are also built with exceptions off.
#pragma once

#include <array>
#include <csignal>
#include <thread>

#include <dlpack/dlpack.h>
#include <poll.h>
#include <sys/mman.h>

#include <umsh/umsh.hpp>

#include "check.h"

namespace test {

using namespace std::chrono_literals;
using namespace umsh;

constexpr auto patience = 60s;

inline const Context &device(void **state) {
    return *static_cast<const Context *>(*state);
}

inline int open_device(void **state) {
    *state = new Context(open_or_skip());
    return 0;
}

inline int close_device(void **state) {
    delete &device(state);
    return 0;
}

inline void check_failure(Status got, const char *message, Status expected, const char *words,
                          const char *file, int line) {
    if (got == expected && std::strstr(message, words) != nullptr)
        return;
    print_error("expected %s \"%s\", got %s \"%s\"\n", name_of(expected), words, name_of(got), message);
    _fail(file, line);
}

inline void check_result(const Result<> &result, Status expected, const char *words, const char *file,
                         int line) {
    check_failure(result.status(), result.error().message(), expected, words, file, line);
}

// What `body` prints before it aborts, or "" if it returns. A forked child could not use the handles.
inline std::string last_words(const std::function<void()> &body) {
    static sigjmp_buf aborted;
    const FileDescriptor kept(dup(STDERR_FILENO));
    const FileDescriptor capture(memfd_create("stderr", 0));
    dup2(capture.get(), STDERR_FILENO);
    const auto earlier = std::signal(SIGABRT, [](int) { siglongjmp(aborted, 1); });
    std::string text;
    if (sigsetjmp(aborted, 1) == 0) {
        body();
    } else {
        text.resize(static_cast<size_t>(lseek(capture.get(), 0, SEEK_END)));
        text.resize(static_cast<size_t>(pread(capture.get(), text.data(), text.size(), 0)));
    }
    std::signal(SIGABRT, earlier);
    dup2(kept.get(), STDERR_FILENO);
    return text;
}

// The text of the failure that `body` raises, which must have `status`, or "" if it raises none.
inline std::string raised(Status status, const std::function<void()> &body) {
#ifdef __cpp_exceptions
    try {
        body();
    } catch (const Exception &exception) {
        return exception.status() == status ? exception.what() : "another status";
    }
    return "";
#else
    const std::string text = last_words(body);
    return text.find(name_of(status)) != std::string::npos ? text : "";
#endif
}

} // namespace test

#define assert_succeeds(...) test::check_result((__VA_ARGS__), umsh::Status::ok, "", __FILE__, __LINE__)

// The call must fail with `status`, and have `words` in its message.
#define assert_refused(call, status, words)                                                                  \
    test::check_result((call), umsh::Status::status, (words), __FILE__, __LINE__)

// The statement must throw that failure or, with exceptions off, print it and abort.
#define assert_raises(statement, status, words)                                                              \
    test::check_failure(umsh::Status::status,                                                                \
                        test::raised(umsh::Status::status, [&] { statement; }).c_str(),                      \
                        umsh::Status::status, (words), __FILE__, __LINE__)
