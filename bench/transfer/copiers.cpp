// SPDX-License-Identifier: Apache-2.0
#include "transfer/copiers.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>

#include "launch/vendor.h"

extern const launch::Kernels transfer_kernels;

namespace transfer {
namespace {

constexpr uint64_t pattern_at(size_t word) {
    return (word + 1) * 0x9E3779B97F4A7C15U;
}

} // namespace

void fill_pattern(void *buffer, size_t size) {
    for (size_t word = 0; word < size / sizeof(uint64_t); ++word)
        static_cast<uint64_t *>(buffer)[word] = pattern_at(word);
}

bool holds_pattern(const void *buffer, size_t size) {
    uint64_t differences = 0;
    for (size_t word = 0; word < size / sizeof(uint64_t); ++word)
        differences |= static_cast<const uint64_t *>(buffer)[word] ^ pattern_at(word);
    return differences == 0;
}

CpuCopier::CpuCopier(umsh_context *context, Access access, size_t size)
    : access_(access), size_(size), shared_(launch::bind(context, size)), own_(size),
      from_(launch::host<std::byte>(shared_)), to_(own_.data()) {
    if (access == Access::write)
        std::swap(from_, to_);
    fill_pattern(from_, size);
    std::memset(to_, 0, size);
}

void CpuCopier::copy(Mode mode, uint32_t threads) {
    const umsh_read_options reading{sizeof reading, static_cast<umsh_read_mode>(mode), threads};
    const umsh_write_options writing{sizeof writing, static_cast<umsh_write_mode>(mode), threads};
    bench::check(access_ == Access::read ? read(&reading) : write(&writing));
}

void CpuCopier::plain_copy(uint32_t threads) {
    if (threads == 1) {
        std::memcpy(to_, from_, size_);
        return;
    }
    const size_t share = size_ / threads / 4096 * 4096;
    std::vector<std::jthread> others;
    for (size_t at = 0; at < (threads - 1) * share; at += share)
        others.emplace_back([=, this] { std::memcpy(to_ + at, from_ + at, share); });
    const size_t last = (threads - 1) * share;
    std::memcpy(to_ + last, from_ + last, size_ - last);
}

void CpuCopier::verify() {
    bench::require(holds_pattern(to_, size_), "the CPU's copy differs from its source");
    std::memset(to_, 0, size_);
}

GpuBuffer::GpuBuffer(const bench::Row &row, size_t size) {
#ifdef HAVE_CUDA
    if (row.on_cuda()) {
        CUdeviceptr allocated = 0;
        CUDA_CALL(cuMemAlloc, &allocated, size);
        address = allocated;
        return;
    }
#endif
    const umsh_bind_options options{sizeof options, {.scope = UMSH_SCOPE_KERNEL_BOUNDARY}};
    binding_ = launch::bind(row.context, size, &options);
}

GpuBuffer::~GpuBuffer() {
#ifdef HAVE_CUDA
    if (address != 0)
        CUDA_FUNCTION(cuMemFree)(address);
#endif
}

GpuCopier::GpuCopier(const bench::Row &row, Access access, size_t size, umsh_access pattern)
    : program(row.context, transfer_kernels), own(row, size),
      groups(row.device.kind == UMSH_DEVICE_CPU ? 16 : 128),
      threads(row.device.kind == UMSH_DEVICE_CPU ? 1 : 256), access_(access), size_(size) {
    const umsh_bind_options options{sizeof options, {.access = pattern}};
    bench::check(umsh_plan(row.context, &options, &plan));
    hand_over = !row.on_cuda() || plan.scope != UMSH_SCOPE_RUNNING_KERNEL;
    shared = launch::bind(row.context, size, &options);
    fill_pattern(umsh_host_pointer(shared.get()), size);
    if (access == Access::write) {
        run("plain_copy", Access::read);
        wipe_shared();
    }
}

void GpuCopier::copy(Mode mode) {
    constexpr std::array reads{"read_alone", "read_after_invalidate", "read_bypass"};
    constexpr std::array writes{"write_alone", "write_then_flush", "write_bypass"};
    run((access_ == Access::read ? reads : writes).at(mode - 1), access_);
}

void GpuCopier::verify() {
    if (access_ == Access::read) {
        // The CPU cannot see the GPU's buffer, so it comes back through the binding, wiped beforehand.
        wipe_shared();
        run("plain_copy", Access::write);
    }
    bench::require(holds_pattern(umsh_host_pointer(shared.get()), size_),
                   "the GPU's copy differs from its source");
    wipe_shared();
    if (access_ == Access::read) {
        run("plain_copy", Access::read);
        fill_pattern(umsh_host_pointer(shared.get()), size_);
    }
}

void GpuCopier::run(const char *kernel, Access access) {
    const launch::Argument from = access == Access::read ? shared : own.argument();
    const launch::Argument to = access == Access::read ? own.argument() : shared;
    if (hand_over) {
        program.run(kernel, groups, threads, from, to, size_);
    } else {
        program.launch(kernel, groups, threads, from, to, size_);
        program.finish();
    }
}

void GpuCopier::wipe_shared() {
    std::memset(umsh_host_pointer(shared.get()), 0, size_);
}

} // namespace transfer
