/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/*
 * The interface of /dev/umsh_pages and /dev/umsh_cache.
 *
 * Every request begins with the version that its caller was built for, and
 * fails with EPROTO if that is not the module's. Unknown values and flags, and
 * output or reserved fields that are not zero, give EINVAL.
 */
#ifndef UMSH_IOCTL_H
#define UMSH_IOCTL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define UMSH_IOCTL_VERSION 1
#define UMSH_IOCTL_TYPE 0xD5

/* Both devices, in every version. Takes 0 and returns the module's version. */
#define UMSH_GET_VERSION _IO(UMSH_IOCTL_TYPE, 0x00)

enum umsh_memory_type {
	UMSH_TYPE_UNKNOWN = 0,
	UMSH_TYPE_WRITE_BACK = 1,
	UMSH_TYPE_WRITE_COMBINED = 2,
	UMSH_TYPE_UNCACHED = 3,
	/* Read back only: arm64's form of both of the two above. */
	UMSH_TYPE_NORMAL_NON_CACHEABLE = 4,
	/* Read back only: any other type, or more than one. */
	UMSH_TYPE_OTHER = 5,
};

#define UMSH_RUN_SIZE (2UL << 20)

/* Each UMSH_RUN_SIZE bytes are physically contiguous and aligned. */
#define UMSH_ALLOCATE_CONTIGUOUS 0x1

/**
 * struct umsh_pages_allocate - gives the descriptor its zeroed pages
 * @version: UMSH_IOCTL_VERSION
 * @type: write-back, write-combined or uncached
 * @size: whole pages, or whole runs if contiguous
 * @flags: UMSH_ALLOCATE_*
 *
 * mmap() with MAP_SHARED then maps them. They are freed once the descriptor,
 * its mappings and its dma-bufs are gone.
 *
 * EBUSY: the descriptor has pages already. EDQUOT: past the limit_mib
 * parameter. ENOMEM: the machine or the caller's cgroup lacks the memory.
 */
struct umsh_pages_allocate {
	__u32 version;
	__u32 type;
	__u64 size;
	__u64 flags;
};

#define UMSH_PAGES_ALLOCATE \
	_IOW(UMSH_IOCTL_TYPE, 0x10, struct umsh_pages_allocate)

/**
 * struct umsh_pages_query - reads a mapping back from the live page tables
 * @version: UMSH_IOCTL_VERSION
 * @reserved: 0
 * @address: page-aligned, in a mapping of this descriptor or of its dma-buf
 * @length: whole pages, within that mapping
 * @type: out: the type of the caller's entries
 * @direct_map_type: out: that of the kernel's entries; unknown on arm64
 * @contiguous_bytes: out: bytes that lie in whole runs
 *
 * ENODATA: the descriptor has no pages. EFAULT: the range is not such a
 * mapping. ENXIO: a page is not mapped now; touch it first.
 */
struct umsh_pages_query {
	__u32 version;
	__u32 reserved;
	__u64 address;
	__u64 length;
	__u32 type;
	__u32 direct_map_type;
	__u64 contiguous_bytes;
};

#define UMSH_PAGES_QUERY _IOWR(UMSH_IOCTL_TYPE, 0x11, struct umsh_pages_query)

/**
 * struct umsh_pages_export - returns a new close-on-exec dma-buf of the pages
 * @version: UMSH_IOCTL_VERSION
 * @reserved: 0
 *
 * ENODATA: the descriptor has no pages.
 */
struct umsh_pages_export {
	__u32 version;
	__u32 reserved;
};

#define UMSH_PAGES_EXPORT _IOW(UMSH_IOCTL_TYPE, 0x12, struct umsh_pages_export)

enum umsh_cache_operation {
	UMSH_CACHE_CLEAN = 1,
	UMSH_CACHE_CLEAN_INVALIDATE = 2,
	/* Loses unwritten stores, but for lines partly outside the range. */
	UMSH_CACHE_INVALIDATE = 3,
};

/**
 * struct umsh_cache_range - maintains a range to the point of coherency
 * @version: UMSH_IOCTL_VERSION
 * @operation: an enum umsh_cache_operation
 * @address: any byte of the caller's memory
 * @length: any number of bytes
 *
 * EFAULT: not readable RAM. For UMSH_CACHE_INVALIDATE, EOPNOTSUPP: not arm64;
 * EACCES: not a writable mapping from umsh_pages. After a failure, the start of
 * the range may have been done.
 */
struct umsh_cache_range {
	__u32 version;
	__u32 operation;
	__u64 address;
	__u64 length;
};

#define UMSH_CACHE_RANGE _IOW(UMSH_IOCTL_TYPE, 0x20, struct umsh_cache_range)

/**
 * struct umsh_cache_flush_all - cleans and invalidates every CPU's caches
 * @version: UMSH_IOCTL_VERSION
 * @reserved: 0
 *
 * EOPNOTSUPP: not x86. EPERM: the caller lacks CAP_SYS_ADMIN.
 */
struct umsh_cache_flush_all {
	__u32 version;
	__u32 reserved;
};

#define UMSH_CACHE_FLUSH_ALL \
	_IOW(UMSH_IOCTL_TYPE, 0x21, struct umsh_cache_flush_all)

#endif
