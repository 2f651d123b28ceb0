// SPDX-License-Identifier: Apache-2.0
// A context's pool: small caches of spans, one for each few threads, in front of the depot.
#pragma once

#include <array>

#include <umsh/pool.h>

#include "depot.h"

namespace umsh {

// A thread that binds and unbinds writes to nothing but its shard, not even the context's reference count:
// a shard holds one reference for all its bindings, and keeps it between them until the context is closed.
struct alignas(UMSH_LINE) Shard {
    std::mutex mutex;
    bool holds_context = false;
    uint64_t bindings = 0;
    uint64_t bound_bytes = 0;

    // A cached span keeps its whole block from being freed, so that is what it borrows from the pool's limit.
    size_t borrowed_bytes = 0;
    size_t pinned_bytes = 0;
    size_t cached = 0;
    std::array<Span *, 8> cache{}; // the newest last
};

// A binding's share of the pool.
struct Lease {
    Span *span = nullptr;
    Shard *shard = nullptr; // null once it no longer keeps the context alive
};

class Pool {
public:
    Pool(const Object &context, Device &device, uint64_t limit)
        : depot(device, limit), context_(context), device_(device) {}

    Lease take(const Order &order, Progress &progress);

    // For pages that are never reused.
    Lease take_pages(const RouteChoice &choice, std::unique_ptr<Pages> pages);

    // This and disown() may destroy the context, and the pool with it.
    void give_back(const Lease &lease, Afterlife afterlife) noexcept;

    // From here on the lease counts as awaiting release, and does not keep the context alive.
    void disown(Lease &lease) noexcept;

    // Runs `attempt`, which takes `bytes` of fresh pages. If memory runs out, frees the pool and runs it
    // again.
    template <typename Attempt>
    auto with_room(uint64_t bytes, const Attempt &attempt) {
        try {
            return attempt();
        } catch (const Error &error) {
            if (error.status != UMSH_OUT_OF_MEMORY || !make_room(bytes))
                throw;
        }
        return attempt();
    }

    void reserve(const Order &order, size_t count, Progress &progress);
    void trim(uint64_t keep);
    umsh_usage_report usage();

    // The context's own handle is about to be released.
    void close() noexcept;

    Depot depot;
    PageCensus census;

private:
    Shard &own_shard();
    void enter(Shard &shard, const Span &span);
    void leave(std::unique_lock<std::mutex> lock, Shard &shard, size_t bytes) noexcept;
    bool cache(Shard &shard, Span &span) noexcept;
    void gather() noexcept;
    Span *take_slowly(const Order &order, Progress &progress);
    template <typename Fill>
    Span *add_block(uint64_t kind, size_t size, const Fill &fill);
    bool make_room(uint64_t bytes);

    const Object &context_;
    Device &device_;
    std::atomic<bool> closed_{false};
    std::array<Shard, 32> shards_;
};

} // namespace umsh
