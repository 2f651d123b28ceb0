// SPDX-License-Identifier: Apache-2.0
// The stand-in libcuda.so.1: each way to allocate, register and import memory.
#include <cstring>

#include <sys/mman.h>

#include "cuda_call.h"

using namespace stand_in;
using namespace stand_in::cuda;

namespace {

constexpr int invalid = CUDA_ERROR_INVALID_VALUE;
constexpr size_t granularity = size_t{2} << 20U;

// Added to an address that is the device's alone, so that the CPU faults on it.
constexpr uintptr_t far_away = uintptr_t{1} << 55U;

constexpr const char *device_memory = "device or managed memory";
constexpr const char *pinned_memory = "pinned memory";
constexpr const char *registration = "registration";
constexpr const char *mapping = "mapping";

struct Allocation : Object {
    static constexpr const char *kind = "allocation";
    size_t size = 0;
};

struct Reservation {
    static constexpr const char *kind = "reservation";
    explicit Reservation(size_t bytes)
        : size(bytes), pages(mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {}
    ~Reservation() { munmap(pages, size); }

    size_t size;
    void *pages;
};

struct External : Object {
    static constexpr const char *kind = "external memory";
    std::shared_ptr<Region> region;
};

uintptr_t registered_address(const void *host) {
    const bool same = attribute(CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM) != 0;
    return reinterpret_cast<uintptr_t>(host) + (same ? 0 : far_away);
}

// A mapping is known by the address that its reservation begins at.
const void *reservation_handle(CUdeviceptr address) {
    return reinterpret_cast<void *>(address + 1);
}

CUresult free_after_every_kernel(const char *function, uintptr_t address, const char *kind) {
    return call(function, Needs::context_to_release, [&] {
        wait_for_device();
        remove_region(address, kind, invalid);
    });
}

void check_location(const CUmemLocation &location) {
    constexpr int host_numa_vmm = 141;
    constexpr int host_vmm = 145;
    const bool numa = location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA;
    require(numa ? attribute(host_numa_vmm) != 0 && location.id == 0
                 : location.type == CU_MEM_LOCATION_TYPE_HOST && attribute(host_vmm) != 0,
            invalid);
}

} // namespace

extern "C" {

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
    return call(__func__, Needs::context, [&] {
        const auto region = std::make_shared<Region>(nullptr, size, Sharing::coherent);
        *address = region->device_address += far_away;
        add_region(region, device_memory);
    });
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags) {
    return call(__func__, Needs::context, [&] {
        const bool concurrent = attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0;
        Region &region = add_region(
            std::make_shared<Region>(nullptr, size, concurrent ? Sharing::coherent : Sharing::cached),
            device_memory);
        region.locks_cpu_out = !concurrent && flags == CU_MEM_ATTACH_GLOBAL;
        update_lock_outs();
        *address = region.device_address;
    });
}

CUresult cuMemFree(CUdeviceptr address) {
    return free_after_every_kernel(__func__, address, device_memory);
}

CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, size_t length, unsigned flags) {
    return call(__func__, Needs::context, [&] {
        const Argument found = find_region(address);
        require(found.region != nullptr && found.offset == 0 && length == 0, invalid);
        queue_of(stream).add([region = found.region, flags] {
            region->locks_cpu_out = flags == CU_MEM_ATTACH_GLOBAL &&
                                    attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) == 0;
            update_lock_outs();
            return true;
        });
    });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
    return call(__func__, Needs::context, [&] {
        const Argument found = find_region(to);
        require(found.region != nullptr && found.offset + size <= found.region->size, invalid);
        queue_of(stream).add(
            [=] { return std::memcpy(found.region->host + found.offset, from, size) != nullptr; });
    });
}

CUresult cuMemHostAlloc(void **host, size_t size, unsigned flags) {
    return call(__func__, Needs::context, [&] {
        Region &region =
            add_region(std::make_shared<Region>(nullptr, size, Sharing::coherent), pinned_memory);
        region.flags.write_combined = (flags & CU_MEMHOSTALLOC_WRITECOMBINED) != 0;
        *host = region.host;
    });
}

CUresult cuMemFreeHost(void *host) {
    return free_after_every_kernel(__func__, reinterpret_cast<uintptr_t>(host), pinned_memory);
}

