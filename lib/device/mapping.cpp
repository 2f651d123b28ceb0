// SPDX-License-Identifier: Apache-2.0
// What every backend's map() needs.
#include <algorithm>
#include <cinttypes>

#include "backend.h"
#include "error.h"

namespace umsh {

void check_request(const Device &device, const MapRequest &request) {
    const RouteFacts &route = device.route(request.route);
    const char *id = device.facts().id.c_str();
    if (!route.refusal.empty())
        fail(UMSH_UNSUPPORTED, "%s lacks this route: %s", id, route.refusal.c_str());
    if (request.size > route.max_size)
        fail(UMSH_OUT_OF_MEMORY, "%zu bytes pass the limit of %" PRIu64 " that %s sets on one allocation",
             request.size, route.max_size, id);
    if (request.read_only && !route.read_only)
        fail(UMSH_UNSUPPORTED, "%s cannot map read-only pages on this route", id);
    // Intel's runtime would silently copy a misaligned range.
    if (request.size % route.granularity != 0 ||
        (route.own_pages && reinterpret_cast<uintptr_t>(request.pages) % route.granularity != 0))
        fail(UMSH_UNSUPPORTED, "%s cannot map %zu bytes at %p in place: both must be multiples of %zu", id,
             request.size, request.pages, route.granularity);
}

size_t padded_size(const MapRequest &request, size_t allocator_alignment) {
    size_t size = 0;
    if (__builtin_add_overflow(request.size,
                               std::max(request.alignment, allocator_alignment) - allocator_alignment, &size))
        fail(UMSH_OUT_OF_MEMORY, "%zu bytes aligned to %zu do not fit in memory", request.size,
             request.alignment);
    return size;
}

std::byte *aligned_within(void *allocation, const MapRequest &request) {
    const size_t alignment = std::max<size_t>(request.alignment, 1);
    return static_cast<std::byte *>(allocation) + -reinterpret_cast<uintptr_t>(allocation) % alignment;
}

} // namespace umsh
