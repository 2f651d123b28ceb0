// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/* Allocates, limits and frees a buffer's pages. */

#include <linux/moduleparam.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "arch.h"
#include "pages.h"

/* Charged to the caller's cgroup, and refused rather than killed for. */
#define UMSH_GFP (GFP_KERNEL_ACCOUNT | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

/* Changing types interrupts every CPU: do so rarely, yet never for long. */
#define UMSH_BATCH_PAGES (8 * UMSH_RUN_PAGES)

static unsigned int limit_mib;
module_param(limit_mib, uint, 0644);
MODULE_PARM_DESC(limit_mib, "Most MiB for all users together (0: half of RAM)");

static DEFINE_SPINLOCK(used_lock);
static unsigned long used_pages;

static int refuse_setting(const char *value, const struct kernel_param *param)
{
	return -EPERM;
}

static const struct kernel_param_ops report_only = {
	.set = refuse_setting,
	.get = param_get_ulong,
};
module_param_cb(used_pages, &report_only, &used_pages, 0444);
MODULE_PARM_DESC(used_pages, "Pages allocated now (read-only)");

static bool reserve(unsigned long count)
{
	const unsigned long mib = READ_ONCE(limit_mib);
	const unsigned long limit = mib ? mib << (20 - PAGE_SHIFT) :
					  totalram_pages() / 2;
	bool fits;

	spin_lock(&used_lock);
	fits = count <= limit && used_pages <= limit - count;
	if (fits)
		used_pages += count;
	spin_unlock(&used_lock);
	return fits;
}

static void unreserve(unsigned long count)
{
	spin_lock(&used_lock);
	used_pages -= count;
	spin_unlock(&used_lock);
}

static void put_pages(struct page **pages, unsigned long count)
{
	while (count--)
		put_page(pages[count]);
}

/* Split, so that each page can be mapped, pinned and freed by itself. */
static bool allocate_block(struct page **pages, unsigned int order, gfp_t gfp)
{
	struct page *first = alloc_pages(gfp | __GFP_ZERO, order);
	unsigned long i;

	if (!first)
		return false;
	split_page(first, order);
	for (i = 0; i < 1UL << order; i++)
		pages[i] = first + i;
	return true;
}

/* Takes whole runs whenever they are free: they break up less direct map. */
static int allocate_batch(struct page **pages, int count, bool contiguous)
{
	const gfp_t run_gfp = contiguous ? UMSH_GFP :
					   UMSH_GFP & ~__GFP_DIRECT_RECLAIM;
	int done = 0;

	while (count - done >= UMSH_RUN_PAGES &&
	       allocate_block(pages + done, ilog2(UMSH_RUN_PAGES), run_gfp))
		done += UMSH_RUN_PAGES;
	while (!contiguous && done < count &&
	       allocate_block(pages + done, 0, UMSH_GFP))
		done++;
	if (done == count)
		return 0;
	put_pages(pages, done);
	return -ENOMEM;
}

/*
 * A page that a driver still pins outlives this, as ordinary memory. One whose
 * type cannot be restored is lost: the allocator must never see it.
 */
static void free_batch(enum umsh_memory_type type, struct page **pages,
		       int count)
{
	if (!WARN_ON_ONCE(umsh_restore_type(type, pages, count)))
		put_pages(pages, count);
}

static int batch_size(unsigned long done, unsigned long count)
{
	return min(count - done, UMSH_BATCH_PAGES);
}

static void destroy(struct umsh_buffer *buffer)
{
	unsigned long done;

	for (done = 0; done < buffer->count; done += UMSH_BATCH_PAGES) {
		free_batch(buffer->type, buffer->pages + done,
			   batch_size(done, buffer->count));
		cond_resched();
	}
	kvfree(buffer->pages);
	kfree(buffer);
}

static int fill(struct umsh_buffer *buffer, unsigned long count,
		bool contiguous)
{
	buffer->pages = kvmalloc_array(count, sizeof(*buffer->pages), UMSH_GFP);
	if (!buffer->pages)
		return -ENOMEM;

	while (buffer->count < count) {
		struct page **pages = buffer->pages + buffer->count;
		const int batch = batch_size(buffer->count, count);
		int error;

		if (fatal_signal_pending(current))
			return -EINTR;
		error = allocate_batch(pages, batch, contiguous);
		if (error)
			return error;
		buffer->count += batch;
		error = umsh_set_type(buffer->type, pages, batch);
		if (error)
			return error;
		cond_resched();
	}
	return 0;
}

struct umsh_buffer *umsh_buffer_create(enum umsh_memory_type type,
				       unsigned long count, bool contiguous)
{
	struct umsh_buffer *buffer;
	int error = -ENOMEM;

	/* kvmalloc() warns of a page array past 2 GiB. */
	if (count > INT_MAX / sizeof(struct page *) || !reserve(count))
		return ERR_PTR(-EDQUOT);

	buffer = kzalloc(sizeof(*buffer), UMSH_GFP);
	if (buffer) {
		kref_init(&buffer->references);
		buffer->type = type;
		error = fill(buffer, count, contiguous);
		if (!error)
			return buffer;
		destroy(buffer);
	}
	unreserve(count);
	return ERR_PTR(error);
}

static void release(struct kref *references)
{
	struct umsh_buffer *buffer =
		container_of(references, struct umsh_buffer, references);
	const unsigned long count = buffer->count;

	destroy(buffer);
	unreserve(count);
}

void umsh_buffer_put(struct umsh_buffer *buffer)
{
	kref_put(&buffer->references, release);
}
