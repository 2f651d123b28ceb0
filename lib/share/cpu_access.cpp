// SPDX-License-Identifier: Apache-2.0
#include "cpu_access.h"

#include <cerrno>
#include <linux/dma-buf.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "error.h"

namespace umsh {

CpuAccess::~CpuAccess() {
    try {
        set_access(false);
    } catch (const Error &) { // nobody is left to tell
    }
}

void CpuAccess::begin(Wait &wait) {
    // The ioctl would wait for the same fences, with no deadline.
    pollfd fences{dma_buf_.get(), static_cast<short>(read_only_ ? POLLIN : POLLOUT)};
    for (int ready = 0; (ready = poll(&fences, 1, 0)) <= 0;) {
        if (ready < 0 && errno != EINTR)
            fail_errno("cannot poll the dma-buf's fences");
        if (!wait.pause())
            fail(UMSH_TIMEOUT, "another device did not finish with the dma-buf in time");
    }
    const std::lock_guard lock(mutex_);
    set_access(false);
    set_access(true);
}

void CpuAccess::end() {
    const std::lock_guard lock(mutex_);
    set_access(false);
}

void CpuAccess::set_access(bool open) {
    if (open == open_)
        return;
    dma_buf_sync sync{};
    sync.flags =
        (open ? DMA_BUF_SYNC_START : DMA_BUF_SYNC_END) | (read_only_ ? DMA_BUF_SYNC_READ : DMA_BUF_SYNC_RW);
    while (ioctl(dma_buf_.get(), DMA_BUF_IOCTL_SYNC, &sync) != 0)
        if (errno != EINTR && errno != EAGAIN)
            fail_errno("cannot %s the CPU's access to the dma-buf", open ? "start" : "end");
    open_ = open;
}

} // namespace umsh
