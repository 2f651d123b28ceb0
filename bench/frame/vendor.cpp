// SPDX-License-Identifier: Apache-2.0
#include "vendor.h"

#include "launch/vendor.h"

namespace bench {
namespace {

#ifdef HAVE_CUDA
class Cuda final : public Vendor {
public:
    explicit Cuda(umsh_context *context) : cuda_(launch::cuda_of(context)) {}

    DeviceBuffer allocate(size_t size) override {
        CUdeviceptr address = 0;
        CUDA_CALL(cuMemAlloc, &address, size);
        owned_.emplace_back(nullptr, [address](void *) { CUDA_FUNCTION(cuMemFree)(address); });
        return {address};
    }

    void *allocate_pinned(size_t size) override {
        return owned_.emplace_back(launch::cuda_pinned(size, 0)).get();
    }

    void copy_in(DeviceBuffer to, const void *from, size_t size) override {
        CUDA_CALL(cuMemcpyHtoDAsync, to.handle, from, size, cuda_.stream);
    }

    void copy_out(void *to, DeviceBuffer from, size_t size) override {
        CUDA_CALL(cuMemcpyDtoHAsync, to, from.handle, size, cuda_.stream);
    }

    void register_and_release(void *pages, size_t size) override {
        CUDA_CALL(cuMemHostRegister, pages, size, CU_MEMHOSTREGISTER_DEVICEMAP);
        CUDA_CALL(cuMemHostUnregister, pages);
    }

private:
    umsh_cuda_report cuda_;
    std::vector<std::shared_ptr<void>> owned_;
};
#endif

#ifdef HAVE_OPENCL
class OpenCl final : public Vendor {
public:
    explicit OpenCl(umsh_context *context) : opencl_(launch::opencl_of(context)) {}

    DeviceBuffer allocate(size_t size) override {
        return {reinterpret_cast<uintptr_t>(owned_.emplace_back(create(0, size, nullptr)).get())};
    }

    void *allocate_pinned(size_t size) override {
        const Buffer buffer = create(CL_MEM_ALLOC_HOST_PTR, size, nullptr);
        void *host = clEnqueueMapBuffer(opencl_.queue, buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                        size, 0, nullptr, nullptr, nullptr);
        require(host != nullptr, "clEnqueueMapBuffer failed");
        owned_.emplace_back(host, [buffer, queue = opencl_.queue](void *mapped) {
            clEnqueueUnmapMemObject(queue, buffer.get(), mapped, 0, nullptr, nullptr);
            clFinish(queue);
        });
        return host;
    }

    void copy_in(DeviceBuffer to, const void *from, size_t size) override {
        require(clEnqueueWriteBuffer(opencl_.queue, reinterpret_cast<cl_mem>(to.handle), CL_FALSE, 0, size,
                                     from, 0, nullptr, nullptr) == CL_SUCCESS,
                "clEnqueueWriteBuffer failed");
    }

    void copy_out(void *to, DeviceBuffer from, size_t size) override {
        require(clEnqueueReadBuffer(opencl_.queue, reinterpret_cast<cl_mem>(from.handle), CL_FALSE, 0, size,
                                    to, 0, nullptr, nullptr) == CL_SUCCESS,
                "clEnqueueReadBuffer failed");
    }

    void register_and_release(void *pages, size_t size) override { create(CL_MEM_USE_HOST_PTR, size, pages); }

private:
    using Buffer = std::shared_ptr<_cl_mem>;

    Buffer create(cl_mem_flags flags, size_t size, void *host) const {
        cl_mem buffer = clCreateBuffer(opencl_.context, CL_MEM_READ_WRITE | flags, size, host, nullptr);
        require(buffer != nullptr, "clCreateBuffer failed");
        return {buffer, clReleaseMemObject};
    }

    umsh_opencl_report opencl_;
    std::vector<std::shared_ptr<void>> owned_;
};
#endif

} // namespace

std::unique_ptr<Vendor> vendor_of([[maybe_unused]] const Row &row) {
#ifdef HAVE_CUDA
    if (row.on_cuda())
        return std::make_unique<Cuda>(row.context);
#endif
#ifdef HAVE_OPENCL
    return std::make_unique<OpenCl>(row.context);
#else
    skip("this build has no backend for the device");
#endif
}

} // namespace bench
