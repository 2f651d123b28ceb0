// SPDX-License-Identifier: Apache-2.0
// Stream waits on words in mapped host memory, which a plain store opens.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "backend.h"
#include "driver.h"

namespace umsh::cuda {

class Gates {
public:
    explicit Gates(CUcontext context) : context_(context) {}

    // The context must be current.
    std::unique_ptr<Gate> close(CUstream stream);

private:
    class Closed;

    // Its value only rises, so it can serve a new gate before a stream has come past the last one.
    struct Word {
        uint32_t *host = nullptr;
        CUdeviceptr device = 0;
    };

    Word take_word();

    CUcontext context_;
    std::mutex growing_; // held over driver calls, so opening a gate never takes it
    std::vector<HostMemory> pages_;
    std::mutex mutex_;
    std::vector<Word> free_; // with room for every word
};

} // namespace umsh::cuda
