// SPDX-License-Identifier: Apache-2.0
// The vendors' own ways to get shared memory and give it back.
#pragma once

#include "harness/row.h"

namespace bench {

// One thread's way to allocate and free.
class Allocator {
public:
    virtual ~Allocator() = default;
    virtual void *allocate(size_t size) = 0;
    virtual void release(void *allocation, size_t size) = 0;

    void cycle(size_t size) { release(allocate(size), size); }
};

struct Method {
    std::string name;
    std::function<std::unique_ptr<Allocator>()> open; // on the thread that will use it
};

// Fresh, resident memory each time. The first is the baseline.
std::vector<Method> cold_methods(const Row &row, size_t size);

// From the vendor's pool, where it has one. The first is the baseline.
std::vector<Method> warm_methods(const Row &row);

// The first of those, but with an empty pool each time that it is opened.
std::optional<Method> unwarmed_method(const Row &row);

} // namespace bench
