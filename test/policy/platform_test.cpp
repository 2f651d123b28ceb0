// SPDX-License-Identifier: Apache-2.0
// Which profile a device's attributes earn, with and without a pin.
#include "plan/platform.h"

#include "error.h"

#include "check.h"

namespace {

using umsh::DeviceFacts;

constexpr umsh_platform no_pin{};

// Every name misleads, since no decision may rest on one.
DeviceFacts opencl(uint32_t vendor, uint32_t pci_id, umsh_device_kind kind = UMSH_DEVICE_INTEGRATED) {
    return {.id = "opencl:0",
            .name = "Lunar Lake",
            .backend = UMSH_BACKEND_OPENCL,
            .kind = kind,
            .vendor_id = vendor,
            .pci_id = pci_id};
}

DeviceFacts cuda(uint32_t capability, umsh_device_kind kind, bool host_page_tables) {
    DeviceFacts facts{.id = "cuda:0", .name = "Orin", .backend = UMSH_BACKEND_CUDA, .kind = kind};
    facts.architecture = capability;
    facts.host_page_tables = host_page_tables;
    return facts;
}

void attributes_and_ids_decide(void **) {
    const std::pair<DeviceFacts, umsh_platform> expected[] = {
        {opencl(0x8086, 0xA780), UMSH_PLATFORM_RAPTOR_LAKE},
        {opencl(0x8086, 0xA7AD), UMSH_PLATFORM_RAPTOR_LAKE},
        {opencl(0x8086, 0x7D55), UMSH_PLATFORM_METEOR_LAKE},
        {opencl(0x8086, 0x7D67), UMSH_PLATFORM_ARROW_LAKE},
        {opencl(0x8086, 0x64A0), UMSH_PLATFORM_LUNAR_LAKE},
        {opencl(0x8086, 0x46A6), UMSH_PLATFORM_GENERIC_OPENCL}, // Alder Lake
        {opencl(0x1002, 0x64A0), UMSH_PLATFORM_GENERIC_OPENCL},
        {opencl(0x8086, 0x64A0, UMSH_DEVICE_CPU), UMSH_PLATFORM_GENERIC_OPENCL},
        {cuda(87, UMSH_DEVICE_INTEGRATED, false), UMSH_PLATFORM_ORIN},
        {cuda(121, UMSH_DEVICE_INTEGRATED, true), UMSH_PLATFORM_SPARK},
        {cuda(110, UMSH_DEVICE_INTEGRATED, true), UMSH_PLATFORM_GENERIC_CUDA}, // Thor
        {cuda(72, UMSH_DEVICE_INTEGRATED, false), UMSH_PLATFORM_GENERIC_CUDA}, // Xavier
        {cuda(90, UMSH_DEVICE_DISCRETE, true), UMSH_PLATFORM_GENERIC_CUDA},    // GH200
        {cuda(121, UMSH_DEVICE_DISCRETE, false), UMSH_PLATFORM_GENERIC_CUDA},
    };
    for (const auto &[facts, platform] : expected)
        assert_int_equal(umsh::detect_platform(facts, no_pin), platform);
}

void a_pin_refuses_other_devices_by_name(void **) {
    const DeviceFacts spark = cuda(121, UMSH_DEVICE_INTEGRATED, true);
    const auto open = [&](umsh_platform pin) {
        return umsh::guard([&] { umsh::detect_platform(spark, pin); });
    };
    assert_ok(open(UMSH_PLATFORM_SPARK));
    assert_fails(open(UMSH_PLATFORM_ORIN), UMSH_UNSUPPORTED,
                 "pinned to the platform orin, but cuda:0 (Orin) is spark");
    assert_fails(open(UMSH_PLATFORM_GENERIC_OPENCL), UMSH_UNSUPPORTED, "generic-opencl");
    assert_int_equal(umsh::identify_platform(spark, UMSH_PLATFORM_ORIN), UMSH_PLATFORM_SPARK);
    assert_int_equal(umsh::detect_platform(spark, UMSH_PLATFORM_GENERIC_CUDA), UMSH_PLATFORM_GENERIC_CUDA);
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(attributes_and_ids_decide),
        cmocka_unit_test(a_pin_refuses_other_devices_by_name),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
