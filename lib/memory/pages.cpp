// SPDX-License-Identifier: Apache-2.0
#include "pages.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cinttypes>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

#include "error.h"
#include "extensions/module_pages.h"
#include "text_file.h"

namespace umsh {
namespace {

// For madvise. Newer than the oldest supported headers.
constexpr int advise_populate_read = 22;  // Linux 5.14
constexpr int advise_populate_write = 23; // Linux 5.14
constexpr int advise_collapse = 25;       // Linux 6.1

// Long enough to pay for a thread, and short enough for prompt progress and cancellation.
constexpr size_t page_step = 2 * huge_page;
constexpr unsigned most_page_threads = 16;

std::string hugetlb_directory(umsh_page_size page_size) {
    return "/sys/kernel/mm/hugepages/hugepages-" + std::to_string(page_bytes(page_size) / 1024) + "kB/";
}

// Calls body(address, length) for each step of a range.
template <typename Body>
void in_steps(std::byte *address, size_t size, const Body &body) {
    if (size <= page_step)
        return body(address, size);
    parallel_for((size + page_step - 1) / page_step, std::min(usable_cpus(), most_page_threads),
                 [&](size_t index) {
                     body(address + index * page_step, std::min(page_step, size - index * page_step));
                 });
}

// A fault locks only its own range, whereas populating takes the whole address space's lock, which each new
// thread needs too. From 16 threads that is several times faster.
void store_to_each_page(std::byte *address, size_t size) {
    const size_t page = base_page();
    for (size_t offset = 0; offset < size; offset += page)
        *static_cast<volatile std::byte *>(address + offset) = std::byte{0};
}

// Keeps the contents, and fails where a store would raise SIGBUS.
void populate_for_writing(std::byte *address, size_t size) {
    const Populated outcome = populate(address, size, Access::write);
    if (outcome == Populated::not_all)
        fail(UMSH_OUT_OF_MEMORY, "the kernel has no pages of this kind left for %zu bytes", size);
    for (size_t offset = 0; outcome == Populated::drivers_mapping && offset < size; offset += base_page()) {
        volatile std::byte *byte = address + offset;
        *byte = std::byte{*byte};
    }
}

void fault_with(void (*fault)(std::byte *, size_t), std::byte *address, size_t size, Progress *progress) {
    in_steps(address, size, [&](std::byte *begin, size_t length) {
        fault(begin, length);
        if (progress != nullptr)
            progress->advance(length);
    });
}

} // namespace

size_t base_page() {
    static const auto size = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    return size;
}

size_t page_bytes(umsh_page_size page_size) {
    if (page_size == UMSH_PAGES_1G)
        return 1024 * mebibyte;
    return page_size == UMSH_PAGES_2M ? huge_page : base_page();
}

MappedPages::~MappedPages() {
    if (address != nullptr)
        munmap(address, size);
}

bool MappedPages::map_aligned(size_t length, size_t alignment, int protection, int flags, size_t page) {
    // A hole is left above, which keeps the kernel from merging the range with a neighbour and so blurring
    // the count of its transparent huge pages.
    const size_t slack = alignment > page ? alignment : 0;
    void *mapped = mmap(nullptr, length + slack, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (mapped == MAP_FAILED)
        return false;
    const auto begin = reinterpret_cast<uintptr_t>(mapped);
    const size_t head = slack != 0 ? round_up(begin, alignment) - begin : 0;
    address = static_cast<std::byte *>(mapped) + head;
    size = length;
    if (head != 0)
        munmap(mapped, head);
    if (slack != 0)
        munmap(address + size, slack - head);
    return true;
}

// Copy-on-write would part the parent from the pages that the device has, or copy them all at each fork.
void MappedPages::keep_from_children() {
    if (madvise(address, size, MADV_DONTFORK) != 0)
        fail_errno("cannot keep %zu bytes from forked children", size);
}

void MappedPages::map_private(size_t length, size_t alignment) {
    if (!map_aligned(length, alignment, PROT_READ | PROT_WRITE, 0, base_page()))
        fail_errno("cannot map %zu bytes aligned to %zu", length, alignment);
    keep_from_children();
}

bool MappedPages::map_hugetlb(size_t length, size_t alignment, size_t page) {
    const int flags = MAP_HUGETLB | std::countr_zero(page) << MAP_HUGE_SHIFT;
    if (!map_aligned(length, alignment, PROT_READ | PROT_WRITE, flags, page))
        return false;
    keep_from_children();
    return true;
}

void MappedPages::map_shared(int descriptor, uint64_t offset, size_t length, size_t alignment) {
    const int protection = read_only ? PROT_READ : PROT_READ | PROT_WRITE;
    if (!map_aligned(length, alignment, PROT_NONE, MAP_NORESERVE, base_page()) ||
        mmap(address, size, protection, MAP_SHARED | MAP_FIXED, descriptor, static_cast<off_t>(offset)) ==
            MAP_FAILED)
        fail_errno("cannot map %zu bytes at offset %" PRIu64 " of the descriptor", length, offset);
    keep_from_children();
}

std::unique_ptr<Pages> allocate_pages(const PageRequest &request) {
    if (request.cpu_cache > UMSH_CPU_CACHE_WRITE_BACK)
        return std::make_unique<ModulePages>(request);

    const size_t page = page_bytes(request.page_size);
    const bool huge = request.page_size != UMSH_PAGES_BASE && request.size >= huge_page;
    const size_t alignment = std::max({request.alignment, page, huge ? huge_page : 0});
    auto pages = std::make_unique<MappedPages>();

    const bool hugetlb =
        request.page_size >= UMSH_PAGES_2M && pages->map_hugetlb(request.size, alignment, page);
    if (request.page_size == UMSH_PAGES_1G && !hugetlb)
        fail(UMSH_UNSUPPORTED, "the kernel has fewer than %zu free pages of 1 GiB; raise %snr_hugepages",
             request.size / page, hugetlb_directory(request.page_size).c_str());
    if (!hugetlb)
        pages->map_private(request.size, alignment);
    if (!hugetlb && (huge || request.page_size == UMSH_PAGES_BASE))
        advise_page_size(pages->address, pages->size, request.page_size);

    fault_with(hugetlb ? populate_for_writing : store_to_each_page, pages->address, pages->size,
               request.progress);
    // Tries harder where a fault found no huge page. The caller reads the outcome back.
    if (request.page_size == UMSH_PAGES_2M && !hugetlb)
        madvise(pages->address, pages->size, advise_collapse);
    pages->zeroed = true;
    return pages;
}

bool hugetlb_has(umsh_page_size page_size, size_t size) {
    const std::string directory = hugetlb_directory(page_size);
    return read_field(directory + "free_hugepages").value_or(0) >=
           read_field(directory + "resv_hugepages").value_or(0) + size / page_bytes(page_size);
}

void advise_page_size(std::byte *address, size_t size, umsh_page_size page_size) {
    const auto begin = reinterpret_cast<uintptr_t>(address);
    const size_t head = round_up(begin, base_page()) - begin;
    // It fails only where there are no transparent huge pages.
    if (size > head)
        madvise(address + head, (size - head) / base_page() * base_page(),
                page_size == UMSH_PAGES_BASE ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
}

Populated populate(std::byte *address, size_t size, Access access) {
    if (TEMP_FAILURE_RETRY(madvise(
            address, size, access == Access::write ? advise_populate_write : advise_populate_read)) == 0)
        return Populated::all;
    if (errno == EINVAL)
        return Populated::drivers_mapping;
    if (errno != EFAULT && errno != EHWPOISON)
        fail_errno("cannot fault %zu bytes in", size);
    return Populated::not_all;
}

void fault_in(std::byte *address, size_t size, Progress *progress) {
    fault_with(populate_for_writing, address, size, progress);
}

void fill_with_zeros(std::byte *address, size_t size) {
    in_steps(address, size, [](std::byte *begin, size_t length) { std::memset(begin, 0, length); });
}

} // namespace umsh
