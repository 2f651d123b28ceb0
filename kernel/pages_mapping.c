// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/* Maps a buffer into a process, and reads the mapping back. */

#include <linux/export.h>
#include <linux/sched/signal.h>

#include "arch.h"
#include "pages.h"

/* Only after MADV_DONTNEED, or past the end of a mapping that has grown. */
static vm_fault_t fault(struct vm_fault *vmf)
{
	struct page *page = umsh_pages_lookup(vmf->vma, vmf->address);

	if (!page)
		return VM_FAULT_SIGBUS;
	get_page(page);
	vmf->page = page;
	return 0;
}

static const struct vm_operations_struct mapping_operations = {
	.fault = fault,
};

static struct umsh_buffer *buffer_of(struct vm_area_struct *vma)
{
	if (!vma || vma->vm_ops != &mapping_operations)
		return NULL;
	return vma->vm_private_data;
}

struct page *umsh_pages_lookup(struct vm_area_struct *vma,
			       unsigned long address)
{
	struct umsh_buffer *buffer = buffer_of(vma);
	pgoff_t index;

	if (!buffer)
		return NULL;
	index = vma->vm_pgoff + ((address - vma->vm_start) >> PAGE_SHIFT);
	return index < buffer->count ? buffer->pages[index] : NULL;
}
EXPORT_SYMBOL_GPL(umsh_pages_lookup);

/* Inserts pages, not frame numbers, which no driver or direct I/O could pin. */
int umsh_buffer_map(struct umsh_buffer *buffer, struct vm_area_struct *vma)
{
	unsigned long count = vma_pages(vma);

	/* A private copy would get this type without the direct map's change. */
	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if (vma->vm_pgoff > buffer->count ||
	    count > buffer->count - vma->vm_pgoff)
		return -EINVAL;

	vma->vm_ops = &mapping_operations;
	vma->vm_private_data = buffer;
	vma->vm_page_prot = umsh_pgprot(buffer->type, vma->vm_page_prot);
	return vm_insert_pages(vma, vma->vm_start,
			       buffer->pages + vma->vm_pgoff, &count);
}

struct walk {
	struct umsh_pages_query *query;
	bool started;
	unsigned long next_pfn;
	unsigned long run_pages; /* contiguous so far, from an aligned frame */
};

static void merge_type(__u32 *all, enum umsh_memory_type one, bool started)
{
	*all = !started || *all == one ? one : UMSH_TYPE_OTHER;
}

static int read_entry(pte_t *entry, unsigned long address, void *data)
{
	const pte_t pte = ptep_get(entry);
	const unsigned long pfn = pte_pfn(pte);
	struct walk *walk = data;
	struct umsh_pages_query *query = walk->query;

	if (!pte_present(pte))
		return -ENXIO;
	merge_type(&query->type, umsh_pte_type(pte), walk->started);
	merge_type(&query->direct_map_type,
		   umsh_direct_map_type(pfn_to_page(pfn)), walk->started);
	walk->started = true;

	if (IS_ALIGNED(pfn, UMSH_RUN_PAGES))
		walk->run_pages = 1;
	else if (walk->run_pages && pfn == walk->next_pfn)
		walk->run_pages++;
	else
		walk->run_pages = 0;
	walk->next_pfn = pfn + 1;
	if (walk->run_pages == UMSH_RUN_PAGES)
		query->contiguous_bytes += UMSH_RUN_SIZE;
	return 0;
}

static int read_entries(struct umsh_pages_query *query)
{
	struct walk walk = { .query = query };
	unsigned long done;
	int error = 0;

	for (done = 0; !error && done < query->length; done += UMSH_RUN_SIZE) {
		const unsigned long length =
			min_t(u64, query->length - done, UMSH_RUN_SIZE);

		/* The one walker that every supported kernel exports. */
		error = apply_to_page_range(current->mm, query->address + done,
					    length, read_entry, &walk);
		cond_resched();
	}
	return error;
}

int umsh_buffer_query(struct umsh_buffer *buffer,
		      struct umsh_pages_query *query)
{
	struct vm_area_struct *vma;
	int error = -EFAULT;

	if (mmap_read_lock_killable(current->mm))
		return -EINTR;
	vma = vma_lookup(current->mm, query->address);
	if (buffer_of(vma) == buffer &&
	    query->length <= vma->vm_end - query->address)
		error = read_entries(query);
	mmap_read_unlock(current->mm);
	return error;
}
