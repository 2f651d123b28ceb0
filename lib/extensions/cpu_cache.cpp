// SPDX-License-Identifier: Apache-2.0
// The CPU cache operations that only the kernel may run. Cleaning a range needs no module: see lib/arch.
#include <cerrno>
#include <sys/ioctl.h>

#include <umsh/extensions.h>

#include "arguments.h"
#include "memory/memory.h"
#include "module.h"

umsh_status umsh_invalidate_only(umsh_memory *memory, size_t offset, size_t length) {
    return umsh::guard([&] {
        const umsh_memory &binding = umsh::checked(memory, "memory");
        const size_t bytes = umsh::check_range(offset, length, binding.size);
        const umsh_cache_range request{.version = UMSH_IOCTL_VERSION,
                                       .operation = UMSH_CACHE_INVALIDATE,
                                       .address = reinterpret_cast<uintptr_t>(binding.host + offset),
                                       .length = bytes};
        const umsh::Descriptor module = umsh::open_module(umsh::cache_module);
        if (ioctl(module.get(), UMSH_CACHE_RANGE, &request) == 0)
            return;
        if (errno == EOPNOTSUPP)
            umsh::fail(UMSH_UNSUPPORTED, "only arm64 can invalidate without cleaning; use umsh_invalidate()");
        if (errno == EACCES)
            umsh::fail(UMSH_UNSUPPORTED,
                       "invalidating without cleaning is safe only for writable pages of umsh_pages; bind "
                       "the memory exportable as a dma-buf, or use umsh_invalidate()");
        umsh::fail_errno("umsh_cache cannot invalidate %zu bytes", bytes);
    });
}

umsh_status umsh_flush_all_cpu_caches(void) {
    return umsh::guard([&] {
        const umsh_cache_flush_all request{.version = UMSH_IOCTL_VERSION};
        const umsh::Descriptor module = umsh::open_module(umsh::cache_module);
        if (ioctl(module.get(), UMSH_CACHE_FLUSH_ALL, &request) == 0)
            return;
        if (errno == EOPNOTSUPP)
            umsh::fail(UMSH_UNSUPPORTED, "only x86-64 can flush whole caches; use umsh_flush() on a range");
        if (errno == EPERM)
            umsh::fail(UMSH_UNSUPPORTED,
                       "flushing whole caches needs CAP_SYS_ADMIN; without it, use umsh_flush() on a range");
        umsh::fail_errno("umsh_cache cannot flush the caches");
    });
}
