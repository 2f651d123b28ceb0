// SPDX-License-Identifier: Apache-2.0
// The sync ioctls around the CPU's access to a dma-buf.
#pragma once

#include <mutex>

#include "descriptor.h"
#include "wait.h"

namespace umsh {

// Starts and ends always alternate, whatever the order of the calls.
class CpuAccess {
public:
    CpuAccess(Descriptor dma_buf, bool read_only) : dma_buf_(std::move(dma_buf)), read_only_(read_only) {}
    ~CpuAccess();

    // Waits for the devices' fences. An access that is open starts anew, to see later writes.
    void begin(Wait &wait);
    void end();

private:
    void set_access(bool open);

    const Descriptor dma_buf_;
    const bool read_only_;
    std::mutex mutex_;
    bool open_ = false;
};

} // namespace umsh
