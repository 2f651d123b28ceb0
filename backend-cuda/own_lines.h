// SPDX-License-Identifier: Apache-2.0
// Lines of device memory, cut from slabs that stay until the device closes, since cuMemFree waits for
// kernels.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "backend.h"
#include "driver.h"

namespace umsh::cuda {

class OwnLines {
public:
    // Zeroes the first slab now, so that most programs never wait for the device here.
    explicit OwnLines(CUcontext context);

    std::unique_ptr<OwnLine> take();

private:
    class Lent;

    void add_slab();
    void refill();
    void zero(CUdeviceptr address, size_t size);

    CUcontext context_;
    std::mutex taking_; // held over driver calls, so giving a line back never takes it
    Stream stream_;
    std::vector<DeviceMemory> slabs_;
    std::vector<CUdeviceptr> zeroed_; // once the stream is idle
    bool zeroing_ = false;
    std::mutex returning_;
    std::vector<CUdeviceptr> used_; // with room for every line
};

} // namespace umsh::cuda
