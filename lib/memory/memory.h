// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstddef>

#include <umsh/memory.h>

#include "context.h"
#include "plan/route_choice.h"
#include "pool.h"

struct umsh_memory final : umsh::Object {
    static constexpr umsh::Kind handle_kind = umsh::Kind::memory;

    umsh_memory(umsh_context &owner, const umsh::RouteChoice &chosen)
        : Object(handle_kind), context(&owner), choice(&chosen) {}
    ~umsh_memory() override;

    // Null where the runtime allocated them.
    const umsh::Pages *pages() const { return lease.span->block->pages.get(); }

    // Whether O_DIRECT can read into it, at aligned addresses.
    bool direct_io() const;

    umsh_context *context; // kept alive by the binding
    const umsh::RouteChoice *choice;
    umsh::Mapping *mapping = nullptr; // may hold other bindings too
    size_t mapping_offset = 0;
    std::byte *host = nullptr;
    size_t size = 0;
    bool read_only = false;
    bool zeroed = false;
    umsh_attributes requested{};

    // The end of a hand-over that timed out.
    struct Overdue {
        umsh_queue queue;
        std::unique_ptr<umsh::Fence> fence;
    };
    mutable std::atomic<Overdue *> overdue{nullptr};

    mutable umsh::Lease lease;
    mutable std::atomic<bool> fenced{false};    // queued work uses it beyond its last handle
    mutable std::atomic<bool> unordered{false}; // so may work on queues that nobody can name
    mutable std::atomic<bool> with_gpu{false};  // the runtime may have some of it mapped for the GPU
};

namespace umsh {

// Zeroed memory for a control object, apart from all payload: line-aligned, and page-aligned from 4 KiB up.
Ref<umsh_memory> bind_control(umsh_context &context, size_t size, umsh_scope scope);

// Like umsh_bind(). Where that takes fresh pages for this binding alone, on a route with no hand-overs,
// `fill` writes to them while the driver pins them. It runs again if the bind is retried on other pages.
Ref<umsh_memory> bind_filling(umsh_context &context, size_t size, const umsh_bind_options *options,
                              const Fill &fill);

// A binding of `size` bytes at `offset` in pages from elsewhere, which are never pooled. `choice` is a route
// with own pages, and the pages meet its granularity. The caller has claimed any budget that they need.
Ref<umsh_memory> bind_pages(umsh_context &context, const RouteChoice &choice, std::unique_ptr<Pages> pages,
                            size_t offset, size_t size);

} // namespace umsh
