// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/* Exports a buffer as a dma-buf. */

#include <linux/dma-buf.h>
#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "arch.h"
#include "pages.h"

/* Linux 5.18 renamed these. */
#ifndef IOSYS_MAP_INIT_VADDR
#define iosys_map dma_buf_map
#define iosys_map_set_vaddr dma_buf_map_set_vaddr
#endif

/* What MODULE_IMPORT_NS() expands to; Linux 6.13 changed that macro's form. */
MODULE_INFO(import_ns, "DMA_BUF");

struct umsh_export {
	struct umsh_buffer *buffer;
	struct mutex lock; /* guards device_mappings */
	struct list_head device_mappings;
};

struct device_mapping {
	struct list_head link;
	struct device *device;
	enum dma_data_direction direction;
	struct sg_table table;
};

static struct umsh_buffer *buffer_of(struct dma_buf *dma_buf)
{
	struct umsh_export *exported = dma_buf->priv;

	return exported->buffer;
}

static int map_table(struct device_mapping *mapping, struct umsh_buffer *buffer)
{
	const unsigned int segment =
		min_t(size_t, dma_max_mapping_size(mapping->device), UINT_MAX);
	int error;

	error = sg_alloc_table_from_pages_segment(&mapping->table,
						  buffer->pages, buffer->count,
						  0, buffer->count * PAGE_SIZE,
						  segment, GFP_KERNEL);
	if (error)
		return error;
	error = dma_map_sgtable(mapping->device, &mapping->table,
				mapping->direction, 0);
	if (error)
		sg_free_table(&mapping->table);
	return error;
}

static struct sg_table *map_for_device(struct dma_buf_attachment *attachment,
				       enum dma_data_direction direction)
{
	struct umsh_export *exported = attachment->dmabuf->priv;
	struct device_mapping *mapping;
	int error;

	mapping = kzalloc(sizeof(*mapping), GFP_KERNEL_ACCOUNT);
	if (!mapping)
		return ERR_PTR(-ENOMEM);
	mapping->device = attachment->dev;
	mapping->direction = direction;
	error = map_table(mapping, exported->buffer);
	if (error) {
		kfree(mapping);
		return ERR_PTR(error);
	}

	mutex_lock(&exported->lock);
	list_add(&mapping->link, &exported->device_mappings);
	mutex_unlock(&exported->lock);
	return &mapping->table;
}

static void unmap_for_device(struct dma_buf_attachment *attachment,
			     struct sg_table *table,
			     enum dma_data_direction direction)
{
	struct umsh_export *exported = attachment->dmabuf->priv;
	struct device_mapping *mapping =
		container_of(table, struct device_mapping, table);

	mutex_lock(&exported->lock);
	list_del(&mapping->link);
	mutex_unlock(&exported->lock);

	dma_unmap_sgtable(mapping->device, table, mapping->direction, 0);
	sg_free_table(table);
	kfree(mapping);
}

static int sync_devices(struct umsh_export *exported, bool for_cpu)
{
	struct device_mapping *each;

	mutex_lock(&exported->lock);
	list_for_each_entry(each, &exported->device_mappings, link) {
		if (for_cpu)
			dma_sync_sgtable_for_cpu(each->device, &each->table,
						 each->direction);
		else
			dma_sync_sgtable_for_device(each->device, &each->table,
						    each->direction);
	}
	mutex_unlock(&exported->lock);
	return 0;
}

static int begin_cpu_access(struct dma_buf *dma_buf,
			    enum dma_data_direction direction)
{
	return sync_devices(dma_buf->priv, true);
}

static int end_cpu_access(struct dma_buf *dma_buf,
			  enum dma_data_direction direction)
{
	wmb(); /* Drains write-combining buffers. */
	return sync_devices(dma_buf->priv, false);
}

static int map_for_process(struct dma_buf *dma_buf, struct vm_area_struct *vma)
{
	return umsh_buffer_map(buffer_of(dma_buf), vma);
}

static int map_for_kernel(struct dma_buf *dma_buf, struct iosys_map *map)
{
	struct umsh_buffer *buffer = buffer_of(dma_buf);
	void *address = vmap(buffer->pages, buffer->count, VM_MAP,
			     umsh_pgprot(buffer->type, PAGE_KERNEL));

	if (!address)
		return -ENOMEM;
	iosys_map_set_vaddr(map, address);
	return 0;
}

static void unmap_for_kernel(struct dma_buf *dma_buf, struct iosys_map *map)
{
	vunmap(map->vaddr);
}

static void release(struct dma_buf *dma_buf)
{
	struct umsh_export *exported = dma_buf->priv;

	umsh_buffer_put(exported->buffer);
	kfree(exported);
}

static const struct dma_buf_ops operations = {
	.map_dma_buf = map_for_device,
	.unmap_dma_buf = unmap_for_device,
	.begin_cpu_access = begin_cpu_access,
	.end_cpu_access = end_cpu_access,
	.mmap = map_for_process,
	.vmap = map_for_kernel,
	.vunmap = unmap_for_kernel,
	.release = release,
};

int umsh_buffer_export(struct umsh_buffer *buffer)
{
	DEFINE_DMA_BUF_EXPORT_INFO(info);
	struct dma_buf *dma_buf;
	struct umsh_export *exported;
	int descriptor;

	exported = kzalloc(sizeof(*exported), GFP_KERNEL_ACCOUNT);
	if (!exported)
		return -ENOMEM;
	exported->buffer = buffer;
	mutex_init(&exported->lock);
	INIT_LIST_HEAD(&exported->device_mappings);

	info.ops = &operations;
	info.size = buffer->count * PAGE_SIZE;
	info.flags = O_RDWR;
	info.priv = exported;
	dma_buf = dma_buf_export(&info);
	if (IS_ERR(dma_buf)) {
		kfree(exported);
		return PTR_ERR(dma_buf);
	}
	kref_get(&buffer->references);

	descriptor = dma_buf_fd(dma_buf, O_CLOEXEC);
	if (descriptor < 0)
		dma_buf_put(dma_buf);
	return descriptor;
}
