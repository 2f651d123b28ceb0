// SPDX-License-Identifier: Apache-2.0
#include "export.h"

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>

#include "arguments.h"
#include "control/control.h"
#include "extensions/module_pages.h"
#include "memfd.h"
#include "memory/budget.h"
#include "plan/request.h"
#include "shared_pages.h"

namespace umsh {
namespace {

std::unique_ptr<SharedPages> memfd_pages(const RouteChoice &choice, const PageRequest &request) {
    check_memfd_cache(request.cpu_cache);
    const bool hugetlb = request.page_size >= UMSH_PAGES_2M;
    if (hugetlb && !hugetlb_has(request.page_size, request.size))
        fail(UMSH_UNSUPPORTED,
             "exportable huge pages come from the kernel's pool, which lacks %zu bytes of them; reserve some "
             "in /sys/kernel/mm/hugepages",
             request.size);
    const BudgetClaim claim(hugetlb ? 0 : request.size);
    auto pages = std::make_unique<SharedPages>(choice);
    pages->descriptor = create_memfd(request.size, request.page_size);
    pages->export_fd = pages->descriptor.get();
    pages->zeroed = true;
    pages->map(pages->export_fd, 0, request.size, std::max(request.alignment, page_bytes(request.page_size)));
    if (!hugetlb)
        advise_page_size(pages->address, pages->size, request.page_size);
    fault_in(pages->address, pages->size, request.progress);
    return pages;
}

// The CPU and the GPU keep the memfd's mapping, since no driver can pin udmabuf's own.
std::unique_ptr<Pages> udmabuf_pages(const RouteChoice &choice, const PageRequest &request,
                                     const std::string &module_refusal) {
    const Descriptor udmabuf(open("/dev/udmabuf", O_RDWR | O_CLOEXEC));
    if (!udmabuf)
        fail(UMSH_UNSUPPORTED, "a dma-buf needs /dev/udmabuf (%s) or umsh_pages (%s)", std::strerror(errno),
             module_refusal.c_str());
    std::unique_ptr<SharedPages> pages = memfd_pages(choice, request);
    const udmabuf_create create{.memfd = static_cast<uint32_t>(pages->export_fd),
                                .flags = UDMABUF_FLAGS_CLOEXEC,
                                .size = pages->size};
    Descriptor dma_buf(ioctl(udmabuf.get(), UDMABUF_CREATE, &create));
    if (!dma_buf && errno == EINVAL)
        fail(UMSH_UNSUPPORTED,
             "udmabuf refuses these %zu bytes; see /sys/module/udmabuf/parameters/size_limit_mb",
             pages->size);
    if (!dma_buf)
        fail_errno("udmabuf cannot make a dma-buf of %zu bytes", pages->size);
    pages->descriptor = std::move(dma_buf);
    pages->dma_buf = pages->descriptor.get();
    return pages;
}

// umsh_pages comes first: it has every cache type, and an importer's GPU can pin its pages.
std::unique_ptr<Pages> dma_buf_pages(const umsh_context &context, const RouteChoice &choice,
                                     const PageRequest &request) {
    const std::string refusal =
        request.page_size >= UMSH_PAGES_2M ? "it has no huge pages" : module_pages_refusal();
    std::unique_ptr<Pages> pages;
    if (refusal.empty()) {
        const BudgetClaim claim(request.size);
        pages = std::make_unique<ModulePages>(request, true);
    } else {
        pages = udmabuf_pages(choice, request, refusal);
    }
    pages->export_fd = pages->dma_buf;
    begin_cpu_access(*pages, context);
    return pages;
}

} // namespace

Ref<umsh_memory> bind_exportable(umsh_context &context, size_t size, const umsh_bind_options &options) {
    const RouteChoice &choice =
        choose_shared_route(context, {options.purpose, options.route, options.attributes});
    const umsh_page_size page_size = options.attributes.page_size;
    // With no pool, an order is for a block of its own and no larger than it must be.
    const Order order = make_order(*context.device, choice, size, options.alignment, page_size, false, 0);
    Progress progress(options.progress, options.progress_data, size);
    const PageRequest request{order.block_size, order.alignment, page_size, choice.effective.cpu_cache,
                              &progress};
    Ref<umsh_memory> memory = context.pool.with_room(order.block_size, [&] {
        return bind_pages(context, choice,
                          options.exportable == UMSH_EXPORT_DMA_BUF ? dma_buf_pages(context, choice, request)
                                                                    : memfd_pages(choice, request),
                          0, size);
    });
    memory->requested = options.attributes;
    return memory;
}

} // namespace umsh

umsh_status umsh_export(const umsh_object *object, int *fd) {
    using namespace umsh;
    return guard([&] {
        int &result = required(fd, "fd") = -1;
        const Pages *pages = binding_of(checked_object(object)).pages();
        if (pages == nullptr || pages->export_fd < 0)
            fail(UMSH_INVALID_STATE, "the object was not made with the option `exportable`");
        result = duplicate(pages->export_fd).leak();
    });
}
