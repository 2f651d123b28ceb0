/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* See arch.h. */
#ifndef UMSH_ARCH_ARM64_H
#define UMSH_ARCH_ARM64_H

#include <linux/bitfield.h>
#include <linux/cache.h>
#include <asm/alternative.h>
#include <asm/cpufeature.h>
#include <asm/sysreg.h>

#define umsh_has_invalidate true
#define umsh_has_flush_all false

#define UMSH_CTR_DMINLINE GENMASK(19, 16)

static inline void umsh_maintain_line(enum umsh_cache_operation operation,
				      void *line)
{
	if (operation == UMSH_CACHE_CLEAN)
		asm volatile(ALTERNATIVE("dc cvac, %0", "dc civac, %0",
					 ARM64_WORKAROUND_CLEAN_CACHE)
			     :
			     : "r"(line)
			     : "memory");
	else if (operation == UMSH_CACHE_INVALIDATE)
		asm volatile("dc ivac, %0" : : "r"(line) : "memory");
	else
		asm volatile("dc civac, %0" : : "r"(line) : "memory");
}

/* The kernel has such loops, but does not export them. */
static inline void umsh_maintain(enum umsh_cache_operation operation,
				 void *start, size_t length)
{
	/* The smallest line of any core, and the largest. */
	const u64 geometry = read_sanitised_ftr_reg(SYS_CTR_EL0);
	const size_t step = 4 << FIELD_GET(UMSH_CTR_DMINLINE, geometry);
	const size_t granule = cache_line_size();
	void *whole_start = PTR_ALIGN(start, granule);
	void *whole_end = PTR_ALIGN_DOWN(start + length, granule);
	void *line;

	dsb(sy);
	for (line = PTR_ALIGN_DOWN(start, step); line < start + length;
	     line += step) {
		const bool shared = line < whole_start || line >= whole_end;

		if (shared && operation == UMSH_CACHE_INVALIDATE)
			umsh_maintain_line(UMSH_CACHE_CLEAN_INVALIDATE, line);
		else
			umsh_maintain_line(operation, line);
	}
	dsb(sy);
}

static inline void umsh_flush_all(void)
{
}

/* pgprot_noncached() is Device memory, which faults on unaligned accesses. */
static inline pgprot_t umsh_pgprot(enum umsh_memory_type type, pgprot_t prot)
{
	return type == UMSH_TYPE_WRITE_BACK ? prot : pgprot_writecombine(prot);
}

static inline void umsh_maintain_pages(enum umsh_cache_operation operation,
				       struct page **pages, int count)
{
	int i;

	for (i = 0; i < count; i++)
		umsh_maintain(operation, page_address(pages[i]), PAGE_SIZE);
}

/*
 * The linear map cannot change, so it is emptied from the caches and left
 * alone. Write-back pages need this too: until their zeros have reached memory,
 * invalidating would uncover what the last owner left there.
 */
static inline int umsh_set_type(enum umsh_memory_type type, struct page **pages,
				int count)
{
	umsh_maintain_pages(UMSH_CACHE_CLEAN_INVALIDATE, pages, count);
	return 0;
}

/* Drops the lines that speculation has fetched through the linear map. */
static inline int umsh_restore_type(enum umsh_memory_type type,
				    struct page **pages, int count)
{
	if (type != UMSH_TYPE_WRITE_BACK)
		umsh_maintain_pages(UMSH_CACHE_CLEAN_INVALIDATE, pages, count);
	return 0;
}

/* Three bits of an entry select one byte of the MAIR register. */
static inline enum umsh_memory_type umsh_pte_type(pte_t pte)
{
	const unsigned int index = FIELD_GET(PTE_ATTRINDX_MASK, pte_val(pte));

	switch ((read_sysreg(mair_el1) >> (8 * index)) & 0xff) {
	case MAIR_ATTR_NORMAL:
		return UMSH_TYPE_WRITE_BACK;
	case MAIR_ATTR_NORMAL_NC:
		return UMSH_TYPE_NORMAL_NON_CACHEABLE;
	default:
		return UMSH_TYPE_OTHER;
	}
}

/* Modules cannot reach the kernel's own tables. */
static inline enum umsh_memory_type umsh_direct_map_type(struct page *page)
{
	return UMSH_TYPE_UNKNOWN;
}

#endif
