// SPDX-License-Identifier: Apache-2.0
#include "page_cache.h"

#include <algorithm>
#include <array>
#include <fcntl.h>
#include <random>
#include <sys/mman.h>
#include <sys/resource.h>

#include "error.h"

namespace umsh::files {
namespace {

constexpr long cachestat_call = 451; // Linux 6.5, and newer than the oldest supported headers
constexpr size_t fault_around = size_t{64} << 10U;
constexpr size_t samples_per_chunk = 4;

rusage thread_usage() {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage;
}

void drop(const Descriptor &file, Extent pages) {
    posix_fadvise(file.get(), static_cast<off_t>(pages.begin), static_cast<off_t>(pages.size()),
                  POSIX_FADV_DONTNEED);
}

void map_if_possible(std::optional<View> &view, const Source &source, const Descriptor &file, Extent extent) {
    try {
        view.emplace(source, file, extent);
    } catch (const Error &error) {
        if (error.status != UMSH_UNSUPPORTED)
            throw;
    }
}

// Settles the commonest case without a mapping. A no may be wrong: overlayfs counts nothing.
bool surely_cached(const Descriptor &file, Extent pages) {
    const std::array<uint64_t, 2> range{pages.begin, pages.size()};
    std::array<uint64_t, 5> counts{};
    return syscall(cachestat_call, file.get(), range.data(), counts.data(), 0) == 0 &&
           counts[0] == pages.size() / base_page();
}

// To those who may not write a file, mincore() calls every page cached, even one far past its end.
bool mincore_is_truthful(const Source &source, const Descriptor &file) {
    const uint64_t far = source.size() + 1024 * mebibyte;
    const View nowhere(source, file, {far, far + 1});
    unsigned char cached = 1;
    return mincore(nowhere.address, nowhere.size, &cached) == 0 && (cached & 1U) == 0;
}

std::vector<Extent> cold_runs(const View &view, Extent pages) {
    std::vector<unsigned char> cached(pages.size() / base_page());
    if (mincore(view.at(pages.begin), pages.size(), cached.data()) != 0)
        fail_errno("cannot ask which pages are cached");
    std::vector<Extent> runs;
    const auto is_cached = [](unsigned char state) { return (state & 1U) != 0; };
    const auto offset_of = [&](auto page) { return pages.begin + (page - cached.begin()) * base_page(); };
    for (auto end = cached.begin(); end != cached.end();) {
        const auto begin = std::find_if_not(end, cached.end(), is_cached);
        end = std::find_if(begin, cached.end(), is_cached);
        if (begin != end)
            runs.push_back({offset_of(begin), offset_of(end)});
    }
    return runs;
}

enum class Touch { was_cached, was_cold, failed };

// Faults a page in, and leaves it mapped only if it was cached.
Touch touch(std::byte *page) {
    const long misses = thread_usage().ru_majflt;
    if (std::byte byte{}; copy_from_view(&byte, page, 1) != 1)
        return Touch::failed;
    if (thread_usage().ru_majflt == misses)
        return Touch::was_cached;
    madvise(page, base_page(), MADV_DONTNEED);
    return Touch::was_cold;
}

// Takes a page at random from each part, so that no pattern of cached pages misleads it throughout a file.
bool samples_are_cached(const Descriptor &file, const View &view, Extent pages, std::minstd_rand &random) {
    const size_t part = round_up(pages.size() / samples_per_chunk, base_page());
    for (uint64_t begin = pages.begin; begin < pages.end; begin += part) {
        const uint64_t page =
            begin + random() % (std::min(part, pages.end - begin) / base_page()) * base_page();
        const Touch found = touch(view.at(page));
        if (found == Touch::was_cold)
            drop(file, {page, page + base_page()});
        if (found != Touch::was_cached)
            return false;
    }
    return true;
}

} // namespace

size_t Residency::cold_bytes() const {
    size_t bytes = 0;
    for (const Extent &run : cold)
        bytes += run.size();
    return bytes;
}

void survey(const Source &source, const Descriptor &file, Chunks chunks) {
    const Extent all = extent_of(chunks).in_whole_pages();
    if (surely_cached(file, all) || lives_in_memory(file))
        return;
    std::optional<View> view;
    map_if_possible(view, source, file, all);
    if (view && mincore_is_truthful(source, file)) {
        for (Chunk &chunk : chunks)
            chunk.before.cold = cold_runs(*view, chunk.extent.in_whole_pages());
        return;
    }
    if (view)
        view->forbid_readahead();
    std::minstd_rand random(all.begin / base_page() + 1);
    for (Chunk &chunk : chunks) {
        const Extent pages = chunk.extent.in_whole_pages();
        chunk.before.sampled = true;
        if (!view || !samples_are_cached(file, *view, pages, random))
            chunk.before.cold = {pages};
    }
}

void drop_new_pages(const Descriptor &file, const Chunk &chunk) {
    if (!chunk.before.sampled)
        for (const Extent &run : chunk.before.cold)
            drop(file, run);
}

CacheKeeper::CacheKeeper(const Source &source, const Descriptor &file, const Chunk &chunk)
    : file_(file), pages_(chunk.extent.in_whole_pages()) {
    map_if_possible(view_, source, file, pages_);
    if (!view_)
        return;
    view_->forbid_readahead();
    // A page's neighbours are those in its aligned block of addresses, but a mapping's first block runs on
    // into the second. So each block's last page is touched: a page that is mapped already would not fault.
    const auto begin = reinterpret_cast<uintptr_t>(view_->address);
    const size_t block = std::max(fault_around, base_page());
    bool all_cached = true;
    for (size_t done = 0; done < pages_.size();) {
        done = std::min(round_up(begin + done + 1, block) - begin, pages_.size());
        const Touch found = touch(view_->address + done - base_page());
        if (found == Touch::failed) {
            view_.reset();
            return;
        }
        all_cached = all_cached && found == Touch::was_cached;
    }
    // Cold at the survey and whole now: our reads are carrying on an earlier reader's readahead, which would
    // otherwise fill the cache with the rest of the file.
    if (all_cached && !chunk.before.cold.empty())
        madvise(view_->address, view_->size, MADV_DONTNEED);
}

CacheKeeper::~CacheKeeper() {
    if (view_)
        drop(file_, pages_);
}

uint64_t bytes_fetched() {
    constexpr uint64_t block = 512;
    return static_cast<uint64_t>(thread_usage().ru_inblock) * block;
}

} // namespace umsh::files
