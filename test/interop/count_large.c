/* SPDX-License-Identifier: Apache-2.0 */
/* Preloaded, it counts the copies and allocations of 32 KiB or more in a process and its forked children. */
#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Other names of what is replaced here. */
void *mempcpy(void *to, const void *from, size_t size);
void bcopy(const void *from, void *to, size_t size);
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

enum { COPIES, ALLOCATIONS };
static unsigned long *counts;

static void count(int kind, size_t size) {
    if (size >= 32768 && counts != NULL)
        __atomic_fetch_add(&counts[kind], 1, __ATOMIC_RELAXED);
}

__attribute__((constructor)) static void begin(void) {
    counts = mmap(NULL, 2 * sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

__attribute__((destructor)) static void report(void) {
    fprintf(stderr, "large: %lu copies, %lu allocations\n", counts[COPIES], counts[ALLOCATIONS]);
}

/* PoCL "copies" a buffer onto itself at a hand-over, which moves nothing. */
void *memcpy(void *to, const void *from, size_t size) {
    count(COPIES, to != from ? size : 0);
    mempcpy(to, from, size);
    return to;
}

void *memmove(void *to, const void *from, size_t size) {
    count(COPIES, size);
    bcopy(from, to, size);
    return to;
}

void *malloc(size_t size) {
    count(ALLOCATIONS, size);
    return __libc_malloc(size);
}

void *calloc(size_t elements, size_t size) {
    count(ALLOCATIONS, elements * size);
    return __libc_calloc(elements, size);
}

int posix_memalign(void **result, size_t alignment, size_t size) {
    count(ALLOCATIONS, size);
    *result = __libc_memalign(alignment, size);
    return *result != NULL ? 0 : ENOMEM;
}

void *mmap64(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
    count(ALLOCATIONS, size);
    return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}
