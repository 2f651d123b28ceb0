/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* What the two devices' ioctls have in common. */
#ifndef UMSH_REQUEST_H
#define UMSH_REQUEST_H

#include <linux/uaccess.h>

#include "umsh_ioctl.h"

static inline long umsh_get_version(const void __user *argument)
{
	return argument ? -EINVAL : UMSH_IOCTL_VERSION;
}

static inline int umsh_read_request(void *request, size_t size,
				    const void __user *argument)
{
	const __u32 *version = request;

	if (copy_from_user(request, argument, size))
		return -EFAULT;
	return *version == UMSH_IOCTL_VERSION ? 0 : -EPROTO;
}

#endif
