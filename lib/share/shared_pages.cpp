// SPDX-License-Identifier: Apache-2.0
#include "shared_pages.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>
#include <sys/mman.h>

#include <umsh/names.h>

#include "cpu_access.h"
#include "memfd.h"
#include "memory/budget.h"
#include "no_device.h"
#include "wait.h"

namespace umsh {
namespace {

constexpr uint64_t first_access_timeout_ns = 10 * UMSH_SECOND;

size_t absent_bytes(const Pages &pages) {
    std::array<unsigned char, 4096> resident{};
    const size_t step = resident.size() * base_page();
    size_t absent = 0;
    for (size_t offset = 0; offset < pages.size; offset += step) {
        const size_t length = std::min(step, pages.size - offset);
        if (mincore(pages.address + offset, length, resident.data()) != 0)
            fail_errno("cannot tell which of %zu bytes are resident", pages.size);
        absent += std::count_if(resident.begin(), resident.begin() + length / base_page(),
                                [](unsigned char page) { return page % 2 == 0; });
        // A sparse file can be of any size, so the refusal must not wait for the end.
        if (absent != 0 && offset / step % 64 == 63)
            const BudgetClaim trial(absent * base_page());
    }
    return absent * base_page();
}

} // namespace

SharedPages::Notice::~Notice() {
    if (callback != nullptr)
        callback(data);
}

SharedPages::~SharedPages() {
    cpu_access.reset();
    if (borrowed_)
        address = nullptr;
}

void SharedPages::borrow(std::byte *start, size_t length) {
    borrowed_ = true;
    address = start;
    size = length;
}

void SharedPages::map(int fd, uint64_t offset, size_t length, size_t alignment) try {
    // A memfd can have huge pages only at aligned addresses.
    map_shared(fd, offset, length, std::max(alignment, length >= huge_page ? huge_page : 0));
} catch (const Error &error) {
    if (error.system_error == EACCES || error.system_error == EPERM)
        fail(UMSH_UNSUPPORTED, "the descriptor's mode or seals do not allow %s",
             read_only ? "reading" : "writing; it can be imported read_only");
    throw;
}

void SharedPages::map_after_private_page(int fd, size_t length) {
    map_private(base_page() + length, 0);
    std::byte *shared = address + base_page();
    if (mmap(shared, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED ||
        madvise(shared, length, MADV_DONTFORK) != 0)
        fail_errno("cannot map %zu bytes of the descriptor", length);
}

const RouteChoice &choose_shared_route(umsh_context &context, RouteRequest request) {
    request.own_pages = true;
    const RouteChoice &choice =
        has_device(context) ? choose_route(context, request) : route_without_device(request);
    if (choice.backing == UMSH_BACKING_NO)
        fail(UMSH_UNSUPPORTED, "the %s route would copy the pages: %s", umsh_route_name(choice.route),
             choice.backing_method);
    return choice;
}

Ref<umsh_memory> bind_shared(umsh_context &context, std::unique_ptr<SharedPages> pages, size_t offset,
                             size_t size) {
    const RouteChoice &choice = pages->choice;
    const size_t alignment = context.device->route(choice.route).offset_alignment;
    if (offset % alignment != 0)
        fail(UMSH_UNSUPPORTED, "on the %s route a binding must begin at a multiple of %zu bytes",
             umsh_route_name(choice.route), alignment);
    return bind_pages(context, choice, std::move(pages), offset, size);
}

void begin_cpu_access(Pages &pages, const umsh_context &context) {
    pages.cpu_access = std::make_shared<CpuAccess>(duplicate(pages.dma_buf), pages.read_only);
    Wait wait(context, first_access_timeout_ns);
    pages.cpu_access->begin(wait);
}

bool fault_in_foreign(const Pages &pages) {
    std::optional<BudgetClaim> claim;
    if (const size_t absent = pages.dma_buf < 0 ? absent_bytes(pages) : 0; absent != 0)
        claim.emplace(absent);
    // Read faults map many resident pages at a time, but would give private memory only the zero page.
    const Populated outcome =
        populate(pages.address, pages.size, claim && !pages.read_only ? Access::write : Access::read);
    if (outcome == Populated::not_all)
        fail(UMSH_INVALID_ARGUMENT, "some of the %zu bytes lie past the end of their file, or have no page",
             pages.size);
    return outcome == Populated::all;
}

} // namespace umsh
