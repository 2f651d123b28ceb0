// SPDX-License-Identifier: Apache-2.0
// What each vendor's runtime supplies to launch.cpp.
#pragma once

#include "launch/launch.h"

namespace launch {

class NativeQueue {
public:
    virtual ~NativeQueue() = default;
    virtual umsh_queue handle() const = 0;
    virtual void finish() = 0;
    virtual bool done() = 0;
    virtual void launched() {}
};

struct Launch {
    const char *name;
    uint32_t groups;
    uint32_t threads;
    std::initializer_list<Argument> arguments;
};

class NativeProgram {
public:
    virtual ~NativeProgram() = default;
    virtual void start(umsh_queue queue, const Launch &launch) = 0;
};

struct Runtime {
    std::unique_ptr<NativeQueue> (*queue)(umsh_context *context, Queue::Kind kind);
    std::unique_ptr<NativeProgram> (*program)(umsh_context *context, const Kernels &kernels);
};

template <typename VendorQueue, typename VendorProgram>
constexpr Runtime runtime_with() {
    return {[](umsh_context *context, Queue::Kind kind) -> std::unique_ptr<NativeQueue> {
                return std::make_unique<VendorQueue>(context, kind);
            },
            [](umsh_context *context, const Kernels &kernels) -> std::unique_ptr<NativeProgram> {
                return std::make_unique<VendorProgram>(context, kernels);
            }};
}

extern bool keeping_opencl_builds;

extern const Runtime cuda_runtime;
extern const Runtime opencl_runtime;

} // namespace launch
