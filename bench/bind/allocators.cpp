// SPDX-License-Identifier: Apache-2.0
#include "allocators.h"

#include <array>

#include "launch/vendor.h"

namespace bench {
namespace {

template <typename Kind, typename... Arguments>
Method method(const char *name, Arguments... arguments) {
    return {name, [=] { return std::make_unique<Kind>(arguments...); }};
}

#ifdef HAVE_CUDA
using launch::enter_cuda;

constexpr CUmemLocation host_node{CU_MEM_LOCATION_TYPE_HOST_NUMA, 0};

CUmemAccessDesc access_from(CUmemLocation location) {
    return {location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
}

// The driver calls behind cudaHostAlloc and cudaFreeHost. The driver carves small allocations out of a slab
// that lasts while any of them does, so only a context of their own shows them cold.
class Pinned final : public Allocator {
public:
    Pinned(umsh_context *context, bool slab_alive) {
        using Create = CUresult (*)(CUcontext *, unsigned, CUdevice);
        const auto create = reinterpret_cast<Create>(launch::cuda_symbol("cuCtxCreate_v2"));
        launch::check_cuda(create(&own_, 0, enter_cuda(context)), "cuCtxCreate");
        if (slab_alive)
            allocate(1); // freed with the context
    }
    ~Pinned() override { CUDA_FUNCTION(cuCtxDestroy)(own_); }

    void *allocate(size_t size) override {
        void *host = nullptr;
        CUDA_CALL(cuMemHostAlloc, &host, size, CU_MEMHOSTALLOC_DEVICEMAP);
        return host;
    }
    void release(void *allocation, size_t /*size*/) override { CUDA_CALL(cuMemFreeHost, allocation); }

private:
    CUcontext own_ = nullptr;
};

class HostVmm final : public Allocator {
public:
    explicit HostVmm(umsh_context *context)
        : access_{access_from({CU_MEM_LOCATION_TYPE_DEVICE, enter_cuda(context)}), access_from(host_node)} {
        properties_.type = CU_MEM_ALLOCATION_TYPE_PINNED;
        properties_.location = host_node;
        CUDA_FUNCTION(cuMemGetAllocationGranularity)(&unit_, &properties_, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    }

    bool supported() const { return unit_ != 0; }

    void *allocate(size_t size) override {
        CUmemGenericAllocationHandle handle = 0;
        CUdeviceptr address = 0;
        CUDA_CALL(cuMemCreate, &handle, whole(size), &properties_, 0);
        CUDA_CALL(cuMemAddressReserve, &address, whole(size), 0, 0, 0);
        CUDA_CALL(cuMemMap, address, whole(size), 0, handle, 0);
        CUDA_CALL(cuMemRelease, handle);
        CUDA_CALL(cuMemSetAccess, address, whole(size), access_.data(), access_.size());
        return reinterpret_cast<void *>(address);
    }
    void release(void *allocation, size_t size) override {
        CUDA_CALL(cuMemUnmap, reinterpret_cast<CUdeviceptr>(allocation), whole(size));
        CUDA_CALL(cuMemAddressFree, reinterpret_cast<CUdeviceptr>(allocation), whole(size));
    }

private:
    size_t whole(size_t size) const { return (size + unit_ - 1) / unit_ * unit_; }

    std::array<CUmemAccessDesc, 2> access_;
    CUmemAllocationProp properties_{};
    size_t unit_ = 0;
};

using SharedPool = std::shared_ptr<CUmemPoolHandle_st>;

// Null where the driver has no host pools.
SharedPool create_host_pool(umsh_context *context) {
    const CUmemAccessDesc access = access_from({CU_MEM_LOCATION_TYPE_DEVICE, enter_cuda(context)});
    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = host_node;
    CUmemoryPool created = nullptr;
    if (CUDA_FUNCTION(cuMemPoolCreate)(&created, &properties) != CUDA_SUCCESS)
        return nullptr;
    SharedPool pool(created, CUDA_FUNCTION(cuMemPoolDestroy));
    cuuint64_t keep_everything = UINT64_MAX;
    CUDA_CALL(cuMemPoolSetAttribute, created, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_everything);
    CUDA_CALL(cuMemPoolSetAccess, created, &access, 1);
    return pool;
}

// The CPU may touch an allocation only after a synchronise.
class HostPool final : public Allocator {
public:
    HostPool(umsh_context *context, SharedPool pool, bool synchronise)
        : pool_(std::move(pool)), synchronise_(synchronise) {
        enter_cuda(context);
        CUDA_CALL(cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING);
    }
    ~HostPool() override {
        CUDA_FUNCTION(cuStreamSynchronize)(stream_);
        CUDA_FUNCTION(cuStreamDestroy)(stream_);
    }

    void *allocate(size_t size) override {
        CUdeviceptr address = 0;
        CUDA_CALL(cuMemAllocFromPoolAsync, &address, size, pool_.get(), stream_);
        if (synchronise_)
            CUDA_CALL(cuStreamSynchronize, stream_);
        return reinterpret_cast<void *>(address);
    }
    void release(void *allocation, size_t /*size*/) override {
        CUDA_CALL(cuMemFreeAsync, reinterpret_cast<CUdeviceptr>(allocation), stream_);
    }

private:
    SharedPool pool_;
    bool synchronise_;
    CUstream stream_ = nullptr;
};
#endif

#ifdef HAVE_OPENCL
// The runtime may not fault its pages in, so `touch` does.
class Svm final : public Allocator {
public:
    Svm(umsh_context *context, bool touch) : opencl_(launch::opencl_of(context)), touch_(touch) {}

    void *allocate(size_t size) override {
        void *host = clSVMAlloc(opencl_.context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, size, 0);
        require(host != nullptr, "clSVMAlloc failed");
        for (size_t offset = 0; touch_ && offset < size; offset += 4096)
            static_cast<volatile char *>(host)[offset] = 0;
        return host;
    }
    void release(void *allocation, size_t /*size*/) override { clSVMFree(opencl_.context, allocation); }

private:
    umsh_opencl_report opencl_;
    bool touch_;
};

bool has_fine_svm(umsh_context *context) {
    cl_device_svm_capabilities svm = 0;
    clGetDeviceInfo(launch::opencl_of(context).device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, nullptr);
    return (svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0;
}
#endif

} // namespace

std::vector<Method> cold_methods([[maybe_unused]] const Row &row, [[maybe_unused]] size_t size) {
    std::vector<Method> methods;
#ifdef HAVE_CUDA
    if (row.on_cuda()) {
        methods.push_back(method<Pinned>("cudaHostAlloc + cudaFreeHost", row.context, false));
        if (size < mib)
            methods.push_back(method<Pinned>("the same from the driver's warm slab", row.context, true));
        if (HostVmm(row.context).supported())
            methods.push_back(method<HostVmm>("cuMemCreate on the host", row.context));
    }
#endif
#ifdef HAVE_OPENCL
    if (!row.on_cuda() && has_fine_svm(row.context))
        methods.push_back(method<Svm>("clSVMAlloc, touch each page, clSVMFree", row.context, true));
#endif
    return methods;
}

std::vector<Method> warm_methods([[maybe_unused]] const Row &row) {
#ifdef HAVE_CUDA
    if (const SharedPool pool = row.on_cuda() ? create_host_pool(row.context) : nullptr)
        return {
            method<HostPool>("CUDA's warm host pool", row.context, pool, true),
            method<HostPool>("the same with no synchronise, so not for the CPU", row.context, pool, false)};
#endif
#ifdef HAVE_OPENCL
    if (!row.on_cuda() && has_fine_svm(row.context))
        return {method<Svm>("clSVMAlloc + clSVMFree", row.context, false)};
#endif
    return {};
}

std::optional<Method> unwarmed_method(const Row &row) {
    const std::vector<Method> warm = warm_methods(row);
    if (warm.empty())
        return std::nullopt;
    return Method{row.on_cuda() ? "a new CUDA host pool" : warm.front().name,
                  [&row] { return warm_methods(row).front().open(); }};
}

} // namespace bench
