// SPDX-License-Identifier: Apache-2.0
#include "plan/request.h"

#include <umsh/names.h>

#include "arguments.h"

namespace umsh {
namespace {

// Such as "CPU cache write-back and GPU cache uncached", or nothing for a request of defaults.
std::string explicit_parts(const plan::Request &request) {
    std::string parts;
    const auto add = [&parts](bool given, const char *label, const char *value) {
        if (given)
            parts.append(parts.empty() ? "" : " and ").append(label).append(value);
    };
    const umsh_attributes &asked = request.attributes;
    add(request.route != UMSH_ROUTE_DEFAULT, "route ", umsh_route_name(request.route));
    add(request.own_pages, request.read_only ? "read-only" : "imported or exportable", " pages");
    add(asked.page_size != UMSH_PAGES_DEFAULT, "page size ", umsh_page_size_name(asked.page_size));
    add(asked.cpu_cache != UMSH_CPU_CACHE_DEFAULT, "CPU cache ", umsh_cpu_cache_name(asked.cpu_cache));
    add(asked.gpu_cache != UMSH_GPU_CACHE_DEFAULT, "GPU cache ", umsh_gpu_cache_name(asked.gpu_cache));
    add(asked.coherency != UMSH_COHERENCY_DEFAULT, "coherency ", umsh_coherency_name(asked.coherency));
    return parts;
}

} // namespace

void check_request(const plan::Request &request) {
    check_value(request.purpose.direction, 0, UMSH_TO_CPU, "purpose.direction");
    check_value(request.purpose.scope, 0, UMSH_SCOPE_RUNNING_KERNEL, "purpose.scope");
    check_value(request.purpose.access, 0, UMSH_ACCESS_REREAD, "purpose.access");
    check_value(request.route, 0, UMSH_ROUTE_DMA_BUF, "route");
    check_value(request.attributes.page_size, 0, UMSH_PAGES_1G, "attributes.page_size");
    check_value(request.attributes.cpu_cache, 0, UMSH_CPU_CACHE_UNCACHED, "attributes.cpu_cache");
    check_value(request.attributes.gpu_cache, 0, UMSH_GPU_CACHE_UNCACHED, "attributes.gpu_cache");
    check_value(request.attributes.coherency, 0, UMSH_COHERENCY_TWO_WAY, "attributes.coherency");
}

void check_memfd_cache(umsh_cpu_cache cpu_cache) {
    if (cpu_cache > UMSH_CPU_CACHE_WRITE_BACK)
        fail(UMSH_UNSUPPORTED,
             "a memfd has only write-back pages; export others as a dma-buf, from umsh_pages");
}

void refuse(umsh_platform platform, const plan::Request &request, const plan::Plan &refusal,
            const std::string &remedy) {
    const char *name = umsh_platform_name(platform);
    const std::string parts = explicit_parts(request);
    if (refusal.missing >= plan::Missing::running_kernel)
        fail(UMSH_UNSUPPORTED,
             "this %s device cannot share memory%s with a running kernel: %s; it can at kernel boundaries "
             "(UMSH_SCOPE_KERNEL_BOUNDARY)",
             name, parts.empty() ? "" : (" (" + parts + ")").c_str(), refusal.reason);
    fail(UMSH_UNSUPPORTED, "this %s device has no binding%s; %s is missing: %s%s%s", name,
         parts.empty() ? "" : (" with " + parts).c_str(), plan::name_of(refusal.missing), refusal.reason,
         remedy.empty() ? "" : "; ", remedy.c_str());
}

} // namespace umsh
