// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>

#include <umsh/memory.h>

#include "context.h"
#include "plan/route_choice.h"

struct umsh_memory : umsh::Object {
    static constexpr umsh::Kind handle_kind = umsh::Kind::memory;

    umsh_memory() : Object(handle_kind) {}

    umsh_context *context = nullptr; // kept alive by the binding
    const umsh::RouteChoice *choice = nullptr;
    umsh::Mapping *mapping = nullptr; // may hold other bindings too
    size_t mapping_offset = 0;
    std::byte *host = nullptr;
    size_t size = 0;
};

namespace umsh {

// Zeroed memory for a control object, apart from all payload: line-aligned, and page-aligned from 4 KiB up.
Ref<umsh_memory> bind_control(umsh_context &context, size_t size, umsh_scope scope);

} // namespace umsh
