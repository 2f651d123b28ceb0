/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* The parts of umsh_pages, and the one call that umsh_cache makes into it. */
#ifndef UMSH_PAGES_H
#define UMSH_PAGES_H

#include <linux/kref.h>
#include <linux/mm.h>

#include "umsh_ioctl.h"

#define UMSH_RUN_PAGES (UMSH_RUN_SIZE >> PAGE_SHIFT)

/*
 * Never changes once created. The descriptor and each dma-buf hold a reference;
 * a mapping holds the file that it came from.
 */
struct umsh_buffer {
	struct kref references;
	enum umsh_memory_type type;
	unsigned long count;
	struct page **pages;
};

struct umsh_buffer *umsh_buffer_create(enum umsh_memory_type type,
				       unsigned long count, bool contiguous);
void umsh_buffer_put(struct umsh_buffer *buffer);

int umsh_buffer_map(struct umsh_buffer *buffer, struct vm_area_struct *vma);
int umsh_buffer_query(struct umsh_buffer *buffer,
		      struct umsh_pages_query *query);
int umsh_buffer_export(struct umsh_buffer *buffer);

/*
 * The page at @address, or NULL unless @vma maps a buffer there. Valid while
 * the caller holds the mmap lock.
 */
struct page *umsh_pages_lookup(struct vm_area_struct *vma,
			       unsigned long address);

#endif
