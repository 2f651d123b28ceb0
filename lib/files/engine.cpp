// SPDX-License-Identifier: Apache-2.0
#include "engine.h"

#include <algorithm>
#include <cstdio>
#include <fcntl.h>

#include "arguments.h"
#include "policy/maintenance.h"

namespace umsh::files {
namespace {

constexpr size_t chunks_per_survey = 16;
constexpr size_t surveys_per_thread = 4;
constexpr unsigned copying_threads = 16;

// A drive is at its fastest with long requests, and with this much asked of it at once.
constexpr size_t chunks_per_direct_read = 8;
constexpr size_t bytes_in_flight = 128 * mebibyte;
constexpr unsigned waiting_threads = 32;

// About as long to copy as a thread takes to start, and as long as a file takes to open.
constexpr size_t bytes_per_thread = mebibyte / 2;
constexpr size_t bytes_per_open = size_t{16} << 10U;

// How much the page cache may grow through wrong guesses before no more are trusted.
constexpr uint64_t most_misjudged = 32 * mebibyte;

std::vector<Chunk> cut(const std::vector<Range> &ranges) {
    std::vector<Chunk> chunks;
    for (size_t index = 0; index < ranges.size(); ++index) {
        const Extent all = ranges[index].extent;
        for (uint64_t begin = all.begin; begin < all.end; begin = chunks.back().extent.end)
            chunks.push_back({index, {begin, std::min(round_up(begin + 1, chunk_size), all.end)}});
    }
    return chunks;
}

// Gathers up to `most` neighbours of one range, as far as `may_join` allows.
template <typename MayJoin>
std::vector<Chunks> gather(std::vector<Chunk> &chunks, size_t most, const MayJoin &may_join) {
    std::vector<Chunks> groups;
    for (Chunk &chunk : chunks) {
        Chunks *last = groups.empty() ? nullptr : &groups.back();
        if (last != nullptr && last->size() < most && last->back().range == chunk.range &&
            may_join(last->back()) && may_join(chunk))
            *last = {last->data(), last->size() + 1};
        else
            groups.emplace_back(&chunk, 1);
    }
    return groups;
}

Transfer transfer_of(const Range &range, const Descriptor &file, Extent extent) {
    return Transfer{range.source, file, range.extent, range.to}.part(extent.begin, extent.end);
}

bool has_cold_pages(const Chunk &chunk) {
    return !chunk.before.cold.empty();
}

} // namespace

Load::Load(const umsh_load_options *options) : options_(read_options(options)) {
    check_value(options_.method, 0, UMSH_LOAD_DIRECT, "method");
    if (options_.threads > most_threads)
        fail(UMSH_INVALID_ARGUMENT, "threads is %u; a load takes at most %u", options_.threads, most_threads);
    if (options_.report != nullptr)
        write_report(options_.report, report_);
}

Load::~Load() {
    uint64_t most = 0;
    for (const auto &[method, bytes] : {std::pair{UMSH_LOAD_BUFFERED, report_.buffered_bytes},
                                        std::pair{UMSH_LOAD_MAPPED, report_.mapped_bytes},
                                        std::pair{UMSH_LOAD_DIRECT, report_.direct_bytes}})
        if (bytes > most) {
            most = bytes;
            report_.method = method;
        }
    if (options_.report != nullptr)
        guard([&] { write_report(options_.report, report_); });
}

void Load::run(const std::vector<Range> &ranges) {
    report_ = {sizeof report_};
    uint64_t total = 0;
    for (const Range &range : ranges)
        total += range.extent.size();
    Progress progress(options_.progress, options_.progress_data, total);
    progress.advance(0);

    // All is surveyed first: a mark left in the cache by an earlier reader makes the kernel read ahead of us,
    // and those pages would pass for cached ones.
    std::vector<Chunk> chunks = cut(ranges);
    survey_all(ranges, chunks, progress);
    const bool cold = std::any_of(chunks.begin(), chunks.end(), has_cold_pages);

    const size_t longest = std::min(chunks_per_direct_read, chunks.size() / chunks_per_direct_read);
    const std::vector<Chunks> tasks = gather(chunks, longest, [&](const Chunk &chunk) {
        const Range &range = ranges[chunk.range];
        return goes_direct(chunk) && in_step(range.to, range.extent);
    });
    report_.threads = threads_for(total, tasks.size(), cold);

    parallel_for(tasks.size(), report_.threads,
                 [&](size_t index) { read(ranges[tasks[index].front().range], tasks[index], progress); });

    // Such reading ahead may have reached a chunk after its turn.
    for (const Chunk &chunk : chunks)
        if (report_.buffered_bytes != 0 && has_cold_pages(chunk) && !chunk.before.sampled)
            guard([&] { drop_new_pages(ranges[chunk.range].source.open(), chunk); });
}

void Load::survey_all(const std::vector<Range> &ranges, std::vector<Chunk> &chunks,
                      Progress &progress) const {
    const std::vector<Chunks> groups = gather(chunks, chunks_per_survey, [](const Chunk &) { return true; });
    const size_t threads = std::min<size_t>(options_.threads != 0 ? options_.threads : copying_threads,
                                            groups.size() / surveys_per_thread);
    // A file that cannot be opened as asked is refused here, before anything is written.
    const int flags = options_.method == UMSH_LOAD_DIRECT ? O_DIRECT : 0;
    parallel_for(groups.size(), static_cast<unsigned>(threads), [&](size_t index) {
        const Source &source = ranges[groups[index].front().range].source;
        survey(source, source.open(flags), groups[index]);
        if (groups[index].back().before.sampled) // it may have waited for the drive
            progress.advance(0);
    });
}

unsigned Load::threads_for(uint64_t bytes, size_t tasks, bool cold) const {
    if (tasks <= 1)
        return static_cast<unsigned>(tasks);
    // Threads that wait for the drive need no CPU of their own.
    const bool waiting = cold || options_.method == UMSH_LOAD_DIRECT;
    const uint64_t useful =
        waiting ? bytes_in_flight / (bytes / tasks) : 1 + (bytes + tasks * bytes_per_open) / bytes_per_thread;
    unsigned allowed = options_.threads;
    if (allowed == 0)
        allowed = waiting ? waiting_threads : std::min(copying_threads, usable_cpus());
    return static_cast<unsigned>(std::min<uint64_t>({useful, allowed, tasks}));
}

bool Load::goes_direct(const Chunk &chunk) const {
    // Fetching a few pages costs less than fetching all of them again.
    const bool mostly_cached = chunk.before.cold_bytes() <= chunk.extent.size() / 4;
    return options_.method == UMSH_LOAD_DIRECT || (options_.method == UMSH_LOAD_DEFAULT && !mostly_cached);
}

void Load::read(const Range &range, Chunks chunks, Progress &progress) {
    if (!goes_direct(chunks.front()) || !try_direct(range, chunks))
        for (const Chunk &chunk : chunks)
            read_through_cache(range, chunk);
    const Extent extent = extent_of(chunks);
    // On the thread that wrote them, since a barrier drains only its own stores.
    if (range.memory != nullptr)
        flush(*range.memory, range.offset + (extent.begin - range.extent.begin), extent.size());
    progress.advance(extent.size());
}

bool Load::try_direct(const Range &range, Chunks chunks) {
    try {
        const Descriptor file = range.source.open(O_DIRECT);
        const Transfer transfer = transfer_of(range, file, extent_of(chunks));
        size_t staged = transfer.extent.size();
        try {
            staged = read_direct(transfer);
        } catch (const Error &error) {
            // It may be the binding that is refused, and a staged read still spares the cache.
            if (error.status != UMSH_UNSUPPORTED || options_.method != UMSH_LOAD_DEFAULT)
                throw;
            read_staged(transfer);
            fall_back(error, "staged");
        }
        // Some file systems take O_DIRECT and cache all the same.
        for (const Chunk &chunk : chunks)
            drop_new_pages(file, chunk);
        count(&umsh_load_report::direct_bytes, transfer.extent.size());
        count(&umsh_load_report::staged_bytes, staged);
        return true;
    } catch (const Error &error) {
        if (error.status != UMSH_UNSUPPORTED || options_.method != UMSH_LOAD_DEFAULT)
            throw;
        fall_back(error, "buffered");
        return false;
    }
}

void Load::read_through_cache(const Range &range, const Chunk &chunk) {
    const Descriptor file = range.source.open();
    // Holes fill the cache without a fetch, so a wrong guess about them would go unnoticed.
    const bool trust_samples = misjudged_ < most_misjudged && !range.source.sparse();
    std::optional<CacheKeeper> keeper;
    if (chunk.before.sampled && (has_cold_pages(chunk) || !trust_samples))
        keeper.emplace(range.source, file, chunk);
    const bool guessing = chunk.before.sampled && !keeper;
    const uint64_t fetched = guessing ? bytes_fetched() : 0;

    const bool mapped = options_.method == UMSH_LOAD_MAPPED;
    if (mapped)
        read_mapped(transfer_of(range, file, chunk.extent), has_cold_pages(chunk));
    else
        read_buffered(transfer_of(range, file, chunk.extent));

    if (guessing)
        misjudged_ += bytes_fetched() - fetched;
    drop_new_pages(file, chunk);
    count(mapped ? &umsh_load_report::mapped_bytes : &umsh_load_report::buffered_bytes, chunk.extent.size());
}

void Load::fall_back(const Error &error, const char *instead) {
    const std::lock_guard lock(report_mutex_);
    if (report_.fallback[0] == '\0')
        std::snprintf(report_.fallback, sizeof report_.fallback, "%s reads, since %.220s", instead,
                      error.what());
}

void Load::count(uint64_t umsh_load_report::*field, uint64_t bytes) {
    std::atomic_ref(report_.*field).fetch_add(bytes, std::memory_order_relaxed);
}

} // namespace umsh::files
