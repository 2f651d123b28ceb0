// SPDX-License-Identifier: Apache-2.0
// What stands in for a context in a process that shares memory but opens no device.
#pragma once

#include "context.h"
#include "plan/route_choice.h"

namespace umsh {

// A caller's context, or one without a device if that is null. What is bound to it keeps it alive.
class OptionalContext {
public:
    explicit OptionalContext(umsh_context *given);

    umsh_context &operator*() const { return context_; }

private:
    std::unique_ptr<umsh_context, void (*)(umsh_context *)> own_;
    umsh_context &context_;
};

inline bool has_device(const umsh_context &context) {
    return context.device->facts().backend != umsh_backend{};
}

// Fails as unsupported, for a call that needs a device.
[[noreturn]] void refuse_device();

const RouteChoice &route_without_device(const RouteRequest &request);

} // namespace umsh
