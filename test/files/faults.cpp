// SPDX-License-Identifier: Apache-2.0
#include "faults.h"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

namespace {

std::atomic<test::Faults *> current;
std::atomic<uint64_t> draws;

uint64_t draw(uint64_t bound) {
    uint64_t value = ++draws * 0x9e3779b97f4a7c15U;
    value = (value ^ (value >> 29U)) * 0xbf58476d1ce4e5b9U;
    return (value >> 32U) % bound;
}

int inject(test::Faults &faults, int error) {
    ++faults.injected;
    errno = error;
    return -1;
}

bool interrupted(const test::Faults &faults) {
    return faults.unsteady && draw(3) == 0;
}

// How much of a read that has succeeded is owned up to.
ssize_t shorten(test::Faults &faults, ssize_t got) {
    if (got <= 0)
        return got;
    size_t kept = faults.unsteady && draw(2) == 0 ? 1 + draw(got) : got;
    if (faults.longest_read != 0)
        kept = std::min(kept, faults.longest_read);
    faults.injected += kept < static_cast<size_t>(got) ? 1 : 0;
    return static_cast<ssize_t>(kept);
}

// Spoils what a short read did not deliver, so that a caller who counts on it is found out.
ssize_t deliver(test::Faults &faults, const iovec *parts, ssize_t got) {
    const ssize_t kept = shorten(faults, got);
    for (ssize_t begin = 0; begin < got; begin += static_cast<ssize_t>(parts++->iov_len)) {
        const ssize_t length = std::min<ssize_t>(got - begin, parts->iov_len);
        auto *bytes = static_cast<char *>(parts->iov_base);
        std::fill(bytes + std::clamp<ssize_t>(kept - begin, 0, length), bytes + length, '!');
    }
    return kept;
}

} // namespace

test::Faults::Faults() {
    current = this;
}

test::Faults::~Faults() {
    current = nullptr;
}

// The labels avoid a clash with the headers' own declarations.
int faulty_open(const char *path, int flags, mode_t mode) asm("open64");
ssize_t faulty_read(int file, const iovec *parts, int count, off_t offset) asm("preadv64");
ssize_t faulty_copy(pid_t process, const iovec *to, size_t to_count, const iovec *from, size_t from_count,
                    unsigned long flags) asm("process_vm_readv");

int faulty_open(const char *path, int flags, mode_t mode) {
    if (test::Faults *faults = current) {
        if (interrupted(*faults))
            return inject(*faults, EINTR);
        if ((flags & O_DIRECT) != 0 && faults->direct_open_error != 0)
            return inject(*faults, faults->direct_open_error);
    }
    return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags, mode));
}

ssize_t faulty_read(int file, const iovec *parts, int count, off_t offset) {
    const auto read = [&] { return syscall(SYS_preadv, file, parts, count, offset, 0); };
    test::Faults *faults = current;
    if (faults == nullptr)
        return read();
    const bool direct = (fcntl(file, F_GETFL) & O_DIRECT) != 0;
    const auto unpinnable = [&](const iovec &part) {
        return reinterpret_cast<uintptr_t>(part.iov_base) - reinterpret_cast<uintptr_t>(faults->unpinnable) <
               faults->unpinnable_size;
    };
    if (interrupted(*faults))
        return inject(*faults, EINTR);
    if (faults->read_error != 0)
        return inject(*faults, faults->read_error);
    if (direct && faults->direct_read_error != 0)
        return inject(*faults, faults->direct_read_error);
    if (direct && std::any_of(parts, parts + count, unpinnable))
        return inject(*faults, EFAULT);
    return deliver(*faults, parts, read());
}

ssize_t faulty_copy(pid_t process, const iovec *to, size_t to_count, const iovec *from, size_t from_count,
                    unsigned long flags) {
    const auto copy = [&] {
        return syscall(SYS_process_vm_readv, process, to, to_count, from, from_count, flags);
    };
    test::Faults *faults = current;
    if (faults == nullptr)
        return copy();
    if (interrupted(*faults))
        return inject(*faults, EINTR);
    if (faults->copy_error != 0)
        return inject(*faults, faults->copy_error);
    return deliver(*faults, to, copy());
}
