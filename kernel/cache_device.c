// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/* /dev/umsh_cache: CPU cache maintenance. It keeps nothing between calls. */

#include <linux/capability.h>
#include <linux/compat.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

#include "arch.h"
#include "pages.h"
#include "request.h"

#define UMSH_BATCH_PAGES 64

/* Does the part of [address, end) that lies in @page; returns its length. */
static size_t maintain_page(enum umsh_cache_operation operation,
			    struct page *page, unsigned long address,
			    unsigned long end)
{
	const size_t offset = offset_in_page(address);
	const size_t length = min(end - address, PAGE_SIZE - offset);

	umsh_maintain(operation, page_address(page) + offset, length);
	return length;
}

/* Cleaning loses nothing, so any page that the caller can read will do. */
static int clean_batch(enum umsh_cache_operation operation,
		       unsigned long address, unsigned long end)
{
	struct page *pages[UMSH_BATCH_PAGES];
	const int wanted = PFN_UP(end) - PFN_DOWN(address);
	int count, i, error;

	count = get_user_pages_fast(address & PAGE_MASK, wanted, 0, pages);
	if (count < 0)
		return count;
	error = count == wanted ? 0 : -EFAULT;
	for (i = 0; i < count; i++) {
		/* A driver can map RAM that the kernel itself does not. */
		if (!virt_addr_valid(page_address(pages[i])))
			error = -EFAULT;
		if (!error)
			address += maintain_page(operation, pages[i], address,
						 end);
		put_page(pages[i]);
	}
	return error;
}

/*
 * Invalidating turns lines back to what memory holds. Under a page that the
 * kernel has just zeroed or filled, that is its last owner's data. So only the
 * pages of umsh_pages qualify, whose zeros reached memory before anyone could
 * map them, and only through a mapping that could overwrite them anyway.
 */
static int invalidate_batch(unsigned long address, unsigned long end)
{
	int error = 0;

	if (mmap_read_lock_killable(current->mm))
		return -EINTR;
	while (address < end) {
		struct vm_area_struct *vma = vma_lookup(current->mm, address);
		struct page *page = umsh_pages_lookup(vma, address);

		if (!page || !(vma->vm_flags & VM_WRITE)) {
			error = vma ? -EACCES : -EFAULT;
			break;
		}
		address += maintain_page(UMSH_CACHE_INVALIDATE, page, address,
					 end);
	}
	mmap_read_unlock(current->mm);
	return error;
}

static int maintain_range(enum umsh_cache_operation operation,
			  unsigned long address, unsigned long end)
{
	int error = 0;

	while (!error && address < end) {
		const unsigned long next =
			min(end, (address & PAGE_MASK) +
					 UMSH_BATCH_PAGES * PAGE_SIZE);

		if (fatal_signal_pending(current))
			return -EINTR;
		if (operation == UMSH_CACHE_INVALIDATE)
			error = invalidate_batch(address, next);
		else
			error = clean_batch(operation, address, next);
		address = next;
		cond_resched();
	}
	return error;
}

static long range(const void __user *argument)
{
	struct umsh_cache_range request;
	unsigned long address;
	int error;

	error = umsh_read_request(&request, sizeof(request), argument);
	if (error)
		return error;
	if (request.operation < UMSH_CACHE_CLEAN ||
	    request.operation > UMSH_CACHE_INVALIDATE)
		return -EINVAL;
	if (request.operation == UMSH_CACHE_INVALIDATE && !umsh_has_invalidate)
		return -EOPNOTSUPP;

	address = untagged_addr(request.address);
	if (address > TASK_SIZE_MAX || request.length > TASK_SIZE_MAX - address)
		return -EFAULT;
	return maintain_range(request.operation, address,
			      address + request.length);
}

static long flush_all(const void __user *argument)
{
	struct umsh_cache_flush_all request;
	int error;

	error = umsh_read_request(&request, sizeof(request), argument);
	if (error)
		return error;
	if (request.reserved)
		return -EINVAL;
	if (!umsh_has_flush_all)
		return -EOPNOTSUPP;
	/* It stalls every CPU, whoever is running there. */
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	umsh_flush_all();
	return 0;
}

static long cache_ioctl(struct file *file, unsigned int command,
			unsigned long value)
{
	const void __user *argument = (const void __user *)value;

	switch (command) {
	case UMSH_GET_VERSION:
		return umsh_get_version(argument);
	case UMSH_CACHE_RANGE:
		return range(argument);
	case UMSH_CACHE_FLUSH_ALL:
		return flush_all(argument);
	default:
		return -ENOTTY;
	}
}

static const struct file_operations cache_operations = {
	.owner = THIS_MODULE,
	.open = nonseekable_open,
	.unlocked_ioctl = cache_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice cache_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "umsh_cache",
	.fops = &cache_operations,
	.mode = 0600,
};
module_misc_device(cache_device);

MODULE_DESCRIPTION("CPU cache maintenance for libumsh");
MODULE_LICENSE("GPL");
