// SPDX-License-Identifier: Apache-2.0
// Short, complete uses of the library which between them make every call that can fail.
#pragma once

#include <atomic>
#include <span>

#include "stand_in/fixture.h"

namespace faults {

// An operation throws the first of these that it meets, and releases what it has made.
struct Failed {
    umsh_status status;
};
struct Wrong {
    const char *what;
};

// What the operations work with. None of it is theirs to release.
struct Stage {
    umsh_context *context = nullptr;
    umsh_queue queue = nullptr;
    void *event = nullptr;
    const char *path = nullptr; // of a ScratchFile with `file_size` bytes
    std::byte *pages = nullptr; // `file_size` bytes, aligned to a page
    int dma_buf = -1;
};

constexpr size_t file_size = 65536;

// Set when the library cannot learn whether its self-test kernel has ended, and so must leave that its page.
inline std::atomic<bool> page_abandoned;

inline void watch_log(void * /*data*/, umsh_log_level /*level*/, const char *message) {
    if (std::strstr(message, "leaving its page mapped") != nullptr)
        page_abandoned = true;
}

constexpr umsh_open_options open_options{
    .struct_size = sizeof open_options, .log = watch_log, .spin_ns = UMSH_NO_SPIN, .allow_observed = 1};

struct Operation {
    const char *name;
    // Returns a digest of what the library chose, which a passing fault must not change for later calls.
    unsigned (*run)(const Stage &stage);
    bool needs_context = true;
};

std::span<const Operation> operations();

} // namespace faults
