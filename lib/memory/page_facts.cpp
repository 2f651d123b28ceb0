// SPDX-License-Identifier: Apache-2.0
#include "page_facts.h"

#include <algorithm>
#include <charconv>

#include "error.h"
#include "text_file.h"
#include "wait.h"

namespace umsh {
namespace {

// An entry's first line begins with its range.
bool begins_area(std::string_view line, PageCensus::Area &area) {
    const char *last = line.data() + line.size();
    uintptr_t begin = 0;
    const auto [dash, error] = std::from_chars(line.data(), last, begin, 16);
    if (error != std::errc{} || dash == last || *dash != '-')
        return false;
    area = {begin};
    std::from_chars(dash + 1, last, area.end, 16);
    return true;
}

size_t transparent_page_bytes() {
    static const size_t bytes =
        read_field("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size").value_or(huge_page);
    return bytes;
}

} // namespace

size_t PageFacts::huge_bytes_in(size_t length) const {
    return length - std::min(length, size - huge_bytes);
}

umsh_page_size PageFacts::page_size() const {
    if (!known)
        return UMSH_PAGES_DEFAULT;
    if (huge_bytes <= size / 2)
        return UMSH_PAGES_BASE;
    for (const umsh_page_size named : {UMSH_PAGES_2M, UMSH_PAGES_1G})
        if (huge_page_bytes == page_bytes(named))
            return named;
    return UMSH_PAGES_DEFAULT;
}

void PageCensus::read_up_to(uintptr_t end) {
    expiry_ns_ = 0; // in case this fails
    areas_.clear();
    begun_ns_ = now_ns();
    Area area;
    read_lines("/proc/self/smaps", [&](std::string_view line) {
        if (begins_area(line, area))
            return area.begin < end;
        for (const char *key : {"AnonHugePages", "ShmemPmdMapped", "FilePmdMapped"})
            area.transparent_bytes += field(line, key).value_or(0);
        area.page_bytes = field(line, "KernelPageSize").value_or(area.page_bytes);
        if (!line.starts_with("VmFlags:")) // the last line
            return true;
        area.accounted =
            line.find(" pf") == std::string_view::npos && line.find(" io") == std::string_view::npos;
        // An area that grows during the reading is listed twice.
        while (!areas_.empty() && areas_.back().end > area.begin)
            areas_.pop_back();
        areas_.push_back(area);
        return area.end < end;
    });
    read_to_ = end;
    expiry_ns_ = now_ns() + UMSH_SECOND;
}

PageFacts PageCensus::facts_of(const std::byte *address, size_t size, uint64_t ready_ns) {
    const auto begin = reinterpret_cast<uintptr_t>(address);
    const uintptr_t end = begin + size;
    const std::lock_guard lock(mutex_);
    // The newest range is usually the lowest, and so quick to reach. Whoever asks about others wants them
    // all.
    if (begun_ns_ <= ready_ns || now_ns() >= expiry_ns_)
        read_up_to(end);
    else if (read_to_ < end)
        read_up_to(UINTPTR_MAX);

    PageFacts facts{.size = size, .expiry_ns = expiry_ns_};
    size_t accounted = 0;
    for (auto area = std::ranges::upper_bound(areas_, begin, {}, &Area::end);
         area != areas_.end() && area->begin < end; ++area) {
        const size_t overlap = std::min(end, area->end) - std::max(begin, area->begin);
        accounted += area->accounted ? overlap : 0;
        if (area->page_bytes > base_page()) {
            facts.huge_bytes += overlap;
            facts.huge_page_bytes = area->page_bytes;
        } else if (area->transparent_bytes != 0) {
            facts.huge_bytes +=
                PageFacts{area->end - area->begin, area->transparent_bytes}.huge_bytes_in(overlap);
            facts.huge_page_bytes = transparent_page_bytes();
        }
    }
    facts.known = accounted == size;
    return facts;
}

void check_huge_pages(const Pages &pages, umsh_page_size page_size) {
    if (page_size < UMSH_PAGES_2M)
        return;
    const PageFacts facts = PageCensus().facts_of(pages.address, pages.size, now_ns());
    const size_t met = facts.huge_page_bytes == page_bytes(page_size) ? facts.huge_bytes : 0;
    if (met != pages.size)
        fail(UMSH_UNSUPPORTED,
             "the kernel put only %zu of %zu bytes in %s pages; enable transparent huge pages, or reserve "
             "some in "
             "/sys/kernel/mm/hugepages",
             met, pages.size, page_size == UMSH_PAGES_2M ? "2 MiB" : "1 GiB");
}

} // namespace umsh
