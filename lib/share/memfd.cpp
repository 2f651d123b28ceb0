// SPDX-License-Identifier: Apache-2.0
#include "memfd.h"

#include <bit>
#include <cerrno>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "error.h"
#include "memory/pages.h"

namespace umsh {

Descriptor create_memfd(size_t size, umsh_page_size page_size) {
    unsigned flags = MFD_CLOEXEC | MFD_ALLOW_SEALING;
    if (page_size >= UMSH_PAGES_2M)
        flags |= MFD_HUGETLB | std::countr_zero(page_bytes(page_size)) << MAP_HUGE_SHIFT;
    Descriptor memfd(memfd_create("umsh", flags));
    if (!memfd || ftruncate(memfd.get(), static_cast<off_t>(size)) != 0 ||
        fcntl(memfd.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        fail_errno("cannot create a memfd of %zu bytes", size);
    return memfd;
}

Descriptor duplicate(int fd) {
    Descriptor copy(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    if (!copy && errno == EBADF)
        fail(UMSH_INVALID_ARGUMENT, "fd is %d, which is not an open descriptor", fd);
    if (!copy)
        fail_errno("cannot duplicate descriptor %d", fd);
    return copy;
}

DescriptorFacts inspect_descriptor(int fd) {
    using Type = DescriptorFacts::Type;
    // The seals come before the size, which could otherwise fall between the two.
    const int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 && errno != EINVAL && errno != EBADF) // which mean that it is no memfd
        fail_errno("cannot read the descriptor's seals");
    struct stat status {};
    struct statfs file_system {};
    if (fstat(fd, &status) != 0 || fstatfs(fd, &file_system) != 0)
        fail_errno("cannot examine the descriptor");
    const auto size = static_cast<uint64_t>(status.st_size);
    if (file_system.f_type == DMA_BUF_MAGIC)
        return {Type::dma_buf, size, base_page()};
    if (seals < 0)
        return {};
    return {(seals & F_SEAL_SHRINK) != 0 ? Type::memfd : Type::unsealed_memfd, size,
            static_cast<size_t>(file_system.f_bsize)};
}

} // namespace umsh
