// SPDX-License-Identifier: Apache-2.0
// Each machine as its vendor's documents, its driver's source and its owners' reports describe it.
#include <stdexcept>

#include "machine.h"

namespace stand_in {
namespace {

// CU_DEVICE_ATTRIBUTE numbers.
enum : int {
    integrated = 18,
    maps_host = 19,
    major = 75,
    minor = 76,
    managed = 83,
    native_atomics = 86,
    pageable = 88,
    concurrent_managed = 89,
    registered_keeps_address = 91,
    registers = 99,
    host_page_tables = 100,
    registers_read_only = 113,
    numa_id = 134,
    host_numa_vmm = 141,
    host_vmm = 145,
};

Model nvidia(const char *name, int driver, int capability, std::initializer_list<int> features) {
    Model made{name, {driver, {{major, capability / 10}, {minor, capability % 10}, {numa_id, -1}}}};
    for (const std::initializer_list<int> &list : {{maps_host, managed, registers}, features})
        for (const int feature : list)
            made.cuda.attributes[feature] = 1;
    return made;
}

Model coherent_soc(const char *name, int capability) {
    return nvidia(name, 13000, capability,
                  {integrated, native_atomics, pageable, concurrent_managed, registered_keeps_address,
                   host_page_tables, host_numa_vmm, host_vmm});
}

Model intel(const char *name, uint32_t pci_id, uint32_t ip_version) {
    return {.name = name, .opencl = {0x8086, pci_id, ip_version}};
}

} // namespace

Model model(std::string_view name) {
    const Model models[] = {
        intel("raptor-lake", 0xA7A0, 0x0300C000),
        intel("meteor-lake", 0x7D55, 0x0311C004),
        intel("arrow-lake", 0x7D67, 0x03118004),
        intel("lunar-lake", 0x64A0, 0x05010004),
        intel("unknown-intel", 0xFFF0, 0x07800004),
        {.name = "unknown-opencl", .opencl = {.vendor_id = 0x13B5, .driver_version = "1.0"}},
        {.name = "nvidia-opencl", .opencl = {.vendor_id = 0x10DE, .driver_version = "580.0"}},
        nvidia("orin", 12060, 87, {integrated, native_atomics}),
        coherent_soc("spark", 121),
        coherent_soc("thor", 110),
        nvidia("pcie", 13000, 90,
               {concurrent_managed, registered_keeps_address, registers_read_only, host_numa_vmm}),
    };
    for (const Model &each : models)
        if (each.name == name)
            return each;
    throw std::invalid_argument("there is no stand-in for " + std::string(name));
}

} // namespace stand_in
