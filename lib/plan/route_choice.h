// SPDX-License-Identifier: Apache-2.0
// From what a caller asks for to the route that delivers it on this device.
#pragma once

#include <umsh/memory.h>

namespace umsh {

struct RouteRequest {
    umsh_purpose purpose{};
    umsh_route route{};
    umsh_attributes attributes{};
    bool control = false;   // for control words: never managed, and snooped by the GPU
    bool own_pages = false; // the library or the caller must supply the pages
};

struct RouteChoice {
    umsh_route route{};
    umsh_attributes effective{}; // but for the page size, which is read back for each binding
    umsh_source cpu_cache_source{};
    umsh_source gpu_cache_source{};
    umsh_source coherency_source{};
    bool write_combined_flag = false; // for MapRequest
    bool gpu_uncached_flag = false;
    umsh_scope scope{};
    umsh_evidence evidence{};
    const char *scope_limit = ""; // why the scope is no wider
    umsh_backing backing{};
    const char *backing_method = "";
    uint32_t poll_ns = 0;                  // what one poll by a kernel took in the self-test
    uint64_t wait_limit_ns = UMSH_FOREVER; // the longest that a kernel may spin
};

// Fails with UMSH_UNSUPPORTED, naming what is missing. The result lives as long as the context, and asking
// again takes no lock and makes no driver call.
const RouteChoice &choose_route(umsh_context &context, const RouteRequest &request);

} // namespace umsh
