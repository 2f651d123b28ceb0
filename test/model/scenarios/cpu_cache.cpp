// SPDX-License-Identifier: Apache-2.0
// The calls of arch/cache.h, as the simulated CPU does them.
#include "arch/cache.h"
#include "machine/machine.h"

namespace umsh::arch {

using model::Order;

void clean(const void *begin, size_t length) {
    model::maintain(Order::flush, begin, length);
}

void invalidate(const void *begin, size_t length) {
    model::maintain(Order::invalidate, begin, length);
}

void drain_stores() {
    model::maintain(Order::flush, nullptr, 0);
}

void order_loads() {
    model::maintain(Order::invalidate, nullptr, 0);
}

void stream_store(std::byte *to, const std::byte *from, size_t length) {
    model::write(to, from, length, model::Path::bypass);
    model::maintain(Order::flush, nullptr, 0);
}

// In write-back memory it may hit the cache.
void stream_load(std::byte *to, const std::byte *from, size_t length) {
    model::maintain(Order::invalidate, nullptr, 0);
    model::read(to, from, length, model::Path::cached);
}

} // namespace umsh::arch
