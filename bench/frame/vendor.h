// SPDX-License-Identifier: Apache-2.0
// The vendor's own calls, which the baselines are made of.
#pragma once

#include <memory>

#include "harness/row.h"

namespace bench {

// A CUdeviceptr or a cl_mem, which a kernel takes by value.
struct DeviceBuffer {
    uint64_t handle;
};

// What it allocates lasts as long as it does. Copies are put on the context's queue.
class Vendor {
public:
    virtual ~Vendor() = default;

    virtual DeviceBuffer allocate(size_t size) = 0;
    virtual void *allocate_pinned(size_t size) = 0;
    virtual void copy_in(DeviceBuffer to, const void *from, size_t size) = 0;
    virtual void copy_out(void *to, DeviceBuffer from, size_t size) = 0;

    virtual void register_and_release(void *pages, size_t size) = 0;
};

std::unique_ptr<Vendor> vendor_of(const Row &row);

} // namespace bench
