// SPDX-License-Identifier: Apache-2.0
#include "methods.h"

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <memory>

#include "error.h"

namespace umsh::files {
namespace {

// The kernel cuts a request to read ahead down to the drive's window, which is this by default.
constexpr size_t readahead_step = size_t{128} << 10U;

// Below this, one read and a copy beat separate reads of the unaligned ends.
constexpr size_t stage_whole_below = size_t{256} << 10U;

// How often a direct read may fail to complete a page before the file system counts as unable to.
constexpr unsigned most_stalls = 16;

// The bytes that one pread() gave, which are never none.
size_t read_some(const Transfer &transfer, std::byte *to, Extent extent, bool direct) {
    const char *path = transfer.source.path();
    const ssize_t got =
        TEMP_FAILURE_RETRY(pread(transfer.file.get(), to, extent.size(), static_cast<off_t>(extent.begin)));
    if (got > 0)
        return static_cast<size_t>(got);
    if (got == 0) {
        transfer.source.check_reaches(transfer.file, transfer.extent.end);
        fail(UMSH_SYSTEM_ERROR, "%s ended at byte %" PRIu64 " of its %" PRIu64 "; it may have been truncated",
             path, extent.begin, transfer.source.size());
    }
    if (direct && errno == EFAULT)
        fail(UMSH_UNSUPPORTED, "this memory cannot take direct reads from %s (EFAULT)", path);
    if (direct && errno == EINVAL)
        fail(UMSH_UNSUPPORTED, "the file system refuses a direct read of %s (EINVAL)", path);
    fail_errno("cannot read %s at byte %" PRIu64, path, extent.begin);
}

// Reads `pages` to `to` until the transfer's last byte is in. After a short read it resumes at a page
// boundary.
void read_pages(const Transfer &transfer, std::byte *to, Extent pages) {
    unsigned stalls = 0;
    for (uint64_t next = pages.begin;;) {
        const size_t got = read_some(transfer, to + (next - pages.begin), {next, pages.end}, true);
        if (next + got >= transfer.extent.end)
            return;
        next += got / base_page() * base_page();
        stalls = got < base_page() ? stalls + 1 : 0;
        if (stalls == most_stalls) {
            transfer.source.check_reaches(transfer.file, transfer.extent.end);
            fail(UMSH_UNSUPPORTED, "direct reads of %s keep stopping short of a page, at byte %" PRIu64,
                 transfer.source.path(), next);
        }
    }
}

void copy_mapped(const Transfer &transfer, const View &view) {
    for (uint64_t next = transfer.extent.begin; next < transfer.extent.end;) {
        const Transfer rest = transfer.part(next, transfer.extent.end);
        const ssize_t got = copy_from_view(rest.to, view.at(next), rest.extent.size());
        if (got > 0) {
            next += static_cast<size_t>(got);
            continue;
        }
        if (errno == EPERM || errno == ENOSYS)
            fail(UMSH_UNSUPPORTED,
                 "the mapped method needs process_vm_readv(), which this process may not call");
        transfer.source.check_reaches(transfer.file, transfer.extent.end);
        fail(UMSH_SYSTEM_ERROR, "byte %" PRIu64 " of %s cannot be read; it may have been truncated", next,
             transfer.source.path());
    }
}

// On tmpfs a fault would fill a hole with a page for good. SEEK_HOLE would scan the whole file each time.
void copy_around_holes(const Transfer &transfer, const View &view) {
    const uint64_t end = transfer.extent.end;
    for (uint64_t next = transfer.extent.begin; next < end;) {
        const off_t found = lseek(transfer.file.get(), static_cast<off_t>(next), SEEK_DATA);
        if (found < 0 && errno != ENXIO)
            fail_errno("cannot find the holes of %s", transfer.source.path());
        const uint64_t data = found < 0 ? end : std::min<uint64_t>(found, end);
        std::memset(transfer.part(next, data).to, 0, data - next);
        next = std::min(round_up(data + 1, base_page()), end);
        copy_mapped(transfer.part(data, next), view);
    }
}

} // namespace

void read_buffered(const Transfer &transfer) {
    posix_fadvise(transfer.file.get(), 0, 0, POSIX_FADV_RANDOM);
    for (uint64_t next = transfer.extent.begin; next < transfer.extent.end;) {
        const Transfer rest = transfer.part(next, transfer.extent.end);
        next += read_some(transfer, rest.to, rest.extent, false);
    }
}

void read_mapped(const Transfer &transfer, bool cold) {
    const View view(transfer.source, transfer.file, transfer.extent);
    view.forbid_readahead();
    const Extent pages = transfer.extent.in_whole_pages();
    for (uint64_t next = pages.begin; cold && next < pages.end; next += readahead_step)
        readahead(transfer.file.get(), static_cast<off_t>(next), std::min(readahead_step, pages.end - next));
    if (transfer.source.sparse() && lives_in_memory(transfer.file))
        copy_around_holes(transfer, view);
    else
        copy_mapped(transfer, view);
    // What was cut from the file's last page has read as zeros.
    transfer.source.check_reaches(transfer.file, transfer.extent.end);
}

void read_staged(const Transfer &transfer) {
    if (transfer.extent.size() == 0)
        return;
    const Extent pages = transfer.extent.in_whole_pages();
    const std::unique_ptr<std::byte, void (*)(void *)> stage(
        static_cast<std::byte *>(std::aligned_alloc(base_page(), pages.size())), std::free);
    if (!stage)
        throw std::bad_alloc();
    read_pages(transfer, stage.get(), pages);
    std::memcpy(transfer.to, stage.get() + (transfer.extent.begin - pages.begin), transfer.extent.size());
}

size_t read_direct(const Transfer &transfer) {
    const Extent all = transfer.extent;
    const Extent inner{round_up(all.begin, base_page()), all.end / base_page() * base_page()};
    const bool in_step = (reinterpret_cast<uintptr_t>(transfer.to) - all.begin) % base_page() == 0;
    if (!in_step || inner.begin >= inner.end ||
        (inner.size() < all.size() && all.size() < stage_whole_below)) {
        read_staged(transfer);
        return all.size();
    }
    const Transfer middle = transfer.part(inner.begin, inner.end);
    read_pages(middle, middle.to, inner);
    read_staged(transfer.part(all.begin, inner.begin));
    read_staged(transfer.part(inner.end, all.end));
    return all.size() - inner.size();
}

} // namespace umsh::files
