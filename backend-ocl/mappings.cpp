// SPDX-License-Identifier: Apache-2.0
#include "mappings.h"

#include <map>
#include <mutex>
#include <vector>

#include <fcntl.h>
#include <unistd.h>

#include "error.h"

namespace umsh::ocl {
namespace {

// The size of long16: the most that OpenCL's allocators promise.
constexpr cl_uint runtime_alignment = 128;

// A list of names and values that ends in 0.
class Properties {
public:
    void add(cl_ulong name, cl_ulong value) { list_.insert(list_.end() - 1, {name, value}); }
    const cl_ulong *data() const { return list_.data(); }

private:
    std::vector<cl_ulong> list_{0};
};

Properties cache_properties(const Session &session, const MapRequest &request) {
    Properties properties;
    if (request.gpu_uncached && session.survey.routes[request.route].uncached_flag)
        properties.add(intel_flags_property, intel_uncached_flag);
    return properties;
}

// Memory that kernels take as an SVM pointer. As it stands, the system route.
class SvmPointer : public Mapping {
public:
    explicit SvmPointer(void *pages) { host = device = static_cast<std::byte *>(pages); }

    void set_arg(cl_kernel kernel, uint32_t index, size_t offset, size_t /*length*/) override {
        check(clSetKernelArgSVMPointer(kernel, index, device + offset), "clSetKernelArgSVMPointer");
    }
};

class SvmAllocation : public SvmPointer {
public:
    SvmAllocation(const Session &session, const MapRequest &request, cl_svm_mem_flags flags)
        : SvmPointer(nullptr), session_(session), size_(padded_size(request, runtime_alignment)),
          base_(clSVMAlloc(session.context.get(), CL_MEM_READ_WRITE | flags, size_, runtime_alignment)) {
        if (base_ == nullptr)
            fail(UMSH_OUT_OF_MEMORY, "clSVMAlloc refused %zu bytes", size_);
        host = device = aligned_within(base_, request);
    }
    ~SvmAllocation() override { clSVMFree(session_.context.get(), base_); }

protected:
    const Session &session_;
    const size_t size_;
    void *const base_;
};

class CoarseSvm final : public SvmAllocation {
public:
    CoarseSvm(const Session &session, const MapRequest &request) : SvmAllocation(session, request, 0) {
        enqueue_map(session.private_queue.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE);
    }

    void hand_to_gpu(size_t /*offset*/, size_t /*length*/, umsh_queue queue) override {
        const std::lock_guard lock(mutex_);
        if (mapped_)
            check_submission(clEnqueueSVMUnmap(session_.resolve(queue), base_, 0, nullptr, nullptr),
                             "clEnqueueSVMUnmap");
        mapped_ = false;
    }

    void hand_to_cpu(size_t /*offset*/, size_t /*length*/, umsh_queue queue) override {
        enqueue_map(session_.resolve(queue), CL_FALSE, CL_MAP_READ | CL_MAP_WRITE);
    }

    void discard_to_cpu(size_t /*offset*/, size_t /*length*/, umsh_queue queue) override {
        enqueue_map(session_.resolve(queue), CL_FALSE, CL_MAP_WRITE_INVALIDATE_REGION);
    }

private:
    void enqueue_map(cl_command_queue queue, cl_bool blocking, cl_map_flags flags) {
        const std::lock_guard lock(mutex_);
        if (!mapped_)
            check_submission(clEnqueueSVMMap(queue, blocking, flags, base_, size_, 0, nullptr, nullptr),
                             "clEnqueueSVMMap");
        mapped_ = true;
    }

