// SPDX-License-Identifier: Apache-2.0
#include "source.h"

#include <cerrno>
#include <cinttypes>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>

#include "arguments.h"

namespace umsh::files {
namespace {

const char *kind_of(mode_t mode) {
    if (S_ISDIR(mode))
        return "a directory";
    if (S_ISFIFO(mode))
        return "a pipe";
    return S_ISSOCK(mode) ? "a socket" : "a device";
}

struct stat status_of(const Descriptor &file, const char *path) {
    struct stat status {};
    if (fstat(file.get(), &status) != 0)
        fail_errno("cannot examine %s", path);
    return status;
}

} // namespace

Source::Source(const char *path) : path_(&required(path, "path")) {
    // Before any open(), which would disturb a pipe's writer or a device.
    struct stat status {};
    if (TEMP_FAILURE_RETRY(stat(path, &status)) != 0)
        fail_errno("cannot open %s", path);
    if (!S_ISREG(status.st_mode))
        fail(UMSH_INVALID_ARGUMENT, "%s is %s, not a regular file", path, kind_of(status.st_mode));
    device_ = status.st_dev;
    inode_ = status.st_ino;
    size_ = static_cast<uint64_t>(status.st_size);
    sparse_ = status.st_blocks * S_BLKSIZE < status.st_size;

    // The files of /proc would pass for empty ones.
    if (char byte = 0; size_ == 0 && pread(open().get(), &byte, 1, 0) > 0)
        fail(UMSH_INVALID_ARGUMENT, "%s has contents but no size", path);
}

Extent Source::extent(uint64_t offset, size_t length) const {
    if (offset > size_)
        fail(UMSH_INVALID_ARGUMENT, "offset %" PRIu64 " is past the end of %s, which has %" PRIu64 " bytes",
             offset, path_, size_);
    if (length == UMSH_WHOLE)
        return {offset, size_};
    if (length > size_ - offset)
        fail(UMSH_INVALID_ARGUMENT,
             "%zu bytes at offset %" PRIu64 " run past the end of %s, which has %" PRIu64 " bytes", length,
             offset, path_, size_);
    return {offset, offset + length};
}

Descriptor Source::open(int flags) const {
    // O_NONBLOCK, in case a pipe has taken the file's place.
    flags |= O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    Descriptor file(static_cast<int>(TEMP_FAILURE_RETRY(::open(path_, flags, 0))));
    if (!file && errno == EINVAL && (flags & O_DIRECT) != 0)
        fail(UMSH_UNSUPPORTED, "the file system refuses to open %s for direct I/O (EINVAL)", path_);
    if (!file)
        fail_errno("cannot open %s", path_);
    const struct stat status = status_of(file, path_);
    if (status.st_dev != device_ || status.st_ino != inode_ || !S_ISREG(status.st_mode))
        fail(UMSH_SYSTEM_ERROR, "%s was replaced while it was being read", path_);
    return file;
}

void Source::check_reaches(const Descriptor &file, uint64_t end) const {
    const auto now = static_cast<uint64_t>(status_of(file, path_).st_size);
    if (now < end)
        fail(UMSH_SYSTEM_ERROR,
             "%s was truncated from %" PRIu64 " to %" PRIu64 " bytes while it was being read", path_, size_,
             now);
}

bool lives_in_memory(const Descriptor &file) {
    struct statfs system {};
    return fstatfs(file.get(), &system) == 0 && system.f_type == TMPFS_MAGIC;
}

View::View(const Source &source, const Descriptor &file, Extent extent)
    : begin_(extent.in_whole_pages().begin) {
    size = extent.in_whole_pages().size();
    read_only = true;
    void *mapped = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), static_cast<off_t>(begin_));
    if (mapped == MAP_FAILED && errno == ENODEV)
        fail(UMSH_UNSUPPORTED, "the file system cannot map %s (ENODEV)", source.path());
    if (mapped == MAP_FAILED)
        fail_errno("cannot map %zu bytes of %s", size, source.path());
    address = static_cast<std::byte *>(mapped);
}

View::~View() {
    munmap(address, size);
}

void View::forbid_readahead() const {
    madvise(address, size, MADV_RANDOM);
}

ssize_t copy_from_view(void *to, const std::byte *from, size_t length) {
    const iovec target{to, length};
    const iovec origin{const_cast<std::byte *>(from), length};
    // This thread's id, since the process's is of no use once the main thread has ended.
    return TEMP_FAILURE_RETRY(process_vm_readv(gettid(), &target, 1, &origin, 1, 0));
}

} // namespace umsh::files
