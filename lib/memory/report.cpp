// SPDX-License-Identifier: Apache-2.0
// What callers can ask about a binding.
#include <bit>

#include "arguments.h"
#include "extensions/module_pages.h"
#include "memory.h"
#include "share/no_device.h"

bool umsh_memory::direct_io() const {
#ifdef __aarch64__
    // Coherent DMA may leave its data in a cache, where a non-cacheable mapping does not look.
    if (choice->effective.cpu_cache > UMSH_CPU_CACHE_WRITE_BACK)
        return false;
#endif
    // Direct I/O cannot pin a driver's own mapping.
    const bool allocated_here = pages() != nullptr && lease.span->kind != umsh::Span::foreign;
    return !read_only && (allocated_here || lease.span->block->page_facts(context->pool.census).known);
}

umsh_status umsh_binding_info(const umsh_memory *memory, umsh_binding_report *report) {
    return umsh::guard([&] {
        const umsh_memory &binding = umsh::checked(memory, "memory");
        const umsh::RouteChoice &choice = *binding.choice;
        const umsh::PageFacts pages = binding.lease.span->block->page_facts(binding.context->pool.census);

        umsh_binding_report ours{sizeof ours};
        ours.size = binding.size;
        ours.alignment = size_t{1} << std::countr_zero(reinterpret_cast<uintptr_t>(binding.host));
        ours.huge_bytes = pages.huge_bytes_in(binding.size);
        ours.requested = binding.requested;
        ours.effective = choice.effective;
        ours.effective.page_size = pages.page_size();
        ours.page_size_source =
            pages.page_size() != UMSH_PAGES_DEFAULT ? UMSH_SOURCE_READ_BACK : UMSH_SOURCE_UNKNOWN;
        ours.cpu_cache_source = choice.cpu_cache_source;
        ours.gpu_cache_source = choice.gpu_cache_source;
        ours.coherency_source = choice.coherency_source;
        ours.route = choice.route;
        ours.scope = choice.scope;
        ours.evidence = choice.evidence;
        ours.same_backing = choice.backing;
        ours.backing_method = choice.backing_method;
        if (choice.provisional) {
            const umsh::RouteCheck &check = umsh::check_again(*binding.context, choice);
            ours.same_backing = check.backing;
            ours.backing_method = check.backing_method;
        }
        ours.direct_io = binding.direct_io() ? 1 : 0;
        ours.zeroed = binding.zeroed ? 1 : 0;
        ours.read_only = binding.read_only ? 1 : 0;
        if (dynamic_cast<const umsh::ModulePages *>(binding.pages()) != nullptr)
            ours.extension = UMSH_EXTENSION_PAGES;
        umsh::write_report(report, ours);
    });
}

void *umsh_host_pointer(const umsh_memory *memory) {
    void *pointer = nullptr;
    umsh::guard([&] { pointer = umsh::checked(memory, "memory").host; });
    return pointer;
}

size_t umsh_binding_size(const umsh_memory *memory) {
    size_t size = 0;
    umsh::guard([&] { size = umsh::checked(memory, "memory").size; });
    return size;
}

umsh_status umsh_device_pointer(const umsh_memory *memory, void **pointer) {
    return umsh::guard([&] {
        void *&address = umsh::output(pointer, "pointer");
        const umsh_memory &binding = umsh::checked(memory, "memory");
        if (!umsh::has_device(*binding.context))
            umsh::refuse_device();
        if (binding.mapping->device == nullptr)
            umsh::fail(UMSH_UNSUPPORTED, "this route gives kernels only a cl_mem; use umsh_opencl_set_arg()");
        address = binding.mapping->device + binding.mapping_offset;
    });
}
