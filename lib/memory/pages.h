// SPDX-License-Identifier: Apache-2.0
// Pages that no runtime has seen yet, whatever their source.
#pragma once

#include <cstddef>
#include <memory>

#include <umsh/attributes.h>

#include "parallel.h"

namespace umsh {

constexpr size_t mebibyte = size_t{1} << 20U;
constexpr size_t huge_page = 2 * mebibyte;

// `unit` is a power of two.
constexpr size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) & ~(unit - 1);
}

size_t base_page();

// In bytes. The default is the base page.
size_t page_bytes(umsh_page_size page_size);

class CpuAccess;

// A range of this process's address space. Each source of pages derives from it, and gives them back in its
// destructor. That runs once the runtime has let go of them, on any thread, and must release no handle.
class Pages {
public:
    Pages() = default;
    Pages(const Pages &) = delete;
    Pages &operator=(const Pages &) = delete;
    virtual ~Pages() = default;

    std::byte *address = nullptr;
    size_t size = 0;
    int dma_buf = -1;                      // for UMSH_ROUTE_DMA_BUF
    int export_fd = -1;                    // what umsh_export() duplicates
    std::shared_ptr<CpuAccess> cpu_access; // where the hand-overs must sync a dma-buf
    bool read_only = false;
    bool zeroed = false;
};

// Pages that are mapped once, by one of these calls, and unmapped at the end. No forked child inherits them.
class MappedPages : public Pages {
public:
    ~MappedPages() override;

    void map_private(size_t length, size_t alignment);

    // False if the kernel's pool has too few pages of `page` bytes.
    bool map_hugetlb(size_t length, size_t alignment, size_t page);

    // A file's own pages; writable unless `read_only` is set. The descriptor stays the caller's.
    void map_shared(int descriptor, uint64_t offset, size_t length, size_t alignment);

private:
    bool map_aligned(size_t length, size_t alignment, int protection, int flags, size_t page);
    void keep_from_children();
};

struct PageRequest {
    size_t size = 0;      // a multiple of the page size
    size_t alignment = 0; // a power of two, or 0
    umsh_page_size page_size{};
    umsh_cpu_cache cpu_cache{};
    Progress *progress = nullptr;
};

// Fresh, zeroed, faulted pages that a forked child does not inherit. The caller has claimed the budget.
std::unique_ptr<Pages> allocate_pages(const PageRequest &request);

// Whether the kernel has set enough huge pages aside, which it no longer counts as available memory.
bool hugetlb_has(umsh_page_size page_size, size_t size);

// Asks for transparent huge pages, or with UMSH_PAGES_BASE for none, in a range not yet faulted.
void advise_page_size(std::byte *address, size_t size, umsh_page_size page_size);

enum class Access { read, write };
enum class Populated {
    all,
    not_all,         // a touch would have raised SIGBUS
    drivers_mapping, // which the kernel neither populates nor pins
};

// Faults a range in, on this thread, without touching it.
Populated populate(std::byte *address, size_t size, Access access);

// Faults a writable range in, in parallel. Its contents stay as they are.
void fault_in(std::byte *address, size_t size, Progress *progress);

// In parallel.
void fill_with_zeros(std::byte *address, size_t size);

} // namespace umsh
