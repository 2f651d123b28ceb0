// SPDX-License-Identifier: Apache-2.0
#include "gates.h"

#include <cstring>

namespace umsh::cuda {
namespace {

constexpr size_t page_size = 4096;
constexpr size_t words_per_page = page_size / sizeof(uint32_t);

} // namespace

class Gates::Closed final : public Gate {
public:
    explicit Closed(Gates &gates) : word(gates.take_word()), opening(*word.host + 1), gates_(gates) {}

    ~Closed() override {
        __atomic_store_n(word.host, opening, __ATOMIC_SEQ_CST);
        const std::lock_guard lock(gates_.mutex_);
        gates_.free_.push_back(word);
    }

    const Word word;
    const uint32_t opening;

private:
    Gates &gates_;
};

Gates::Word Gates::take_word() {
    const std::lock_guard growing(growing_);
    std::unique_lock lock(mutex_);
    if (free_.empty()) {
        free_.reserve((pages_.size() + 1) * words_per_page);
        lock.unlock();
        pages_.reserve(pages_.size() + 1);
        HostMemory page(context_);
        UMSH_CU(cuMemHostAlloc, page.out(), page_size, CU_MEMHOSTALLOC_DEVICEMAP);
        CUdeviceptr device = 0;
        UMSH_CU(cuMemHostGetDevicePointer, &device, page.get(), 0);
        auto *host = static_cast<uint32_t *>(std::memset(page.get(), 0, page_size));
        pages_.push_back(std::move(page));
        lock.lock();
        for (size_t i = 0; i < words_per_page; ++i)
            free_.push_back({host + i, device + i * sizeof(uint32_t)});
    }
    const Word word = free_.back();
    free_.pop_back();
    return word;
}

std::unique_ptr<Gate> Gates::close(CUstream stream) {
    auto gate = std::make_unique<Closed>(*this);
    UMSH_CU(cuStreamWaitValue32, stream, gate->word.device, gate->opening, CU_STREAM_WAIT_VALUE_GEQ);
    return gate;
}

} // namespace umsh::cuda
