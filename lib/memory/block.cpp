// SPDX-License-Identifier: Apache-2.0
#include "block.h"

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <sys/mman.h>

#include "error.h"
#include "wait.h"

namespace umsh {
namespace {

constexpr size_t address_space = size_t{1} << 47U;

uint64_t kind_of(const Order &order, bool control) {
    const RouteChoice &choice = *order.choice;
    uint64_t kind = 0;
    [&](auto... parts) {
        ((kind = kind << 8U | static_cast<uint64_t>(parts)), ...);
    }(choice.route, choice.effective.cpu_cache, choice.write_combined_flag, choice.gpu_uncached_flag,
      order.page_size, std::countr_zero(order.alignment), order.shared, control);
    return kind;
}

void check_size(const RouteFacts &route, size_t size) {
    if (size > route.max_size)
        fail(UMSH_OUT_OF_MEMORY, "%zu bytes pass this device's limit of %" PRIu64 " bytes for one allocation",
             size, route.max_size);
}

void map_block(Block &block, Device &device, const RouteChoice &choice, MapRequest request) {
    request.route = choice.route;
    request.write_combined = choice.write_combined_flag;
    request.gpu_uncached = choice.gpu_uncached_flag;
    block.size = request.size;
    block.release_blocks = device.route(choice.route).release_blocks;
    block.mapping = device.map(request);
}

// The claim ends here, since the kernel counts the pages from now on.
std::unique_ptr<Pages> own_pages(const Order &order, const RouteFacts &route, Progress &progress) {
    const BudgetClaim claim = claim_for(order, order.block_size);
    auto pages = allocate_pages({order.block_size, std::max(order.alignment, route.granularity),
                                 order.page_size, order.choice->effective.cpu_cache, &progress});
    check_huge_pages(*pages, order.page_size);
    return pages;
}

void map_while_filling(Block &block, Device &device, const Order &order) {
    parallel_for(2, 2, [&](size_t job) {
        if (job == 1)
            return (*order.fill)(block.pages->address);
        try {
            map_pages(block, device, *order.choice);
        } catch (const Error &error) {
            if (error.status == UMSH_DEVICE_LOST)
                throw;
        }
    });
    // A lasting pin may have to move a page first, which it cannot while a direct read holds that page.
    if (!block.mapping)
        map_pages(block, device, *order.choice);
}

} // namespace

Order make_order(const Device &device, const RouteChoice &choice, size_t size, size_t alignment,
                 umsh_page_size page_size, bool control, uint64_t pool_limit) {
    const RouteFacts &route = device.route(choice.route);
    if (size == 0 || size >= address_space)
        fail(UMSH_INVALID_ARGUMENT, "size is %zu; a binding has from 1 byte to the address space's %zu", size,
             address_space);
    if (alignment >= address_space)
        fail(UMSH_INVALID_ARGUMENT, "alignment is %zu, more than the address space", alignment);

    Order order{&choice, page_size};
    const size_t unit = std::max(page_bytes(page_size), route.granularity);
    order.alignment =
        std::max({alignment, route.offset_alignment, size < 4096 ? size_t{UMSH_LINE} : base_page()});
    order.block_size = std::max(unit, huge_page);
    order.span_size = round_up(size, order.alignment);
    // A hand-over acts on a whole mapping. Without room in the pool, each bind would pay for a whole block.
    order.shared = !route.needs_hand_over && order.span_size <= order.block_size / 2 &&
                   (control || pool_limit >= huge_page);
    if (!order.shared) {
        // Eight sizes to each doubling, so that the pool's blocks fit later binds.
        const size_t exact = round_up(size, unit);
        const size_t usual = round_up(exact, std::max(unit, std::bit_floor(exact) / 8));
        check_size(route, exact);
        order.alignment = std::max(order.alignment, base_page());
        order.span_size = order.block_size = usual <= std::min(pool_limit, route.max_size) ? usual : exact;
    }
    order.kind = kind_of(order, control);
    return order;
}

Block::~Block() {
    if (!on_runtime_heap || !mapping)
        return;
    // With the advice left on, each of malloc's later headers here would fault a huge page in.
    if (size >= huge_page)
        advise_page_size(mapping->host, size, UMSH_PAGES_BASE);
    madvise(mapping->host, size, MADV_DONTNEED);
}

PageFacts Block::page_facts(PageCensus &census) const {
    const std::lock_guard lock(facts_mutex_);
    if (now_ns() >= facts_.expiry_ns)
        facts_ = census.facts_of(mapping->host, size, ready_ns);
    return facts_;
}

BudgetClaim claim_for(const Order &order, uint64_t bytes) {
    const bool set_aside = order.page_size == UMSH_PAGES_1G ||
                           (order.page_size == UMSH_PAGES_2M && hugetlb_has(order.page_size, bytes));
    return BudgetClaim(set_aside ? 0 : bytes);
}

void create_block(Block &block, Device &device, const Order &order, Progress &progress) {
    const RouteChoice &choice = *order.choice;
    const RouteFacts &route = device.route(choice.route);
    block.shared = order.shared;
    if (route.own_pages) {
        block.pages = own_pages(order, route, progress);
        // A runtime that needs hand-overs may copy the pages as it maps them.
        if (order.fill != nullptr && !route.needs_hand_over)
            return map_while_filling(block, device, order);
        return map_pages(block, device, choice);
    }
    const BudgetClaim claim(order.block_size);
    block.on_runtime_heap = device.facts().kind == UMSH_DEVICE_CPU;
    const bool huge = block.on_runtime_heap && order.block_size >= huge_page;
    map_block(
        block, device, choice,
        {.size = order.block_size, .alignment = std::max(order.alignment, huge ? huge_page : base_page())});
    if (huge)
        advise_page_size(block.mapping->host, block.size, order.page_size);
    fault_in(block.mapping->host, block.size, &progress);
}

void map_pages(Block &block, Device &device, const RouteChoice &choice) {
    const Pages &pages = *block.pages;
    check_size(device.route(choice.route), pages.size);
    map_block(
        block, device, choice,
        {.size = pages.size, .pages = pages.address, .dma_buf = pages.dma_buf, .read_only = pages.read_only});
}

} // namespace umsh
