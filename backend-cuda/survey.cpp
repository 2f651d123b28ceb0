// SPDX-License-Identifier: Apache-2.0
#include "survey.h"

#include <algorithm>

#include <unistd.h>

#include "error.h"

namespace umsh::cuda {
namespace {

constexpr uint32_t nvidia_vendor = 0x10de;
constexpr uint32_t first_scoped_architecture = 70;
constexpr int first_dma_buf_driver = 13000;

// Attributes that are newer than the oldest supported cuda.h.
constexpr int pci_id_attribute = 139;
constexpr int host_numa_vmm_attribute = 141;
constexpr int host_vmm_attribute = 145;

// A driver rejects the numbers that it does not know, which means that it lacks the feature.
int attribute(CUdevice device, int number) {
    int value = 0;
    const CUresult result =
        driver().cuDeviceGetAttribute(&value, static_cast<CUdevice_attribute>(number), device);
    if (result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_NOT_SUPPORTED)
        return 0;
    check(result, "cuDeviceGetAttribute");
    return value;
}

bool has(CUdevice device, int number) {
    return attribute(device, number) != 0;
}

int driver_version() {
    int version = 0;
    UMSH_CU(cuDriverGetVersion, &version);
    return version;
}

// Its granularity, or 0 where the device cannot create memory on the host.
size_t describe_host_vmm(CUdevice device, CUmemAllocationProp &properties) {
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    if (has(device, host_vmm_attribute)) {
        properties.location.type = CU_MEM_LOCATION_TYPE_HOST;
    } else if (has(device, host_numa_vmm_attribute)) {
        properties.location.type = CU_MEM_LOCATION_TYPE_HOST_NUMA;
        properties.location.id = std::max(attribute(device, CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID), 0);
    } else {
        return 0;
    }
    size_t granularity = 0;
    UMSH_CU(cuMemGetAllocationGranularity, &granularity, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    return granularity;
}

void describe_routes(Survey &survey) {
    const CUdevice device = survey.device;
    const DeviceFacts &facts = survey.facts;
    const bool integrated = facts.kind == UMSH_DEVICE_INTEGRATED;
    const bool maps_host = has(device, CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY);

    for (RouteFacts &route : survey.routes)
        route.refusal = "it is not a CUDA route";
    const auto offer = [&](umsh_route name, bool present, const char *refusal) -> RouteFacts & {
        return survey.routes[name] = {.refusal = present ? "" : refusal,
                                      .backing_promised = true,
                                      .live_promised = facts.kernel_protocols,
                                      .release_blocks = true,
                                      .granularity = static_cast<size_t>(sysconf(_SC_PAGESIZE))};
    };

    RouteFacts &system = offer(UMSH_ROUTE_SYSTEM, has(device, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS),
                               "the device cannot reach pageable memory");
    system.own_pages = system.read_only = true;
    system.backing_promised = integrated; // elsewhere pages may migrate
    system.release_blocks = false;

    RouteFacts &registered =
        offer(UMSH_ROUTE_REGISTERED, maps_host && has(device, CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED),
              "the device cannot register host memory");
    registered.own_pages = true;
    registered.read_only = has(device, CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED);

    offer(UMSH_ROUTE_PINNED, maps_host, "the device cannot map host memory");

    const size_t vmm_granularity = describe_host_vmm(device, survey.host_vmm);
    RouteFacts &vmm =
        offer(UMSH_ROUTE_HOST_VMM, vmm_granularity != 0, "the driver has no cuMemCreate on the host for it");
    vmm.release_blocks = false;
    vmm.granularity = std::max(vmm.granularity, vmm_granularity);

    RouteFacts &managed = offer(UMSH_ROUTE_MANAGED, has(device, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY),
                                "the device has no managed memory");
    managed.backing_promised = integrated;
    managed.live_promised = false;
    managed.needs_hand_over = managed.hands_over_whole = true;

    RouteFacts &dma_buf = offer(
        UMSH_ROUTE_DMA_BUF, integrated && facts.host_page_tables && driver_version() >= first_dma_buf_driver,
        "CUDA imports a dma-buf only from 13.0 on, and only on fully coherent SoCs");
    dma_buf.own_pages = true;
    dma_buf.live_promised = false;
}

} // namespace

std::vector<CUdevice> all_devices() {
    const CUresult started = driver().cuInit(0);
    if (started == CUDA_ERROR_NO_DEVICE)
        return {};
    if (started != CUDA_SUCCESS && started != CUDA_ERROR_OUT_OF_MEMORY)
        fail(UMSH_RUNTIME_MISSING, "NVIDIA's driver does not start: cuInit failed with %s (%d)",
             error_name(started), started);
    check(started, "cuInit");

    int count = 0;
    UMSH_CU(cuDeviceGetCount, &count);
    std::vector<CUdevice> devices(static_cast<size_t>(count));
    for (int ordinal = 0; ordinal < count; ++ordinal)
        UMSH_CU(cuDeviceGet, &devices[static_cast<size_t>(ordinal)], ordinal);
    return devices;
}

DeviceFacts facts_of(CUdevice device, size_t ordinal) {
    std::array<char, 256> name{};
    UMSH_CU(cuDeviceGetName, name.data(), static_cast<int>(name.size() - 1), device);
    const int version = driver_version();
    const auto pci_ids = static_cast<uint32_t>(attribute(device, pci_id_attribute));

    DeviceFacts facts;
    facts.id = "cuda:" + std::to_string(ordinal);
    facts.name = name.data();
    facts.driver = "CUDA " + std::to_string(version / 1000) + '.' + std::to_string(version % 1000 / 10);
    facts.backend = UMSH_BACKEND_CUDA;
    facts.kind = has(device, CU_DEVICE_ATTRIBUTE_INTEGRATED) ? UMSH_DEVICE_INTEGRATED : UMSH_DEVICE_DISCRETE;
    facts.vendor_id = nvidia_vendor;
    facts.pci_id = pci_ids >> 16U;
    facts.architecture =
        static_cast<uint32_t>(attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
                              attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    facts.watchdog = has(device, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT);
    facts.native_atomics = has(device, CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED);
    facts.host_page_tables = has(device, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES);
    facts.kernel_protocols = facts.seq_cst_fences = facts.architecture >= first_scoped_architecture;
    return facts;
}

Survey survey_device(CUdevice device, size_t ordinal) {
    Survey survey{.device = device, .ordinal = static_cast<int>(ordinal), .facts = facts_of(device, ordinal)};
    describe_routes(survey);
    return survey;
}

} // namespace umsh::cuda
