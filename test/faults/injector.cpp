// SPDX-License-Identifier: Apache-2.0
#include "injector.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <new>

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stand_in/machine.h"

extern "C" [[gnu::weak]] void __lsan_ignore_object(const void *block);

namespace faults {
namespace {

std::atomic<bool> armed;
std::atomic<Mode> armed_mode;
std::atomic<int64_t> calls_left;
std::atomic<const char *> first_function;
std::atomic<Point> first_point;
std::atomic<int64_t> heap_blocks;
std::atomic<int64_t> mapped_pages;

bool fails(Point point, const char *function) {
    if (!armed || (point != driver_call && stand_in::inside()))
        return false;
    const Mode mode = armed_mode;
    if ((mode == Mode::device_lost && point != driver_call) || (mode == Mode::error && point == allocation))
        return false;
    const int64_t left = --calls_left;
    if (left == 0) {
        first_point = point;
        first_function = function;
    }
    return left == 0 || (left < 0 && mode == Mode::exhaustion);
}

stand_in::Failure decide(std::string_view function) {
    using stand_in::Failure;
    if (!fails(driver_call, function.data()))
        return Failure::none;
    const Mode mode = armed_mode;
    return mode == Mode::device_lost ? Failure::device_lost
           : mode == Mode::error     ? Failure::unknown
                                     : Failure::out_of_memory;
}

bool system_call_fails(Point point, const char *function) {
    if (!fails(point, function))
        return false;
    errno = armed_mode == Mode::error ? EIO : ENOMEM;
    return true;
}

// Lies just before each block, since a stand-in may free what the program allocated, or the reverse.
struct Header {
    void *start;
    bool counted;
};

void *allocate(size_t size, size_t alignment) {
    alignment = std::max(alignment, sizeof(Header));
    void *start = nullptr;
    if (fails(allocation, "operator new") || posix_memalign(&start, alignment, alignment + size) != 0)
        throw std::bad_alloc();
    if (__lsan_ignore_object != nullptr) // the sweep counts these itself, and knows which may be left
        __lsan_ignore_object(start);
    auto *block = reinterpret_cast<Header *>(static_cast<char *>(start) + alignment);
    block[-1] = {start, !stand_in::inside()};
    heap_blocks += block[-1].counted ? 1 : 0;
    return block;
}

void *allocate_or_null(size_t size) noexcept try {
    return allocate(size, 0);
} catch (const std::bad_alloc &) {
    return nullptr;
}

void deallocate(void *block) noexcept {
    if (block == nullptr)
        return;
    const Header header = static_cast<Header *>(block)[-1];
    heap_blocks -= header.counted ? 1 : 0;
    std::free(header.start);
}

void count_pages(size_t length, int sign) {
    if (!stand_in::inside())
        mapped_pages += sign * static_cast<int64_t>((length + getpagesize() - 1) / getpagesize());
}

} // namespace

void arm(Mode mode, uint64_t nth) {
    stand_in::inject(decide);
    first_function = nullptr;
    armed_mode = mode;
    calls_left = static_cast<int64_t>(nth);
    armed = true;
}

Injected disarm() {
    armed = false;
    return {first_function, first_point};
}

Holdings holdings() {
    constexpr int beyond_any_in_use = 64;
    int64_t descriptors = 0;
    for (int descriptor = 0; descriptor < beyond_any_in_use; ++descriptor)
        descriptors += fcntl(descriptor, F_GETFD) >= 0 ? 1 : 0;
    return {heap_blocks, mapped_pages, descriptors};
}

} // namespace faults

