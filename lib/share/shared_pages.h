// SPDX-License-Identifier: Apache-2.0
// Pages that other processes or devices can have too: imports, and exportable objects.
#pragma once

#include <umsh/share.h>

#include "descriptor.h"
#include "memory/memory.h"

namespace umsh {

class SharedPages final : public MappedPages {
public:
    explicit SharedPages(const RouteChoice &planned) : choice(planned) {}
    ~SharedPages() override;

    // One of these sets the range. The first leaves it mapped at the end.
    void borrow(std::byte *start, size_t length);
    void map(int fd, uint64_t offset, size_t length, size_t alignment);
    void map_after_private_page(int fd, size_t length);

    // First, so that it is given last.
    struct Notice {
        ~Notice();

        umsh_release_callback callback = nullptr;
        void *data = nullptr;
    } released;

    RouteChoice choice;    // the plan's, less what does not hold for these pages
    Descriptor descriptor; // behind `export_fd` or `dma_buf`

private:
    bool borrowed_ = false;
};

// A route that takes pages from elsewhere without a copy. Fails as unsupported if there is none.
const RouteChoice &choose_shared_route(umsh_context &context, RouteRequest request);

Ref<umsh_memory> bind_shared(umsh_context &context, std::unique_ptr<SharedPages> pages, size_t offset,
                             size_t size);

// For pages that have a dma_buf: begins the CPU's access, which the hand-overs bracket from then on.
void begin_cpu_access(Pages &pages, const umsh_context &context);

// Faults in pages from elsewhere, within the budget. False for a driver's mapping, which cannot be pinned.
bool fault_in_foreign(const Pages &pages);

} // namespace umsh
