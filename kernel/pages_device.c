// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/* /dev/umsh_pages: each open descriptor holds at most one buffer. */

#include <linux/compat.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "pages.h"
#include "request.h"

static struct umsh_buffer *buffer_of(struct file *file)
{
	/* Pairs with the exchange in allocate(). */
	return smp_load_acquire(&file->private_data);
}

static long allocate(struct file *file, const void __user *argument)
{
	struct umsh_pages_allocate request;
	struct umsh_buffer *buffer;
	bool contiguous;
	int error;

	error = umsh_read_request(&request, sizeof(request), argument);
	if (error)
		return error;
	contiguous = request.flags & UMSH_ALLOCATE_CONTIGUOUS;
	if (request.type < UMSH_TYPE_WRITE_BACK ||
	    request.type > UMSH_TYPE_UNCACHED ||
	    request.flags & ~(u64)UMSH_ALLOCATE_CONTIGUOUS || !request.size ||
	    !IS_ALIGNED(request.size, contiguous ? UMSH_RUN_SIZE : PAGE_SIZE))
		return -EINVAL;
	if (buffer_of(file))
		return -EBUSY;

	buffer = umsh_buffer_create(request.type, request.size >> PAGE_SHIFT,
				    contiguous);
	if (IS_ERR(buffer))
		return PTR_ERR(buffer);
	if (cmpxchg(&file->private_data, NULL, buffer)) {
		umsh_buffer_put(buffer);
		return -EBUSY;
	}
	return 0;
}

static long query(struct umsh_buffer *buffer, void __user *argument)
{
	struct umsh_pages_query request;
	int error;

	error = umsh_read_request(&request, sizeof(request), argument);
	if (error)
		return error;
	if (request.reserved || request.type || request.direct_map_type ||
	    request.contiguous_bytes || !request.length ||
	    !PAGE_ALIGNED(request.address | request.length))
		return -EINVAL;
	if (!buffer)
		return -ENODATA;

	error = umsh_buffer_query(buffer, &request);
	if (error)
		return error;
	return copy_to_user(argument, &request, sizeof(request)) ? -EFAULT : 0;
}

static long export_dma_buf(struct umsh_buffer *buffer,
			   const void __user *argument)
{
	struct umsh_pages_export request;
	int error;

	error = umsh_read_request(&request, sizeof(request), argument);
	if (error)
		return error;
	if (request.reserved)
		return -EINVAL;
	return buffer ? umsh_buffer_export(buffer) : -ENODATA;
}

static long pages_ioctl(struct file *file, unsigned int command,
			unsigned long value)
{
	void __user *argument = (void __user *)value;

	switch (command) {
	case UMSH_GET_VERSION:
		return umsh_get_version(argument);
	case UMSH_PAGES_ALLOCATE:
		return allocate(file, argument);
	case UMSH_PAGES_QUERY:
		return query(buffer_of(file), argument);
	case UMSH_PAGES_EXPORT:
		return export_dma_buf(buffer_of(file), argument);
	default:
		return -ENOTTY;
	}
}

static int pages_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct umsh_buffer *buffer = buffer_of(file);

	return buffer ? umsh_buffer_map(buffer, vma) : -ENODATA;
}

static int pages_open(struct inode *inode, struct file *file)
{
	file->private_data = NULL; /* misc_open() put the device there */
	return nonseekable_open(inode, file);
}

static int pages_release(struct inode *inode, struct file *file)
{
	if (file->private_data)
		umsh_buffer_put(file->private_data);
	return 0;
}

static const struct file_operations pages_operations = {
	.owner = THIS_MODULE,
	.open = pages_open,
	.release = pages_release,
	.mmap = pages_mmap,
	.unlocked_ioctl = pages_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice pages_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "umsh_pages",
	.fops = &pages_operations,
	.mode = 0600,
};
module_misc_device(pages_device);

MODULE_DESCRIPTION("Write-back, write-combined and uncached pages for libumsh");
MODULE_LICENSE("GPL");
