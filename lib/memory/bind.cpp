// SPDX-License-Identifier: Apache-2.0
// Making and releasing bindings.
#include <bit>

#include "arguments.h"
#include "memory.h"
#include "policy/maintenance.h"
#include "share/export.h"

namespace umsh {
namespace {

umsh_bind_options checked_options(const umsh_bind_options *given) {
    if (given == nullptr)
        return {};
    const umsh_bind_options options = read_options(given);
    check_value(options.zeroed, 0, 1, "zeroed");
    check_value(options.exportable, 0, UMSH_EXPORT_DMA_BUF, "exportable");
    if (options.alignment != 0 && !std::has_single_bit(options.alignment))
        fail(UMSH_INVALID_ARGUMENT, "alignment is %zu, which is not a power of two", options.alignment);
    if (options.route == UMSH_ROUTE_DMA_BUF)
        fail(UMSH_UNSUPPORTED, "the dma-buf route takes an existing dma-buf; it cannot allocate one");
    return options;
}

Order order_for(umsh_context &context, size_t size, const umsh_bind_options &options, bool control) {
    const RouteChoice &choice =
        choose_route(context, {options.purpose, options.route, options.attributes, control});
    return make_order(*context.device, choice, size, options.alignment, options.attributes.page_size, control,
                      context.options.pool_limit);
}

void place(umsh_memory &memory, Lease lease, size_t offset, size_t size) {
    memory.lease = lease;
    memory.mapping = lease.span->block->mapping.get();
    memory.mapping_offset = lease.span->offset + offset;
    memory.host = memory.mapping->host + memory.mapping_offset;
    memory.size = size;
    // Other threads' spans may lie in the same cache line, so a pooled bind only reads it.
    if (lease.span->zeroed)
        memory.zeroed = std::exchange(lease.span->zeroed, false);
}

Ref<umsh_memory> bind(umsh_context &context, size_t size, const umsh_bind_options &options,
                      const Order &order) {
    auto memory = Ref<umsh_memory>::adopt(new umsh_memory(context, *order.choice));
    Progress progress(options.progress, options.progress_data, size);
    place(*memory, context.pool.take(order, progress), 0, size);
    memory->requested = options.attributes;
    if (options.zeroed != 0) {
        if (!std::exchange(memory->zeroed, true))
            fill_with_zeros(memory->host, size);
        flush(*memory, 0, size);
    }
    return memory;
}

} // namespace

Ref<umsh_memory> bind_control(umsh_context &context, size_t size, umsh_scope scope) {
    const umsh_bind_options options{.purpose = {.scope = scope}, .zeroed = 1};
    return bind(context, size, options, order_for(context, size, options, true));
}

Ref<umsh_memory> bind_filling(umsh_context &context, size_t size, const umsh_bind_options *options,
                              const Fill &fill) {
    const umsh_bind_options wanted = checked_options(options);
    if (wanted.exportable != UMSH_EXPORT_NONE)
        return bind_exportable(context, size, wanted);
    Order order = order_for(context, size, wanted, false);
    if (!order.shared)
        order.fill = &fill;
    return bind(context, size, wanted, order);
}

Ref<umsh_memory> bind_pages(umsh_context &context, const RouteChoice &choice, std::unique_ptr<Pages> pages,
                            size_t offset, size_t size) {
    auto memory = Ref<umsh_memory>::adopt(new umsh_memory(context, choice));
    memory->read_only = pages->read_only;
    place(*memory, context.pool.take_pages(choice, std::move(pages)), offset, size);
    return memory;
}

} // namespace umsh

umsh_memory::~umsh_memory() {
    delete overdue.load(std::memory_order_relaxed);
    if (lease.span == nullptr)
        return;
    // A binding starts out with the CPU, and taking it back would queue behind the user's kernels.
    const bool reusable = lease.span->kind != umsh::Span::foreign && !with_gpu;
    context->pool.give_back(lease, {reusable, fenced, unordered});
}

umsh_status umsh_bind(umsh_context *context, size_t size, const umsh_bind_options *options,
                      umsh_memory **memory) {
    return umsh::guard([&] {
        umsh_memory *&bound = umsh::output(memory, "memory");
        umsh_context &owner = umsh::checked(context, "context");
        const umsh_bind_options wanted = umsh::checked_options(options);
        bound = wanted.exportable != UMSH_EXPORT_NONE
                    ? umsh::bind_exportable(owner, size, wanted).leak()
                    : umsh::bind(owner, size, wanted, umsh::order_for(owner, size, wanted, false)).leak();
    });
}

void umsh_unbind(umsh_memory *memory) {
    umsh::release_handle(memory);
}

umsh_status umsh_reserve(umsh_context *context, size_t size, size_t count, const umsh_bind_options *options) {
    return umsh::guard([&] {
        umsh_context &owner = umsh::checked(context, "context");
        const umsh_bind_options wanted = umsh::checked_options(options);
        if (wanted.exportable != UMSH_EXPORT_NONE)
            umsh::fail(UMSH_UNSUPPORTED, "exportable pages are never pooled, so none can be reserved");
        const umsh::Order order = umsh::order_for(owner, size, wanted, false);
        if (count > SIZE_MAX / 4 / order.block_size)
            umsh::fail(UMSH_INVALID_ARGUMENT, "%zu bindings of %zu bytes pass the address space", count,
                       size);
        umsh::Progress progress(wanted.progress, wanted.progress_data, size * count);
        owner.pool.reserve(order, count, progress);
    });
}

umsh_status umsh_trim(umsh_context *context, size_t keep) {
    return umsh::guard([&] { umsh::checked(context, "context").pool.trim(keep); });
}

umsh_status umsh_usage_info(umsh_context *context, umsh_usage_report *report) {
    return umsh::guard([&] { umsh::write_report(report, umsh::checked(context, "context").pool.usage()); });
}
