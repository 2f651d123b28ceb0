// SPDX-License-Identifier: Apache-2.0
// A row's attributes are taken as true. What follows from them is worked out here, apart from plan_rules.h.
#include "platforms.h"

#include <umsh/names.h>

#include "scenarios.h"

namespace model {
namespace {

using namespace umsh::plan;

Cache cpu_cache(const Profile &profile, const Binding &binding) {
    const umsh_cpu_cache type = binding.cpu_cache.value;
    const umsh_coherency coherency = binding.coherency.value;
    const bool buffered = type == UMSH_CPU_CACHE_WRITE_COMBINED || type == UMSH_CPU_CACHE_UNCACHED;
    // A runtime answers for the memory that it maps, but not for a foreign buffer.
    const bool snooped = coherency == UMSH_COHERENCY_DEFAULT ? binding.route != UMSH_ROUTE_DMA_BUF
                                                             : coherency != UMSH_COHERENCY_NONE;
    return {.snooped = snooped && !buffered,
            .bypasses = std::string(profile.cpu.stream_store) != arm64.stream_store && !buffered,
            .flushes = false,
            .invalidates = false,
            .whole_lines = !buffered};
}

// Only Intel's LSC can reach past the last-level cache or write it back, and nothing is known to invalidate
// it.
Cache gpu_cache(const Profile &profile, const Binding &binding) {
    const bool vouched_for =
        binding.gpu_cache.value == UMSH_GPU_CACHE_DEFAULT && binding.live == UMSH_EVIDENCE_GUARANTEED;
    const bool lsc = profile.port == Port::intel_lsc;
    return {.snooped = binding.gpu_cache.value == UMSH_GPU_CACHE_UNCACHED ||
                       binding.coherency.value == UMSH_COHERENCY_TWO_WAY || vouched_for,
            .bypasses = lsc,
            .flushes = lsc,
            .invalidates = false};
}

Binding control_binding(const Profile &profile) {
    const Request request{.purpose = {.scope = UMSH_SCOPE_RUNNING_KERNEL}, .control = true};
    const Plan plan = select(profile.platform, request, Nominal{.allow_observed = true});
    if (plan.missing != Missing::nothing)
        violate("%s has no binding for control objects", umsh_platform_name(profile.platform));
    return plan.binding;
}

} // namespace

Hardware hardware_of(const Profile &profile, const Binding &payload) {
    const Binding control = control_binding(profile);
    return {umsh_platform_name(profile.platform),
            {cpu_cache(profile, control), gpu_cache(profile, control)},
            {cpu_cache(profile, payload), gpu_cache(profile, payload)}};
}

const std::vector<Hardware> &every_machine() {
    static const std::vector<Hardware> machines = [] {
        std::vector<Hardware> all(std::begin(hardware::every_coherency), std::end(hardware::every_coherency));
        for (const Profile &profile : profiles)
            all.push_back(hardware_of(profile, control_binding(profile)));
        return all;
    }();
    return machines;
}

} // namespace model
