// SPDX-License-Identifier: Apache-2.0
// A block is one driver mapping. Bindings are spans of blocks.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "backend.h"
#include "budget.h"
#include "page_facts.h"
#include "pages.h"
#include "plan/route_choice.h"

namespace umsh {

// Writes to fresh pages, perhaps on another thread. It must not throw.
using Fill = std::function<void(std::byte *address)>;

// What a binding needs of the pool.
struct Order {
    const RouteChoice *choice = nullptr;
    umsh_page_size page_size{};
    size_t alignment = 0;
    size_t span_size = 0;  // a multiple of the alignment where it is shared
    size_t block_size = 0; // of a fresh block
    bool shared = false;   // other bindings may lie in the same block
    uint64_t kind = 0;     // the blocks of one kind are interchangeable
    const Fill *fill = nullptr;
};

// Fails, naming the limit, where the device cannot map `size` bytes in one piece.
Order make_order(const Device &device, const RouteChoice &choice, size_t size, size_t alignment,
                 umsh_page_size page_size, bool control, uint64_t pool_limit);

struct Block;
struct Span;
using Blocks = std::list<Block>; // so that moving a block between lists allocates nothing

using SpansBySize = std::map<std::pair<uint64_t, size_t>, Span *>; // by kind and size

struct Span {
    static constexpr uint64_t foreign = 0; // the kind of pages from elsewhere, which are never reused

    Block *block = nullptr;
    uint64_t kind = 0;
    size_t offset = 0;
    size_t size = 0;
    bool zeroed = false; // fresh, and not yet given to a binding

    // The heap's.
    uint32_t holders = 0; // its binding, and each fence that it waits for; 0 while it is free
    std::list<Span>::iterator position{};
    Span *next_parked = nullptr;

    // FreeSpans'.
    bool listed = false;
    Span *previous_free = nullptr;
    Span *next_free = nullptr;
    SpansBySize::node_type
        entry{}; // in case it comes first of its size, so that freeing it allocates nothing
};

enum class Shelf : uint8_t { in_use, kept, surplus, surplus_blocking };

struct Block {
    ~Block();

    // Read back at most once a second.
    PageFacts page_facts(PageCensus &census) const;

    std::unique_ptr<Pages> pages;     // null where the runtime allocates
    std::unique_ptr<Mapping> mapping; // destroyed first
    size_t size = 0;
    uint64_t ready_ns = 0; // when it was mapped and faulted
    bool shared = false;
    bool release_blocks = false;
    bool on_runtime_heap = false; // as a CPU device's memory is: untouched at first, and kept by malloc after

    // The heap's.
    bool reusable = true;
    bool reserved = false;
    Shelf shelf = Shelf::in_use;
    Blocks::iterator position;
    std::list<Span> spans; // in order of offset

private:
    mutable std::mutex facts_mutex_;
    mutable PageFacts facts_;
};

// Claims nothing for pages that the kernel has set aside.
BudgetClaim claim_for(const Order &order, uint64_t bytes);

// Allocates, faults and maps a fresh block, within the budget. A failure may leave a mapping in it.
void create_block(Block &block, Device &device, const Order &order, Progress &progress);

// Maps `block.pages`.
void map_pages(Block &block, Device &device, const RouteChoice &choice);

} // namespace umsh
