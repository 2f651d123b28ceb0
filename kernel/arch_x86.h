/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* See arch.h. */
#ifndef UMSH_ARCH_X86_H
#define UMSH_ARCH_X86_H

#include <linux/smp.h>
#include <asm/cacheflush.h>
#include <asm/msr.h>
#include <asm/set_memory.h>

#define umsh_has_invalidate false
#define umsh_has_flush_all true

static inline void umsh_maintain(enum umsh_cache_operation operation,
				 void *start, size_t length)
{
	const size_t step = boot_cpu_data.x86_clflush_size;
	void *line;

	if (operation != UMSH_CACHE_CLEAN) {
		clflush_cache_range(start, length);
		return;
	}
	mb(); /* The caller's stores may have gone through another address. */
	for (line = PTR_ALIGN_DOWN(start, step); line < start + length;
	     line += step)
		clwb(line);
	mb(); /* Only a fence waits for CLWB. */
}

static inline void umsh_flush_all(void)
{
	wbinvd_on_all_cpus();
}

static inline pgprot_t umsh_pgprot(enum umsh_memory_type type, pgprot_t prot)
{
	if (type == UMSH_TYPE_WRITE_COMBINED)
		return pgprot_writecombine(prot);
	if (type == UMSH_TYPE_UNCACHED)
		return pgprot_noncached(prot);
	return prot;
}

/* Two mappings of a page must not differ, so the direct map changes too. */
static inline int umsh_set_type(enum umsh_memory_type type, struct page **pages,
				int count)
{
	int i;

	if (type == UMSH_TYPE_WRITE_COMBINED)
		return set_pages_array_wc(pages, count);
	if (type == UMSH_TYPE_UNCACHED)
		return set_pages_array_uc(pages, count);

	/* A device that does not snoop must find the zeros too. */
	for (i = 0; i < count; i++)
		umsh_maintain(UMSH_CACHE_CLEAN, page_address(pages[i]),
			      PAGE_SIZE);
	return 0;
}

static inline int umsh_restore_type(enum umsh_memory_type type,
				    struct page **pages, int count)
{
	if (type == UMSH_TYPE_WRITE_BACK)
		return 0;
	return set_pages_array_wb(pages, count);
}

/* Three bits of an entry select one byte of the PAT register. */
static inline enum umsh_memory_type umsh_entry_type(pteval_t entry,
						    pteval_t pat_bit)
{
	const unsigned int index = (entry & _PAGE_PWT ? 1 : 0) |
				   (entry & _PAGE_PCD ? 2 : 0) |
				   (entry & pat_bit ? 4 : 0);

	switch ((native_read_msr(MSR_IA32_CR_PAT) >> (8 * index)) & 7) {
	case 6:
		return UMSH_TYPE_WRITE_BACK;
	case 1:
		return UMSH_TYPE_WRITE_COMBINED;
	case 0:
	case 7: /* UC-, the strongest type that Linux gives to RAM */
		return UMSH_TYPE_UNCACHED;
	default:
		return UMSH_TYPE_OTHER;
	}
}

static inline enum umsh_memory_type umsh_pte_type(pte_t pte)
{
	return umsh_entry_type(pte_flags(pte), _PAGE_PAT);
}

static inline enum umsh_memory_type umsh_direct_map_type(struct page *page)
{
	unsigned int level;
	pte_t *pte = lookup_address((unsigned long)page_address(page), &level);

	if (!pte)
		return UMSH_TYPE_UNKNOWN;
	return umsh_entry_type(pte_val(ptep_get(pte)), level == PG_LEVEL_4K ?
							       _PAGE_PAT :
							       _PAGE_PAT_LARGE);
}

#endif
