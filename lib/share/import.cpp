// SPDX-License-Identifier: Apache-2.0
#include <cinttypes>
#include <string>
#include <vector>

#include <umsh/names.h>

#include "areas.h"
#include "arguments.h"
#include "memfd.h"
#include "no_device.h"
#include "shared_pages.h"

namespace umsh {
namespace {

// The whole pages that are imported, and the binding within them.
struct Source {
    std::byte *address = nullptr; // of the caller's mapping
    bool copies_on_write = false;
    Descriptor descriptor;
    DescriptorFacts facts;
    uint64_t first_page = 0; // in bytes from the source's start
    size_t pages_size = 0;
    size_t offset = 0;
    size_t size = 0;

    bool is_dma_buf() const { return facts.type == DescriptorFacts::Type::dma_buf; }

    void cover(uint64_t begin, size_t length, size_t page) {
        first_page = begin / page * page;
        offset = begin - first_page;
        size = length;
        pages_size = round_up(offset + length, page);
    }
};

// Fails unless all the pages are mapped with the access that is needed.
void examine_mapping(Source &source, bool read_only) {
    auto next = reinterpret_cast<uintptr_t>(source.address);
    const uintptr_t end = next + source.pages_size;
    visit_areas(next, [&](const Area &area) {
        if (area.begin > next)
            return false;
        if (!area.readable || (!read_only && !area.writable))
            fail(UMSH_INVALID_ARGUMENT, "the mapping at %#" PRIxPTR " is not %s", next,
                 area.readable ? "writable; it can be imported read_only" : "readable");
        source.copies_on_write |= area.copies_on_write;
        next = area.end;
        return next < end;
    });
    if (next < end)
        fail(UMSH_INVALID_ARGUMENT, "nothing is mapped at %#" PRIxPTR ", within the %zu bytes to import",
             next, source.size);
}

Source mapping_source(const umsh_import_options &options) {
    auto *address = &required(static_cast<std::byte *>(options.address), "address");
    const auto start = reinterpret_cast<uintptr_t>(address);
    if (start % base_page() != 0)
        fail(UMSH_UNSUPPORTED,
             "address %p is not aligned to a page of %zu bytes, so it cannot be used in place",
             options.address, base_page());
    constexpr uint64_t beyond_any_address = uint64_t{1} << 60U;
    if (options.size == 0 || (options.size | options.offset | start) >= beyond_any_address)
        fail(UMSH_INVALID_ARGUMENT,
             "size is %zu at offset %" PRIu64 "; it must be within a mapping, and not 0", options.size,
             options.offset);
    Source source;
    source.cover(options.offset, options.size, base_page());
    source.address = address + source.first_page;
    examine_mapping(source, options.read_only != 0);
    return source;
}

Source descriptor_source(const umsh_import_options &options) {
    Source source{.descriptor = duplicate(options.fd)};
    const DescriptorFacts &facts = source.facts = inspect_descriptor(source.descriptor.get());
    if (facts.type == DescriptorFacts::Type::other)
        fail(UMSH_UNSUPPORTED,
             "descriptor %d is neither a memfd nor a dma-buf; for a file use umsh_map_file()", options.fd);
    if (facts.type == DescriptorFacts::Type::unsealed_memfd)
        fail(UMSH_UNSUPPORTED,
             "descriptor %d is not sealed with F_SEAL_SHRINK, so truncating it would crash this process",
             options.fd);
    const bool to_end = options.size == 0 || options.size == UMSH_WHOLE;
    if (options.offset >= facts.size || (!to_end && options.size > facts.size - options.offset))
        fail(UMSH_INVALID_ARGUMENT, "%zu bytes at offset %" PRIu64 " lie outside the descriptor's %" PRIu64,
             options.size, options.offset, facts.size);
    const size_t size = to_end ? facts.size - options.offset : options.size;
    source.cover(options.offset, size, facts.page);
    if (source.is_dma_buf()) { // runtimes take it from its start
        source.cover(0, facts.size, facts.page);
        source.offset = options.offset;
        source.size = size;
    }
    return source;
}

// The profile's rows describe ordinary pages, which a driver's need not be.
void forget_cpu_cache(RouteChoice &choice) {
    choice.effective.cpu_cache = UMSH_CPU_CACHE_DEFAULT;
    choice.cpu_cache_source = UMSH_SOURCE_UNKNOWN;
}

void narrow_to_boundaries(RouteChoice &choice) {
    if (choice.scope == UMSH_SCOPE_RUNNING_KERNEL)
        choice.evidence = choice.plan.evidence = UMSH_EVIDENCE_GUARANTEED;
    choice.scope = choice.plan.scope = UMSH_SCOPE_KERNEL_BOUNDARY;
    choice.scope_limit = "the CPU's access to a dma-buf begins and ends at a hand-over";
}

void make_resident(const umsh_context &context, SharedPages &pages, const Source &source) {
    const umsh_route route = pages.choice.route;
    if (route == UMSH_ROUTE_DMA_BUF || (route == UMSH_ROUTE_SYSTEM && source.address != nullptr))
        return;
    if (source.copies_on_write)
        fail(UMSH_UNSUPPORTED, "pinning a private mapping of a file would copy it; map it with MAP_SHARED");
    if (fault_in_foreign(pages))
        return;
    // Intel's runtime would accept it, and fail at a launch.
    if (route != UMSH_ROUTE_SYSTEM && context.device->facts().kind != UMSH_DEVICE_CPU)
        fail(UMSH_UNSUPPORTED, "the pages are a driver's own mapping, which the GPU's driver cannot pin");
    forget_cpu_cache(pages.choice);
}

Ref<umsh_memory> import_by(umsh_context &context, const Source &source, const umsh_import_options &options,
                           umsh_route route) {
    auto pages = std::make_unique<SharedPages>(choose_shared_route(
        context, {.purpose = options.purpose, .route = route, .read_only = options.read_only != 0}));
    pages->read_only = options.read_only != 0;
    if (source.address != nullptr)
        pages->borrow(source.address, source.pages_size);
    else
        pages->map(source.descriptor.get(), source.first_page, source.pages_size, source.facts.page);
    if (source.is_dma_buf()) {
        forget_cpu_cache(pages->choice);
        narrow_to_boundaries(pages->choice);
        pages->descriptor = duplicate(source.descriptor.get());
        pages->dma_buf = pages->descriptor.get();
        begin_cpu_access(*pages, context);
    }
    make_resident(context, *pages, source);

    SharedPages &bound = *pages;
    try {
        Ref<umsh_memory> memory = bind_shared(context, std::move(pages), source.offset, source.size);
        bound.released.callback = options.release;
        bound.released.data = options.release_data;
        return memory;
    } catch (Error &error) {
        // The arguments have been checked, so these are a driver's ways of saying no.
        if (error.status == UMSH_INVALID_ARGUMENT || error.status == UMSH_DRIVER_ERROR)
            error.status = UMSH_UNSUPPORTED;
        throw;
    }
}

// No route here copies. Those that the device lacks are not worth a mention in the refusal.
std::vector<umsh_route> routes_to_try(umsh_context &context, const Source &source,
                                      const umsh_import_options &options) {
    if (options.route != UMSH_ROUTE_DEFAULT || !has_device(context))
        return {options.route};
    const auto usable = [&](umsh_route route) { return context.device->route(route).refusal.empty(); };
    std::vector<umsh_route> routes;
    if (source.is_dma_buf() && usable(UMSH_ROUTE_DMA_BUF))
        routes.push_back(UMSH_ROUTE_DMA_BUF);
    routes.push_back(UMSH_ROUTE_DEFAULT);
    for (const umsh_route route : {UMSH_ROUTE_SYSTEM, UMSH_ROUTE_HOST_BUFFER})
        if (usable(route))
            routes.push_back(route);
    return routes;
}

Ref<umsh_memory> import_memory(umsh_context &context, umsh_import_options options) {
    check_value(options.kind, UMSH_IMPORT_ADDRESS, UMSH_IMPORT_DESCRIPTOR, "kind");
    check_value(options.read_only, 0, 1, "read_only");
    check_value(options.reserved, 0, 0, "reserved");
    const Source source =
        options.kind == UMSH_IMPORT_ADDRESS ? mapping_source(options) : descriptor_source(options);
    if (options.route == UMSH_ROUTE_DMA_BUF && !source.is_dma_buf())
        fail(UMSH_UNSUPPORTED, "the dma-buf route takes only a dma-buf's descriptor");
    if (source.is_dma_buf() && options.purpose.scope == UMSH_SCOPE_RUNNING_KERNEL)
        fail(UMSH_UNSUPPORTED,
             "a dma-buf cannot be shared with a running kernel; it can at kernel boundaries "
             "(UMSH_SCOPE_KERNEL_BOUNDARY)");
    if (source.is_dma_buf() && options.purpose.scope == UMSH_SCOPE_DEFAULT)
        options.purpose.scope = UMSH_SCOPE_KERNEL_BOUNDARY;

    std::string reasons;
    umsh_status status = UMSH_UNSUPPORTED;
    for (const umsh_route route : routes_to_try(context, source, options)) {
        try {
            return import_by(context, source, options, route);
        } catch (const Error &error) {
            if (error.status == UMSH_OUT_OF_MEMORY)
                status = error.status;
            else if (error.status != UMSH_UNSUPPORTED)
                throw;
            context.log(UMSH_LOG_INFO, "the %s route refused an import: %s", umsh_route_name(route),
                        error.what());
            if (reasons.find(error.what()) == std::string::npos)
                reasons.append(reasons.empty() ? "" : "; also ").append(error.what());
        }
    }
    fail(status, "cannot import %zu bytes without a copy: %s", source.size, reasons.c_str());
}

} // namespace
} // namespace umsh

umsh_status umsh_import(umsh_context *context, const umsh_import_options *options, umsh_memory **memory) {
    using namespace umsh;
    return guard([&] {
        umsh_memory *&result = output(memory, "memory");
        const OptionalContext owner(context);
        result = import_memory(*owner, read_options(&required(options, "options"))).leak();
    });
}
