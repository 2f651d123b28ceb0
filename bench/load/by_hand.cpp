// SPDX-License-Identifier: Apache-2.0
#include "load/by_hand.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <future>
#include <sys/mman.h>
#include <system_error>

#include "launch/vendor.h"

namespace bench::load {
namespace {

// Direct reads take whole pages, for which each file's place has room.
void read_piece(const OpenFile &in, const File &file, void *memory, size_t begin, size_t end) {
    while (begin < end) {
        const ssize_t got = pread(in.descriptor, static_cast<char *>(memory) + file.offset + begin,
                                  round_up(end - begin, page), static_cast<off_t>(begin));
        expect(got > 0, "read", file.path);
        begin += static_cast<size_t>(got);
    }
}

Buffer map(size_t size, int protection, int flags, int descriptor) {
    void *address = mmap(nullptr, size, protection, flags, descriptor, 0);
    expect(address != MAP_FAILED, "map", "memory");
    return {address, [size](void *mapped) { munmap(mapped, size); }};
}

#ifdef HAVE_CUDA
Buffer registered(const Buffer &pages, size_t size, bool read_only) {
    CUDA_CALL(cuMemHostRegister, pages.get(), size,
              CU_MEMHOSTREGISTER_DEVICEMAP | (read_only ? CU_MEMHOSTREGISTER_READ_ONLY : 0));
    return {pages.get(), [pages](void *address) { CUDA_FUNCTION(cuMemHostUnregister)(address); }};
}
#endif

} // namespace

void expect(bool succeeded, const char *action, const std::string &path) {
    if (!succeeded)
        throw std::system_error(errno, std::generic_category(), std::string("cannot ") + action + " " + path);
}

OpenFile::OpenFile(const std::string &path, int flags)
    : descriptor(open(path.c_str(), flags | O_CLOEXEC, 0644)) {
    expect(descriptor >= 0, "open", path);
}

void read_in_parallel(const DataSet &data, void *memory, unsigned threads, size_t piece, int flags) {
    // One file is shared out in pieces, and many file by file.
    const File &first = data.files.front();
    const auto shared = data.files.size() == 1 ? std::make_unique<OpenFile>(first.path, flags) : nullptr;
    const size_t count = shared ? round_up(first.size, piece) / piece : data.files.size();
    std::atomic<size_t> next = 0;
    const auto work = [&] {
        for (size_t index = next++; index < count; index = next++)
            if (shared) {
                read_piece(*shared, first, memory, index * piece, std::min((index + 1) * piece, first.size));
            } else {
                const File &file = data.files[index];
                read_piece(OpenFile(file.path, flags), file, memory, 0, file.size);
            }
    };
    std::vector<std::future<void>> others(threads - 1);
    for (std::future<void> &other : others)
        other = std::async(std::launch::async, work);
    work();
    for (std::future<void> &other : others)
        other.get();
}

Buffer load_into_huge_pages(const DataSet &data, [[maybe_unused]] bool cuda, int flags) {
    constexpr size_t huge = 2 * mib;
    const Buffer mapped = map(data.span + huge, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    Buffer pages(mapped, reinterpret_cast<void *>(round_up(reinterpret_cast<uintptr_t>(mapped.get()), huge)));
    madvise(pages.get(), data.span, MADV_HUGEPAGE);
    read_in_parallel(data, pages.get(), 16, 2 * huge, flags);
#ifdef HAVE_CUDA
    if (cuda)
        return registered(pages, data.span, false);
#endif
    return pages;
}

#ifdef HAVE_CUDA

Buffer load_into_pinned_memory(const DataSet &data) {
    Buffer pinned = launch::cuda_pinned(data.span, CU_MEMHOSTALLOC_DEVICEMAP);
    read_in_parallel(data, pinned.get(), 1, data.span, O_RDONLY);
    return pinned;
}

std::shared_ptr<uint64_t> map_and_register(const File &file) {
    const size_t size = round_up(file.size, page);
    const Buffer pages =
        map(size, PROT_READ, MAP_SHARED | MAP_POPULATE, OpenFile(file.path, O_RDONLY).descriptor);
    const auto both = std::make_shared<std::pair<Buffer, uint64_t>>(registered(pages, size, true), 0);
    CUdeviceptr device = 0;
    CUDA_CALL(cuMemHostGetDevicePointer, &device, pages.get(), 0);
    both->second = device;
    return {both, &both->second};
}

#endif

} // namespace bench::load
