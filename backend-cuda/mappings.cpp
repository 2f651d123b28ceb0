// SPDX-License-Identifier: Apache-2.0
#include "mappings.h"

#include <algorithm>
#include <bit>

#include "error.h"

namespace umsh::cuda {
namespace {

// What the driver's allocators promise.
constexpr size_t runtime_alignment = 256;

// Newer than the oldest supported cuda.h.
constexpr int dma_buf_handle_type = 9;

std::byte *as_pointer(CUdeviceptr address) {
    return std::bit_cast<std::byte *>(address);
}

// The device's address may differ from the host's.
std::byte *device_address_of(void *host) {
    CUdeviceptr address = 0;
    UMSH_CU(cuMemHostGetDevicePointer, &address, host, 0);
    return as_pointer(address);
}

class CudaMapping : public Mapping {
public:
    void set_arg(_cl_kernel * /*kernel*/, uint32_t /*index*/, size_t /*offset*/, size_t /*length*/) final {
        fail(UMSH_UNSUPPORTED, "an object of a CUDA context cannot be passed to an OpenCL kernel");
    }
};

class Pageable final : public CudaMapping {
public:
    explicit Pageable(const MapRequest &request) { host = device = static_cast<std::byte *>(request.pages); }
};

class Registered final : public CudaMapping {
public:
    Registered(CUcontext registrar, const MapRequest &request) : registration_(registrar) {
        pin(registrar, request);
        host = static_cast<std::byte *>(request.pages);
        device = device_address_of(host);
    }

private:
    void pin(CUcontext registrar, const MapRequest &request) {
        const Current current(registrar);
        const CUresult result =
            driver().cuMemHostRegister(request.pages, request.size,
                                       CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP |
                                           (request.read_only ? CU_MEMHOSTREGISTER_READ_ONLY : 0));
        if (result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_OPERATING_SYSTEM)
            fail(UMSH_UNSUPPORTED,
                 "the driver cannot pin %zu bytes at %p for %s: cuMemHostRegister failed with %s (%d)",
                 request.size, request.pages, request.read_only ? "reading" : "writing", error_name(result),
                 result);
        check(result, "cuMemHostRegister");
        *registration_.out() = request.pages;
    }

    Owned<void *, &Driver::cuMemHostUnregister> registration_;
};

class Pinned final : public CudaMapping {
public:
    Pinned(CUcontext context, const MapRequest &request) : memory_(context) {
        UMSH_CU(cuMemHostAlloc, memory_.out(), padded_size(request, runtime_alignment),
                CU_MEMHOSTALLOC_DEVICEMAP | (request.write_combined ? CU_MEMHOSTALLOC_WRITECOMBINED : 0));
        host = aligned_within(memory_.get(), request);
        device = device_address_of(memory_.get()) + (host - static_cast<std::byte *>(memory_.get()));
    }

private:
    HostMemory memory_;
};

class HostVmm final : public CudaMapping {
public:
    HostVmm(CUcontext context, size_t size) : context_(context), size_(size), allocation_(context) {}

    ~HostVmm() override {
        clean_up_in(context_, [&] {
            if (mapped_)
                driver().cuMemUnmap(address_, size_);
            if (address_ != 0)
                driver().cuMemAddressFree(address_, size_);
        });
    }

    // Apart from the constructor, so that the destructor undoes the steps before one that fails.
    void create(const Survey &survey, size_t alignment) {
        UMSH_CU(cuMemCreate, allocation_.out(), size_, &survey.host_vmm, 0);
        UMSH_CU(cuMemAddressReserve, &address_, size_,
                std::max(alignment, survey.routes[UMSH_ROUTE_HOST_VMM].granularity), 0, 0);
        UMSH_CU(cuMemMap, address_, size_, 0, allocation_.get(), 0);
        mapped_ = true;
        const CUmemAccessDesc both_sides[] = {
            {{CU_MEM_LOCATION_TYPE_DEVICE, survey.ordinal}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
            {survey.host_vmm.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}};
        UMSH_CU(cuMemSetAccess, address_, size_, both_sides, std::size(both_sides));
        host = device = as_pointer(address_);
    }

private:
    CUcontext context_;
    size_t size_;
    Owned<CUmemGenericAllocationHandle, &Driver::cuMemRelease> allocation_;
    CUdeviceptr address_ = 0;
    bool mapped_ = false;
};

// Attached to the host whenever the CPU has it. Otherwise, on Orin, a touch while any kernel runs would
// fault.
class Managed final : public CudaMapping {
public:
    Managed(CUcontext context, const MapRequest &request) : context_(context), memory_(context) {
        UMSH_CU(cuMemAllocManaged, memory_.out(), padded_size(request, runtime_alignment),
                CU_MEM_ATTACH_HOST);
        host = device = aligned_within(as_pointer(memory_.get()), request);
    }

    void hand_to_gpu(size_t /*offset*/, size_t /*length*/, umsh_queue queue) override {
        attach(queue, CU_MEM_ATTACH_GLOBAL);
    }

    void hand_to_cpu(size_t /*offset*/, size_t /*length*/, umsh_queue queue) override {
        attach(queue, CU_MEM_ATTACH_HOST);
    }

private:
    void attach(umsh_queue queue, CUmemAttach_flags side) {
        const Current current(context_);
        UMSH_CU(cuStreamAttachMemAsync, uncaptured(queue), memory_.get(), 0, side);
    }

    CUcontext context_;
    DeviceMemory memory_;
};

class DmaBuf final : public CudaMapping {
public:
    DmaBuf(CUcontext context, const MapRequest &request) : imported_(context), buffer_(context) {
        CUDA_EXTERNAL_MEMORY_HANDLE_DESC handle{};
        handle.type = static_cast<CUexternalMemoryHandleType>(dma_buf_handle_type);
        handle.handle.fd = request.dma_buf; // unlike an opaque descriptor, it stays the caller's
        handle.size = request.size;
        UMSH_CU(cuImportExternalMemory, imported_.out(), &handle);
        const CUDA_EXTERNAL_MEMORY_BUFFER_DESC whole{.size = request.size};
        UMSH_CU(cuExternalMemoryGetMappedBuffer, buffer_.out(), imported_.get(), &whole);
        host = static_cast<std::byte *>(request.pages);
        device = as_pointer(buffer_.get());
    }

private:
    Owned<CUexternalMemory, &Driver::cuDestroyExternalMemory> imported_;
    DeviceMemory buffer_;
};

} // namespace

std::unique_ptr<Mapping> map_route(CUcontext context, CUcontext registrar, const Survey &survey,
                                   const MapRequest &request) {
    switch (request.route) {
    case UMSH_ROUTE_SYSTEM:
        return std::make_unique<Pageable>(request);
    case UMSH_ROUTE_REGISTERED:
        return std::make_unique<Registered>(registrar, request);
    case UMSH_ROUTE_HOST_VMM: {
        auto mapping = std::make_unique<HostVmm>(context, request.size);
        mapping->create(survey, request.alignment);
        return mapping;
    }
    case UMSH_ROUTE_MANAGED:
        return std::make_unique<Managed>(context, request);
    case UMSH_ROUTE_DMA_BUF:
        return std::make_unique<DmaBuf>(context, request);
    default:
        return std::make_unique<Pinned>(context, request);
    }
}

} // namespace umsh::cuda