    std::mutex mutex_;
    bool mapped_ = false;
};

class HostUsm final : public Mapping {
public:
    HostUsm(const Session &session, const MapRequest &request) : session_(session) {
        const bool imports = request.route == UMSH_ROUTE_REGISTERED;
        Properties properties = cache_properties(session, request);
        // Any flag keeps the allocation out of the GPU runtime's pool, whose pages hold other data too.
        if (session.survey.intel_gpu)
            properties.add(CL_MEM_FLAGS, CL_MEM_READ_WRITE);
        if (request.write_combined)
            properties.add(CL_MEM_ALLOC_FLAGS_INTEL, CL_MEM_ALLOC_WRITE_COMBINED_INTEL);
        if (imports)
            properties.add(intel_own_pointer_property, reinterpret_cast<uintptr_t>(request.pages));
        base_ = create("clHostMemAllocINTEL", session.survey.extensions.usm_allocate, session.context.get(),
                       properties.data(), imports ? request.size : padded_size(request, runtime_alignment),
                       runtime_alignment);
        if (imports && base_ != request.pages) {
            release();
            fail(UMSH_UNSUPPORTED, "clHostMemAllocINTEL allocated new memory instead of wrapping the pages");
        }
        host = device = imports ? static_cast<std::byte *>(base_) : aligned_within(base_, request);
    }
    ~HostUsm() override { release(); }

    void set_arg(cl_kernel kernel, uint32_t index, size_t offset, size_t /*length*/) override {
        check(session_.survey.extensions.usm_set_arg(kernel, index, device + offset),
              "clSetKernelArgMemPointerINTEL");
    }

private:
    void release() { session_.survey.extensions.usm_free(session_.context.get(), base_); }

    const Session &session_;
    void *base_ = nullptr;
};

// Memory that kernels take as a cl_mem.
class BufferMapping : public Mapping {
public:
    BufferMapping(const Session &session, const MapRequest &request, Buffer buffer)
        : session_(session), buffer_(std::move(buffer)), route_(session.survey.routes[request.route]) {
        host = static_cast<std::byte *>(request.pages);
    }

    void set_arg(cl_kernel kernel, uint32_t index, size_t offset, size_t length) override {
        const std::lock_guard lock(mutex_);
        cl_mem argument = offset == 0 ? buffer_.get() : sub_buffer(offset, length);
        check(clSetKernelArg(kernel, index, sizeof(cl_mem), &argument), "clSetKernelArg");
    }

protected:
    static cl_mem_flags access_of(const MapRequest &request) {
        return request.read_only ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
    }

    const Session &session_;
    const Buffer buffer_;
    std::mutex mutex_;

private:
    struct Part {
        size_t length = 0;
        Buffer buffer;
    };

    // A kernel does not retain its arguments, so each part stays until another binding takes its place.
    cl_mem sub_buffer(size_t offset, size_t length) {
        if (offset % route_.offset_alignment != 0)
            fail(UMSH_UNSUPPORTED, "a cl_mem cannot begin at offset %zu; the device needs a multiple of %zu",
                 offset, route_.offset_alignment);
        Part &part = parts_[offset];
        if (part.length != length) {
            const cl_buffer_region region{offset, length};
            part = {length, Buffer(create("clCreateSubBuffer", clCreateSubBuffer, buffer_.get(), 0,
                                          CL_BUFFER_CREATE_TYPE_REGION, &region))};
        }
        return part.buffer.get();
    }

    const RouteFacts &route_;
    std::map<size_t, Part> parts_;
};

// OpenCL defines a transfer between a buffer and its own host pointer: it updates the runtime's copy, if
// there is one. Unlike map and unmap it keeps no state, so the buffer can also be shared with no hand-over.
class HostBuffer final : public BufferMapping {
public:
    HostBuffer(const Session &session, const MapRequest &request)
        : BufferMapping(session, request, wrap(session, request)), read_only_(request.read_only) {}

    void hand_to_gpu(size_t offset, size_t length, umsh_queue queue) override {
        if (length != 0 && !read_only_)
            check_submission(clEnqueueWriteBuffer(session_.resolve(queue), buffer_.get(), CL_FALSE, offset,
                                                  length, host + offset, 0, nullptr, nullptr),
                             "clEnqueueWriteBuffer");
    }

    void hand_to_cpu(size_t offset, size_t length, umsh_queue queue) override {
        if (length != 0 && !read_only_)
            check_submission(clEnqueueReadBuffer(session_.resolve(queue), buffer_.get(), CL_FALSE, offset,
                                                 length, host + offset, 0, nullptr, nullptr),
                             "clEnqueueReadBuffer");
    }

