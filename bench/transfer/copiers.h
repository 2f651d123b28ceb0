// SPDX-License-Identifier: Apache-2.0
// Each side's half of a bulk transfer: a binding, a buffer of that side's own, and the copies between them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "harness/row.h"

namespace transfer {

using bench::mib;

enum class Access { read, write }; // of the binding

// A umsh_read_mode or a umsh_write_mode, as the access has it.
using Mode = unsigned;

void fill_pattern(void *buffer, size_t size);
bool holds_pattern(const void *buffer, size_t size);

class CpuCopier {
public:
    CpuCopier(umsh_context *context, Access access, size_t size);

    void copy() { bench::check(access_ == Access::read ? read(nullptr) : write(nullptr)); }
    void copy(Mode mode, uint32_t threads);
    void plain_copy(uint32_t threads = 1); // memcpy

    // Checks what the last copy delivered, and wipes it.
    void verify();

private:
    umsh_status read(const umsh_read_options *options) {
        return umsh_read(shared_.get(), 0, to_, size_, options);
    }
    umsh_status write(const umsh_write_options *options) {
        return umsh_write(shared_.get(), 0, from_, size_, options);
    }

    Access access_;
    size_t size_;
    launch::Owner<umsh_memory> shared_;
    std::vector<std::byte> own_;
    std::byte *from_;
    std::byte *to_;
};

// Device memory on CUDA. OpenCL's targets have none that is faster, so there it is another binding.
class GpuBuffer {
public:
    GpuBuffer(const bench::Row &row, size_t size);
    GpuBuffer(const GpuBuffer &) = delete;
    GpuBuffer &operator=(const GpuBuffer &) = delete;
    ~GpuBuffer();

    launch::Argument argument() const {
        return binding_ ? launch::Argument(binding_) : launch::Argument(address);
    }

    uint64_t address = 0;

private:
    launch::Owner<umsh_memory> binding_;
};

class GpuCopier {
public:
    GpuCopier(const bench::Row &row, Access access, size_t size, umsh_access pattern = UMSH_ACCESS_STREAMED);

    Mode planned_mode() const { return access_ == Access::read ? Mode{plan.gpu_read} : Mode{plan.gpu_write}; }

    // Each runs one kernel and waits for it.
    void copy(Mode mode);
    void plain_copy() { run("plain_copy", access_); }

    // Checks what the last copy delivered, and wipes it.
    void verify();

    launch::Program program;
    umsh_plan_report plan{sizeof plan};
    launch::Owner<umsh_memory> shared;
    GpuBuffer own;
    uint32_t groups;
    uint32_t threads;
    // Set only where the memory needs it. Otherwise a kernel ends in the same wait as the driver's copy.
    bool hand_over = true;

private:
    void run(const char *kernel, Access access);
    void wipe_shared();

    Access access_;
    uint64_t size_;
};

} // namespace transfer
