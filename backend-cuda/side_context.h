// SPDX-License-Identifier: Apache-2.0
// Unregistering pages waits for the kernels of the context that registered them, and asking a context whether
// it has any invalidates its graph captures. So pages are registered in a second context that runs nothing.
#pragma once

#include <functional>
#include <memory>

#include "driver.h"

namespace umsh::cuda {

class SideContext {
public:
    explicit SideContext(CUdevice device);
    SideContext(const SideContext &) = delete;
    SideContext &operator=(const SideContext &) = delete;
    ~SideContext();

    CUcontext get() const { return context_; }

private:
    CUcontext context_ = nullptr;
};

// The device's side context, which all its users share. A new one is made only if `may_test`, and kept only
// if it passes `test`; a failure is remembered. Null if there is none.
std::shared_ptr<const SideContext> side_context_of(CUdevice device, const std::function<bool()> &may_test,
                                                   const std::function<bool(CUcontext)> &test);

} // namespace umsh::cuda