    void discard_to_cpu(size_t /*offset*/, size_t /*length*/, umsh_queue /*queue*/) override {}

private:
    static Buffer wrap(const Session &session, const MapRequest &request) {
        const cl_mem_flags flags = access_of(request) | CL_MEM_USE_HOST_PTR;
        const Properties properties = cache_properties(session, request);
        if (*properties.data() == 0)
            return Buffer(create("clCreateBuffer", clCreateBuffer, session.context.get(), flags, request.size,
                                 request.pages));
        return Buffer(create("clCreateBufferWithProperties", clCreateBufferWithProperties,
                             session.context.get(), properties.data(), flags, request.size, request.pages));
    }

    const bool read_only_;
};

class DmaBuf final : public BufferMapping {
public:
    DmaBuf(const Session &session, const MapRequest &request)
        : BufferMapping(session, request, import_buffer(session, request)) {}

    void hand_to_gpu(size_t /*offset*/, size_t /*length*/, umsh_queue queue) override {
        transfer(true, queue, session_.survey.extensions.acquire_external,
                 "clEnqueueAcquireExternalMemObjectsKHR");
    }

    void hand_to_cpu(size_t /*offset*/, size_t /*length*/, umsh_queue queue) override {
        transfer(false, queue, session_.survey.extensions.release_external,
                 "clEnqueueReleaseExternalMemObjectsKHR");
    }

private:
    static Buffer import_buffer(const Session &session, const MapRequest &request) {
        // The runtime takes over the descriptor, and reads 0 as none.
        const int duplicate = fcntl(request.dma_buf, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        if (duplicate < 0)
            fail_errno("cannot duplicate the dma-buf's descriptor %d", request.dma_buf);
        const cl_mem_properties properties[] = {dma_buf_handle_type, static_cast<cl_ulong>(duplicate), 0};
        cl_int code = CL_SUCCESS;
        Buffer buffer(clCreateBufferWithProperties(session.context.get(), properties, access_of(request),
                                                   request.size, nullptr, &code));
        if (code != CL_SUCCESS)
            close(duplicate);
        check(code, "clCreateBufferWithProperties on a dma-buf");
        return buffer;
    }

    void transfer(bool acquire, umsh_queue queue, Extensions::Transfer *enqueue, const char *call) {
        const std::lock_guard lock(mutex_);
        cl_mem buffer = buffer_.get();
        if (acquired_ != acquire)
            check_submission(enqueue(session_.resolve(queue), 1, &buffer, 0, nullptr, nullptr), call);
        acquired_ = acquire;
    }

    bool acquired_ = false;
};

} // namespace

cl_command_queue Session::resolve(umsh_queue queue) const {
    if (queue == nullptr)
        return user_queue.get();
    auto *given = static_cast<cl_command_queue>(queue);
    if (query<cl_context>("clGetCommandQueueInfo", clGetCommandQueueInfo, given, CL_QUEUE_CONTEXT) !=
        context.get())
        fail(UMSH_INVALID_ARGUMENT, "the queue belongs to another cl_context");
    return given;
}

std::unique_ptr<Mapping> map_route(const Session &session, const MapRequest &request) {
    switch (request.route) {
    case UMSH_ROUTE_SYSTEM:
        return std::make_unique<SvmPointer>(request.pages);
    case UMSH_ROUTE_REGISTERED:
    case UMSH_ROUTE_PINNED:
        return std::make_unique<HostUsm>(session, request);
    case UMSH_ROUTE_FINE_SVM:
        return std::make_unique<SvmAllocation>(session, request,
                                               CL_MEM_SVM_FINE_GRAIN_BUFFER |
                                                   (session.survey.svm_atomics ? CL_MEM_SVM_ATOMICS : 0));
    case UMSH_ROUTE_COARSE_SVM:
        return std::make_unique<CoarseSvm>(session, request);
    case UMSH_ROUTE_DMA_BUF:
        return std::make_unique<DmaBuf>(session, request);
    default:
        return std::make_unique<HostBuffer>(session, request);
    }
}

} // namespace umsh::ocl
