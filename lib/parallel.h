// SPDX-License-Identifier: Apache-2.0
// Spreading a long job over threads, and telling the caller how far it is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>

#include <umsh/memory.h>

namespace umsh {

// The CPUs that this thread may run on.
unsigned usable_cpus();

// Begins one of the library's threads: names it, and leaves the application's signals to its own threads.
void begin_thread(const char *name);

// Calls body(index) for each index below `count`, in rising order of start, on up to `threads` threads, of
// which the caller is one. The first failure stops further calls, and is rethrown once all have returned.
void parallel_for(size_t count, unsigned threads, const std::function<void(size_t)> &body);

// A caller's progress callback, which may be null.
class Progress {
public:
    Progress(umsh_progress_callback callback, void *data, uint64_t total)
        : callback_(callback), data_(data), total_(total) {}

    // Thread-safe. Fails with UMSH_CANCELLED from the moment that the callback has asked for it.
    void advance(uint64_t bytes);

private:
    umsh_progress_callback callback_;
    void *data_;
    uint64_t total_;
    std::mutex mutex_;
    uint64_t done_ = 0;
    bool cancelled_ = false;
};

} // namespace umsh