CUresult cuMemHostRegister(void *host, size_t size, unsigned flags) {
    return call(__func__, Needs::context, [&] {
        if ((flags & CU_MEMHOSTREGISTER_READ_ONLY) != 0)
            require(attribute(CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED) != 0,
                    CUDA_ERROR_NOT_SUPPORTED);
        else
            require(is_writable(host), invalid);
        const uintptr_t address = registered_address(host);
        const auto next = device().regions.lower_bound(address);
        require(find_region(address).region == nullptr &&
                    (next == device().regions.end() || next->first >= address + size),
                CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
        const auto region = std::make_shared<Region>(host, size, Sharing::coherent);
        region->device_address = address;
        add_region(region, registration);
    });
}

CUresult cuMemHostUnregister(void *host) {
    const Inside inside;
    if (msync(host, 1, MS_ASYNC) != 0)
        complain("pages were unmapped while they were registered");
    return free_after_every_kernel(__func__, registered_address(host), registration);
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *host, unsigned /*flags*/) {
    return call(__func__, Needs::context, [&] {
        *address = reinterpret_cast<uintptr_t>(host);
        if (find_region(*address).region == nullptr)
            *address = registered_address(host);
        require(find_region(*address).region != nullptr, invalid);
    });
}

CUresult cuMemGetAllocationGranularity(size_t *size, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags /*option*/) {
    return call(__func__, Needs::nothing, [&] {
        check_location(properties->location);
        *size = granularity;
    });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size, const CUmemAllocationProp *properties,
                     unsigned long long /*flags*/) {
    return call(__func__, Needs::context, [&] {
        check_location(properties->location);
        require(size % granularity == 0, invalid);
        *handle = reinterpret_cast<uintptr_t>(adopt(std::make_shared<Allocation>(Allocation{{}, size})));
    });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
    return call(__func__, Needs::context_to_release,
                [&] { release(reinterpret_cast<void *>(handle), Allocation::kind, invalid); });
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr /*hint*/,
                             unsigned long long /*flags*/) {
    return call(__func__, Needs::context, [&] {
        alignment = std::max(alignment, granularity);
        const auto reservation = std::make_shared<Reservation>(size + alignment);
        *address = (reinterpret_cast<uintptr_t>(reservation->pages) + alignment - 1) / alignment * alignment;
        device().objects[reservation_handle(*address)] = {Reservation::kind, reservation};
    });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t /*size*/) {
    return call(__func__, Needs::context_to_release, [&] {
        if (find_region(address).region != nullptr)
            complain("the range is still mapped");
        release(reservation_handle(address), Reservation::kind, invalid);
    });
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long /*flags*/) {
    return call(__func__, Needs::context, [&] {
        find<Reservation>(reservation_handle(address), invalid);
        require(offset == 0 && size == find<Allocation>(reinterpret_cast<void *>(handle), invalid).size,
                invalid);
        auto *host = reinterpret_cast<void *>(address);
        mprotect(host, size, PROT_READ);
        add_region(std::make_shared<Region>(host, size, Sharing::coherent), mapping);
    });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *access, size_t count) {
    return call(__func__, Needs::context, [&] {
        entry_of(reinterpret_cast<void *>(address), mapping, invalid);
        for (size_t index = 0; index < count; ++index)
            if (access[index].location.type != CU_MEM_LOCATION_TYPE_DEVICE)
                mprotect(reinterpret_cast<void *>(address), size, PROT_READ | PROT_WRITE);
    });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t /*size*/) {
    return call(__func__, Needs::context_to_release, [&] { remove_region(address, mapping, invalid); });
}

CUresult cuImportExternalMemory(CUexternalMemory *memory, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *handle) {
    return call(__func__, Needs::context, [&] {
        require(device().model.cuda.driver_version >= 13000 && is_dma_buf(handle->handle.fd), invalid);
        *memory = reinterpret_cast<CUexternalMemory>(
            adopt(std::make_shared<External>(External{{}, map_dma_buf(handle->handle.fd, handle->size)})));
    });
}

CUresult cuExternalMemoryGetMappedBuffer(CUdeviceptr *address, CUexternalMemory memory,
                                         const CUDA_EXTERNAL_MEMORY_BUFFER_DESC * /*range*/) {
    return call(__func__, Needs::context, [&] {
        const std::shared_ptr<Region> &region = find<External>(memory, invalid).region;
        *address = region->device_address += far_away;
        add_region(region, device_memory);
    });
}

CUresult cuDestroyExternalMemory(CUexternalMemory memory) {
    return call(__func__, Needs::context_to_release, [&] { release(memory, External::kind, invalid); });
}

} // extern "C"
