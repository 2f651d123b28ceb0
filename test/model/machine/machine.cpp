// SPDX-License-Identifier: Apache-2.0
// Sends each access and ordering operation to the part of the machine that it concerns.
#include <cstring>

#include "sites.h"
#include "state.h"
#include "trace.h"

namespace model {
namespace {

// True if the access is to control words, which the caller then takes one at a time.
bool splits_into_words(const void *shared, size_t size) {
    if (region_of(shared) != Region::words)
        return false;
    if (size % 8 != 0)
        violate("an access to part of the control word %s", name_of(shared).c_str());
    return true;
}

void access_bytes(const void *shared, size_t size, Path path, bool writing, const void *caller) {
    if (tracing)
        trace(caller, "%s %zu bytes at %s%s", writing ? "write" : "read", size, name_of(shared).c_str(),
              path == Path::bypass ? ", bypassing" : "");
    check_access(shared, size, path, writing);
}

// The trace has it last, since it may first wait for other threads.
template <typename Perform>
void unless_removed(Order operation, const void *caller, Perform perform) {
    if (current == nullptr)
        return;
    const bool removed = meet_site(operation, caller);
    if (!removed)
        perform();
    if (tracing)
        trace(caller, "%s%s", name_of(operation), removed ? " (REMOVED)" : "");
}

} // namespace

void read(void *to, const void *shared, size_t size, Path path, const void *caller) {
    if (current != nullptr && splits_into_words(shared, size)) {
        for (size_t at = 0; at < size / 8; ++at) {
            const uint64_t word = load(static_cast<const uint64_t *>(shared) + at,
                                       path == Path::bypass ? Scope::link : Scope::side, caller);
            std::memcpy(static_cast<std::byte *>(to) + at * 8, &word, 8);
        }
        return;
    }
    if (current != nullptr && size != 0)
        access_bytes(shared, size, path, false, caller);
    std::memcpy(to, shared, size);
}

void write(void *shared, const void *from, size_t size, Path path, const void *caller) {
    if (current != nullptr && splits_into_words(shared, size)) {
        for (size_t at = 0; at < size / 8; ++at) {
            uint64_t word = 0;
            std::memcpy(&word, static_cast<const std::byte *>(from) + at * 8, 8);
            store(static_cast<uint64_t *>(shared) + at, word,
                  path == Path::bypass ? Scope::link : Scope::side, caller);
        }
        return;
    }
    if (current != nullptr && size != 0)
        access_bytes(shared, size, path, true, caller);
    std::memcpy(shared, from, size);
}

void order(Order operation, const void *caller) {
    unless_removed(operation, caller, [&] {
        if (operation == Order::sync)
            sync_team();
        else if (operation == Order::flush || operation == Order::invalidate)
            log_maintenance(operation, current->side, Means::port);
        else
            fence(operation);
    });
}

void maintain(Order flush_or_invalidate, const void *begin, size_t size, const void *caller) {
    unless_removed(flush_or_invalidate, caller, [&] {
        if (flush_or_invalidate == Order::invalidate)
            fence(Order::acquire);
        if (begin == nullptr)
            log_maintenance(flush_or_invalidate, UMSH_CPU, Means::barrier);
        else if (size != 0)
            log_maintenance(flush_or_invalidate, UMSH_CPU, Means::lines, offset_of(begin), size);
        if (flush_or_invalidate == Order::flush)
            fence(Order::release);
    });
}

} // namespace model
