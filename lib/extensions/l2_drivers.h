// SPDX-License-Identifier: Apache-2.0
// The whole-cache L2 calls of NVIDIA's stock kernel drivers.
#pragma once

#include <memory>

#include "backend.h"
#include "descriptor.h"

namespace umsh {

class L2Driver {
public:
    virtual ~L2Driver() = default;

    // Thread-safe.
    virtual void clean(bool invalidate) const = 0;
};

// Opens the driver's control node and sends it nothing. Fails with UMSH_UNSUPPORTED, saying why.
Descriptor open_l2_node(const DeviceFacts &facts);

// Fails likewise, or with UMSH_DRIVER_ERROR.
std::unique_ptr<L2Driver> connect_l2_driver(const DeviceFacts &facts);

} // namespace umsh
