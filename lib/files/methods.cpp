// SPDX-License-Identifier: Apache-2.0
#include "methods.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cinttypes>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <memory>
#include <span>
#include <sys/uio.h>

#include "error.h"

namespace umsh::files {
namespace {

// The kernel cuts a request to read ahead down to the drive's window, which is this by default.
constexpr size_t readahead_step = size_t{128} << 10U;

// How often a direct read may fail to complete a page before the file system counts as unable to.
constexpr unsigned most_stalls = 16;

using Stage = std::unique_ptr<std::byte, void (*)(void *)>;

Stage make_stage(size_t size) {
    Stage stage(static_cast<std::byte *>(std::aligned_alloc(base_page(), size)), std::free);
    if (!stage)
        throw std::bad_alloc();
    return stage;
}

// The bytes that one read gave, which are never none.
size_t read_some(const Transfer &transfer, std::span<const iovec> parts, uint64_t offset, bool direct) {
    const char *path = transfer.source.path();
    const ssize_t got = TEMP_FAILURE_RETRY(preadv(
        transfer.file.get(), parts.data(), static_cast<int>(parts.size()), static_cast<off_t>(offset)));
    if (got > 0)
        return static_cast<size_t>(got);
    if (got == 0) {
        transfer.source.check_reaches(transfer.file, transfer.extent.end);
        fail(UMSH_SYSTEM_ERROR, "%s ended at byte %" PRIu64 " of its %" PRIu64 "; it may have been truncated",
             path, offset, transfer.source.size());
    }
    if (direct && errno == EFAULT)
        fail(UMSH_UNSUPPORTED, "this memory cannot take direct reads from %s (EFAULT)", path);
    if (direct && errno == EINVAL)
        fail(UMSH_UNSUPPORTED, "the file system refuses a direct read of %s (EINVAL)", path);
    fail_errno("cannot read %s at byte %" PRIu64, path, offset);
}

// Fills `parts`, of whole pages, until the transfer's last byte is in. A short read resumes at a page
// boundary.
void read_pages(const Transfer &transfer, std::span<iovec> parts) {
    unsigned stalls = 0;
    for (uint64_t next = transfer.extent.in_whole_pages().begin;;) {
        const size_t got = read_some(transfer, parts, next, true);
        if (next + got >= transfer.extent.end)
            return;
        size_t done = got / base_page() * base_page();
        next += done;
        for (; done >= parts.front().iov_len; parts = parts.subspan(1))
            done -= parts.front().iov_len;
        parts.front() = {static_cast<std::byte *>(parts.front().iov_base) + done,
                         parts.front().iov_len - done};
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
        const iovec part{rest.to, rest.extent.size()};
        next += read_some(transfer, {&part, 1}, next, false);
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
    const Extent all = transfer.extent;
    const Stage stage = make_stage(std::min(all.in_whole_pages().size(), chunk_size));
    for (uint64_t next = all.begin; next < all.end;) {
        const Transfer piece = transfer.part(next, std::min(round_up(next + 1, chunk_size), all.end));
        iovec part{stage.get(), piece.extent.in_whole_pages().size()};
        read_pages(piece, {&part, 1});
        std::memcpy(piece.to, stage.get() + next % base_page(), piece.extent.size());
        next = piece.extent.end;
    }
}

size_t read_direct(const Transfer &transfer) {
    const Extent all = transfer.extent;
    const size_t page = base_page();
    const Extent inner{round_up(all.begin, page), all.end / page * page};
    if (!in_step(transfer.to, all) || inner.begin >= inner.end) {
        read_staged(transfer);
        return all.size();
    }
    // One request, with a page of the stage at each ragged end.
    const size_t head = inner.begin - all.begin;
    const size_t tail = all.end - inner.end;
    const Stage stage = make_stage(2 * page);
    std::array<iovec, 3> parts{
        {{stage.get(), page}, {transfer.to + head, inner.size()}, {stage.get() + page, page}}};
    read_pages(transfer, {parts.begin() + (head == 0 ? 1 : 0), parts.end() - (tail == 0 ? 1 : 0)});
    std::memcpy(transfer.to, stage.get() + page - head, head);
    std::memcpy(transfer.to + head + inner.size(), stage.get() + page, tail);
    return head + tail;
}

} // namespace umsh::files
