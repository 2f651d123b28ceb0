// SPDX-License-Identifier: Apache-2.0
#include "module_pages.h"

#include <cerrno>
#include <sys/ioctl.h>

#include "module.h"

namespace umsh {
namespace {

umsh_memory_type type_of(umsh_cpu_cache cache) {
    if (cache == UMSH_CPU_CACHE_WRITE_COMBINED)
        return UMSH_TYPE_WRITE_COMBINED;
    return cache == UMSH_CPU_CACHE_UNCACHED ? UMSH_TYPE_UNCACHED : UMSH_TYPE_WRITE_BACK;
}

void allocate(const Descriptor &module, umsh_memory_type type, size_t size) {
    const umsh_pages_allocate request{.version = UMSH_IOCTL_VERSION, .type = type, .size = size};
    if (ioctl(module.get(), UMSH_PAGES_ALLOCATE, &request) == 0)
        return;
    if (errno == EDQUOT)
        fail(UMSH_OUT_OF_MEMORY,
             "%zu more bytes pass the limit of umsh_pages; raise /sys/module/umsh_pages/parameters/limit_mib",
             size);
    fail_errno("umsh_pages cannot allocate %zu bytes", size);
}

void check_type(const Descriptor &module, const Pages &pages, umsh_memory_type type) {
    umsh_pages_query query{.version = UMSH_IOCTL_VERSION,
                           .address = reinterpret_cast<uintptr_t>(pages.address),
                           .length = pages.size};
    if (ioctl(module.get(), UMSH_PAGES_QUERY, &query) != 0)
        fail_errno("umsh_pages cannot read the memory type back");
    const bool arm64_form = query.type == UMSH_TYPE_NORMAL_NON_CACHEABLE && type != UMSH_TYPE_WRITE_BACK;
    if (query.type != type && !arm64_form)
        fail(UMSH_UNSUPPORTED,
             "the page tables show memory type %u of umsh_ioctl.h, not %u; boot without `nopat`", query.type,
             type);
}

} // namespace

std::string module_pages_refusal() {
    return refusal_of([] { open_module(pages_module); });
}

ModulePages::ModulePages(const PageRequest &request, bool exported) {
    if (request.page_size > UMSH_PAGES_BASE)
        fail(UMSH_UNSUPPORTED, "umsh_pages maps base pages only, since GPU drivers cannot pin its huge "
                               "entries; leave page_size at its default");
    const Descriptor module = open_module(pages_module);
    const umsh_memory_type type = type_of(request.cpu_cache);
    allocate(module, type, request.size);
    // The mapping holds the pages from here on, so a binding costs no descriptor.
    map_shared(module.get(), 0, request.size, request.alignment);
    check_type(module, *this, type);

    if (exported) {
        const umsh_pages_export wanted{.version = UMSH_IOCTL_VERSION};
        exported_ = Descriptor(ioctl(module.get(), UMSH_PAGES_EXPORT, &wanted));
        if (!exported_)
            fail_errno("umsh_pages cannot export a dma-buf");
        dma_buf = exported_.get();
    }
    zeroed = true;
    if (request.progress != nullptr)
        request.progress->advance(size);
}

} // namespace umsh
