// SPDX-License-Identifier: Apache-2.0
#include "own_lines.h"

#include <array>

#include "device/patience.h"
#include "error.h"

namespace umsh::cuda {
namespace {

constexpr size_t slab_size = 64 << 10; // up to here the driver copies pageable memory without waiting
constexpr size_t lines_per_slab = slab_size / UMSH_LINE;
constexpr uint64_t zeroing_timeout_ns = 10 * UMSH_SECOND;

} // namespace

class OwnLines::Lent final : public OwnLine {
public:
    Lent(OwnLines &lines, CUdeviceptr line) : lines_(lines) { address = line; }

    ~Lent() override {
        const std::lock_guard lock(lines_.returning_);
        lines_.used_.push_back(address);
    }

private:
    OwnLines &lines_;
};

OwnLines::OwnLines(CUcontext context) : context_(context), stream_(make_stream(context, Priority::highest)) {
    const Current current(context_);
    add_slab();
}

// By a copy, because cuMemset may be a kernel, and the user's could leave it no room.
void OwnLines::zero(CUdeviceptr address, size_t size) {
    static std::array<char, slab_size> zeros; // not const, to stay out of the library's file
    zeroing_ = true;
    UMSH_CU(cuMemcpyHtoDAsync, address, zeros.data(), size, stream_.get());
}

void OwnLines::add_slab() {
    const size_t lines = (slabs_.size() + 1) * lines_per_slab;
    zeroed_.reserve(lines);
    {
        const std::lock_guard lock(returning_);
        used_.reserve(lines);
    }
    slabs_.reserve(slabs_.size() + 1);
    DeviceMemory slab(context_);
    UMSH_CU(cuMemAlloc, slab.out(), slab_size);
    const CUdeviceptr first = slabs_.emplace_back(std::move(slab)).get();
    zero(first, slab_size);
    for (size_t line = 0; line < lines_per_slab; ++line)
        zeroed_.push_back(first + line * UMSH_LINE);
}

// Waits for enough used lines to share one wait for the device.
void OwnLines::refill() {
    std::unique_lock lock(returning_);
    if (used_.size() < lines_per_slab / 2) {
        lock.unlock();
        add_slab();
        return;
    }
    while (zeroed_.size() < lines_per_slab / 2) {
        const CUdeviceptr line = used_.back();
        used_.pop_back();
        lock.unlock();
        zero(line, UMSH_LINE);
        zeroed_.push_back(line);
        lock.lock();
    }
}

std::unique_ptr<OwnLine> OwnLines::take() {
    const std::lock_guard lock(taking_);
    if (zeroed_.empty() || zeroing_) {
        const Current current(context_);
        if (zeroed_.empty())
            refill();
        for (const Patience patience(zeroing_timeout_ns); !is_idle(stream_);)
            if (!patience.pause())
                fail(UMSH_TIMEOUT, "the device did not get to zero a control object's memory in 10 s");
        zeroing_ = false;
    }
    auto line = std::make_unique<Lent>(*this, zeroed_.back());
    zeroed_.pop_back();
    return line;
}

} // namespace umsh::cuda
