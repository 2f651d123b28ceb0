// SPDX-License-Identifier: Apache-2.0
#include "plan/platform.h"

#include <algorithm>
#include <initializer_list>

#include <umsh/names.h>

#include "error.h"

namespace umsh {
namespace {

// IP versions cannot tell Raptor Lake from Alder Lake, nor Arrow Lake from Meteor Lake.
umsh_platform intel_platform(uint32_t pci_id) {
    const auto among = [pci_id](std::initializer_list<uint32_t> ids) {
        return std::find(ids.begin(), ids.end(), pci_id) != ids.end();
    };
    if (among({0xA780, 0xA781, 0xA782, 0xA783, 0xA788, 0xA789, 0xA78A, 0xA78B, 0xA720, 0xA721, 0xA7A0, 0xA7A1,
               0xA7A8, 0xA7A9, 0xA7AA, 0xA7AB, 0xA7AC, 0xA7AD}))
        return UMSH_PLATFORM_RAPTOR_LAKE;
    if (among({0x7D40, 0x7D45, 0x7D60, 0x7D55, 0x7DD5}))
        return UMSH_PLATFORM_METEOR_LAKE;
    if (among({0x7D67, 0x7D41, 0xB640, 0x7D51, 0x7DD1}))
        return UMSH_PLATFORM_ARROW_LAKE;
    if (among({0x6420, 0x64A0, 0x64B0}))
        return UMSH_PLATFORM_LUNAR_LAKE;
    return UMSH_PLATFORM_GENERIC_OPENCL;
}

umsh_platform generic_platform(const DeviceFacts &facts) {
    return facts.backend == UMSH_BACKEND_CUDA ? UMSH_PLATFORM_GENERIC_CUDA : UMSH_PLATFORM_GENERIC_OPENCL;
}

umsh_platform own_platform(const DeviceFacts &facts) {
    constexpr uint32_t intel = 0x8086;
    if (facts.backend == UMSH_BACKEND_OPENCL && facts.kind != UMSH_DEVICE_CPU && facts.vendor_id == intel)
        return intel_platform(facts.pci_id);
    if (facts.backend == UMSH_BACKEND_CUDA && facts.kind == UMSH_DEVICE_INTEGRATED) {
        if (!facts.host_page_tables && facts.architecture == 87)
            return UMSH_PLATFORM_ORIN;
        if (facts.host_page_tables && facts.architecture == 121)
            return UMSH_PLATFORM_SPARK;
    }
    return generic_platform(facts);
}

} // namespace

const umsh_platform pinned_platform{UMSH_PINNED_PLATFORM};

umsh_platform identify_platform(const DeviceFacts &facts, umsh_platform pin) {
    return pin == generic_platform(facts) ? pin : own_platform(facts);
}

umsh_platform detect_platform(const DeviceFacts &facts, umsh_platform pin) {
    const umsh_platform platform = identify_platform(facts, pin);
    if (pin != 0 && platform != pin)
        fail(UMSH_UNSUPPORTED, "this build is pinned to the platform %s, but %s (%s) is %s",
             umsh_platform_name(pin), facts.id.c_str(), facts.name.c_str(), umsh_platform_name(platform));
    return platform;
}

} // namespace umsh
