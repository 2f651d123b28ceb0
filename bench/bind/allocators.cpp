// SPDX-License-Identifier: Apache-2.0
#include "allocators.h"

#include <array>

#include <umsh/cuda.h>
#include <umsh/opencl.h>

#ifdef HAVE_CUDA
#include "launch/cuda_driver.h"
#endif
#ifdef HAVE_OPENCL
#include <CL/cl.h>
#endif

namespace bench {
namespace {

#ifdef HAVE_CUDA
void enter_cuda(umsh_context *context) {
    umsh_cuda_report cuda{sizeof cuda};
    check(umsh_cuda_info(context, &cuda));
    CUDA_CALL(cuCtxSetCurrent, cuda.context);
}

constexpr CUmemLocation host_node{CU_MEM_LOCATION_TYPE_HOST_NUMA, 0};

// For the current device, and for the CPU.
std::array<CUmemAccessDesc, 2> shared_access() {
    CUdevice device = 0;
    CUDA_CALL(cuCtxGetDevice, &device);
    return {{{{CU_MEM_LOCATION_TYPE_DEVICE, device}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
             {host_node, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}}};
}

// The driver calls behind cudaHostAlloc and cudaFreeHost.
Allocator pinned(size_t size) {
    const Cycle cycle = [=] {
        void *host = nullptr;
        CUDA_CALL(cuMemHostAlloc, &host, size, CU_MEMHOSTALLOC_DEVICEMAP);
        CUDA_CALL(cuMemFreeHost, host);
    };
    return {"cudaHostAlloc + cudaFreeHost", [=] { return cycle; }};
}

void add_host_vmm(std::vector<Allocator> &allocators, size_t size) {
    CUmemAllocationProp properties{};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = host_node;
    size_t unit = 0;
    if (CUDA_FUNCTION(cuMemGetAllocationGranularity)(&unit, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM) !=
        CUDA_SUCCESS)
        return;
    size = (size + unit - 1) / unit * unit;
    const Cycle cycle = [=, access = shared_access()] {
        CUmemGenericAllocationHandle handle = 0;
        CUdeviceptr address = 0;
        CUDA_CALL(cuMemCreate, &handle, size, &properties, 0);
        CUDA_CALL(cuMemAddressReserve, &address, size, 0, 0, 0);
        CUDA_CALL(cuMemMap, address, size, 0, handle, 0);
        CUDA_CALL(cuMemSetAccess, address, size, access.data(), access.size());
        CUDA_CALL(cuMemUnmap, address, size);
        CUDA_CALL(cuMemAddressFree, address, size);
        CUDA_CALL(cuMemRelease, handle);
    };
    allocators.push_back({"cuMemCreate on the host", [=] { return cycle; }});
}

std::vector<Allocator> host_pool(umsh_context *context, size_t size) {
    enter_cuda(context);
    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = host_node;
    CUmemoryPool created = nullptr;
    if (CUDA_FUNCTION(cuMemPoolCreate)(&created, &properties) != CUDA_SUCCESS)
        return {};
    const std::shared_ptr<CUmemPoolHandle_st> pool(created, CUDA_FUNCTION(cuMemPoolDestroy));
    cuuint64_t keep_everything = UINT64_MAX;
    CUDA_CALL(cuMemPoolSetAttribute, created, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_everything);
    CUDA_CALL(cuMemPoolSetAccess, created, shared_access().data(), 1);

    // The CPU may touch the memory only after the synchronise.
    const auto prepare = [=](bool synchronise) -> Cycle {
        enter_cuda(context);
        CUstream own = nullptr;
        CUDA_CALL(cuStreamCreate, &own, CU_STREAM_NON_BLOCKING);
        const std::shared_ptr<CUstream_st> stream(own, CUDA_FUNCTION(cuStreamDestroy));
        return [=] {
            CUdeviceptr address = 0;
            CUDA_CALL(cuMemAllocFromPoolAsync, &address, size, pool.get(), stream.get());
            if (synchronise)
                CUDA_CALL(cuStreamSynchronize, stream.get());
            CUDA_CALL(cuMemFreeAsync, address, stream.get());
        };
    };
    return {{"CUDA's warm host pool", [=] { return prepare(true); }},
            {"that pool with no synchronise, so not for the CPU", [=] { return prepare(false); }}};
}
#endif

#ifdef HAVE_OPENCL
// The runtime may not fault its pages in, so `touch` does.
Allocator svm(umsh_context *context, size_t size, bool touch) {
    umsh_opencl_report opencl{sizeof opencl};
    check(umsh_opencl_info(context, &opencl));
    const Cycle cycle = [=] {
        void *host = clSVMAlloc(opencl.context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, size, 0);
        if (host == nullptr)
            skip("the baseline needs fine-grained SVM");
        for (size_t offset = 0; touch && offset < size; offset += 4096)
            static_cast<volatile char *>(host)[offset] = 0;
        clSVMFree(opencl.context, host);
    };
    return {touch ? "clSVMAlloc, touch each page, clSVMFree" : "clSVMAlloc + clSVMFree",
            [=] { return cycle; }};
}
#endif

} // namespace

std::vector<Allocator> cold_allocators([[maybe_unused]] const Row &row, [[maybe_unused]] size_t size) {
    std::vector<Allocator> allocators;
#ifdef HAVE_CUDA
    if (row.on_cuda()) {
        enter_cuda(row.context);
        allocators.push_back(pinned(size));
        add_host_vmm(allocators, size);
    }
#endif
#ifdef HAVE_OPENCL
    if (!row.on_cuda())
        allocators.push_back(svm(row.context, size, true));
#endif
    return allocators;
}

std::vector<Allocator> warm_allocators([[maybe_unused]] const Row &row, [[maybe_unused]] size_t size) {
#ifdef HAVE_CUDA
    if (row.on_cuda())
        return host_pool(row.context, size);
#endif
#ifdef HAVE_OPENCL
    if (!row.on_cuda())
        return {svm(row.context, size, false)};
#endif
    return {};
}

} // namespace bench
