// SPDX-License-Identifier: Apache-2.0
// A control object's descriptor for event loops.
#pragma once

#include <cstdint>
#include <mutex>

#include "descriptor.h"

namespace umsh {

class Control;

class Watch {
public:
    explicit Watch(const Control &control) : control_(control) {}
    Watch(const Watch &) = delete;
    Watch &operator=(const Watch &) = delete;
    ~Watch();

    // Returns the descriptor, which becomes readable once the CPU need not wait for `value`.
    int arm(uint64_t value);

private:
    const Control &control_;
    std::mutex arming_;
    Descriptor event_;
};

} // namespace umsh
