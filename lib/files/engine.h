// SPDX-License-Identifier: Apache-2.0
// One load: cuts its ranges into chunks, chooses a method for each, and reads them on several threads.
#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include <umsh/file.h>

#include "error.h"
#include "methods.h"
#include "page_cache.h"
#include "parallel.h"

namespace umsh::files {

constexpr unsigned most_threads = 64;

// A caller's range, checked.
struct Range {
    Source source;
    Extent extent;
    size_t offset;                       // in the binding
    std::byte *to = nullptr;             // the address of that offset
    const umsh_memory *memory = nullptr; // null for pages that are not yet bound
};

class Load {
public:
    // Fails if the options are bad.
    explicit Load(const umsh_load_options *options);

    // Writes the caller's report, whatever the outcome.
    ~Load();

    // Reads the ranges, and flushes those that have a binding.
    void run(const std::vector<Range> &ranges);

private:
    void survey_all(const std::vector<Range> &ranges, std::vector<Chunk> &chunks, Progress &progress) const;
    unsigned threads_for(uint64_t bytes, size_t tasks, bool cold) const;
    bool goes_direct(const Chunk &chunk) const;
    void read(const Range &range, Chunks chunks, Progress &progress);
    bool try_direct(const Range &range, Chunks chunks);
    void read_through_cache(const Range &range, const Chunk &chunk);
    void fall_back(const Error &error, const char *instead);
    void count(uint64_t umsh_load_report::*field, uint64_t bytes);

    umsh_load_options options_;
    std::atomic<uint64_t> misjudged_{0}; // bytes that were taken for cached and were not
    std::mutex report_mutex_;
    umsh_load_report report_{sizeof report_};
};

} // namespace umsh::files