// A sanitizer would supply any of these that were left out, and then free the blocks itself.
// clang-format off
void *operator new(size_t size) { return faults::allocate(size, 0); }
void *operator new[](size_t size) { return faults::allocate(size, 0); }
void *operator new(size_t size, const std::nothrow_t &) noexcept { return faults::allocate_or_null(size); }
void *operator new[](size_t size, const std::nothrow_t &) noexcept { return faults::allocate_or_null(size); }
void *operator new(size_t size, std::align_val_t to) { return faults::allocate(size, size_t(to)); }
void *operator new[](size_t size, std::align_val_t to) { return faults::allocate(size, size_t(to)); }
void operator delete(void *block) noexcept { faults::deallocate(block); }
void operator delete[](void *block) noexcept { faults::deallocate(block); }
void operator delete(void *block, size_t) noexcept { faults::deallocate(block); }
void operator delete[](void *block, size_t) noexcept { faults::deallocate(block); }
void operator delete(void *block, std::align_val_t) noexcept { faults::deallocate(block); }
void operator delete[](void *block, std::align_val_t) noexcept { faults::deallocate(block); }
void operator delete(void *block, size_t, std::align_val_t) noexcept { faults::deallocate(block); }
void operator delete[](void *block, size_t, std::align_val_t) noexcept { faults::deallocate(block); }
// clang-format on

// Every argument of these functions is an integer or a pointer, so each travels in a register of its own.
#define REAL(symbol, Result)                                                                                 \
    static const auto real =                                                                                 \
        reinterpret_cast<Result (*)(long, long, long, long, long, long)>(dlsym(RTLD_NEXT, #symbol))

#define INTERPOSE(symbol, Result, failure)                                                                   \
    Result faulty_##symbol(long, long, long, long, long, long) asm(#symbol);                                 \
    Result faulty_##symbol(long a, long b, long c, long d, long e, long f) {                                 \
        REAL(symbol, Result);                                                                                \
        return faults::system_call_fails(faults::system_call, #symbol) ? (failure) : real(a, b, c, d, e, f); \
    }

INTERPOSE(eventfd, int, -1)
INTERPOSE(fcntl64, int, -1)
INTERPOSE(fopen64, FILE *, nullptr)
INTERPOSE(fstat64, int, -1)
INTERPOSE(fstatfs64, int, -1)
INTERPOSE(ftruncate64, int, -1)
INTERPOSE(madvise, int, -1)
INTERPOSE(memfd_create, int, -1)
INTERPOSE(mincore, int, -1)
INTERPOSE(open64, int, -1)
INTERPOSE(poll, int, -1)
INTERPOSE(pread64, ssize_t, -1)
INTERPOSE(process_vm_readv, ssize_t, -1)
INTERPOSE(pthread_create, int, EAGAIN)
INTERPOSE(sched_getaffinity, int, -1)
INTERPOSE(stat64, int, -1)

// Reading the first line allocates. The headers choose between these two names.
#define INTERPOSE_LINE_READER(symbol)                                                                        \
    ssize_t faulty_##symbol(char **, long, long, long) asm(#symbol);                                         \
    ssize_t faulty_##symbol(char **line, long b, long c, long d) {                                           \
        REAL(symbol, ssize_t);                                                                               \
        return *line == nullptr && faults::system_call_fails(faults::allocation, #symbol)                    \
                   ? -1                                                                                      \
                   : real(reinterpret_cast<long>(line), b, c, d, 0, 0);                                      \
    }

INTERPOSE_LINE_READER(__getdelim)
INTERPOSE_LINE_READER(getline)

void *faulty_mmap(long, long, long, long, long, long) asm("mmap64");
void *faulty_mmap(long address, long length, long protection, long flags, long descriptor, long offset) {
    REAL(mmap64, void *);
    if (faults::system_call_fails(faults::mapping, "mmap"))
        return MAP_FAILED;
    void *mapped = real(address, length, protection, flags, descriptor, offset);
    if (mapped != MAP_FAILED && (flags & MAP_FIXED) == 0)
        faults::count_pages(length, 1);
    return mapped;
}

int counting_munmap(long, long) asm("munmap");
int counting_munmap(long address, long length) {
    REAL(munmap, int);
    faults::count_pages(length, -1);
    return real(address, length, 0, 0, 0, 0);
}
