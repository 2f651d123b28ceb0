// SPDX-License-Identifier: Apache-2.0
// The stand-in OpenCL runtime: buffers, SVM, host USM and dma-bufs.
#include <algorithm>

#include <unistd.h>

#include "opencl_call.h"

namespace stand_in::opencl {
namespace {

constexpr cl_ulong flags_intel = 0x10001;
constexpr cl_ulong locally_uncached = 1U << 18U;
constexpr cl_ulong use_host_pointer = 0x1000F;
constexpr cl_ulong dma_buf_handle = 0x2067;

constexpr const char *svm = "SVM allocation";
constexpr const char *usm = "USM allocation";

struct Buffer : Object {
    static constexpr const char *kind = "buffer";
    Argument memory;
    size_t size = 0;
    std::shared_ptr<void> descriptor; // closes an imported dma-buf's
};

using Properties = std::map<cl_ulong, cl_ulong>;

Properties parse(const cl_ulong *list, std::initializer_list<cl_ulong> known, int refusal) {
    Properties properties;
    for (; list != nullptr && *list != 0; list += 2) {
        require(is_intel() && std::ranges::count(known, *list) != 0, refusal);
        properties[list[0]] = list[1];
    }
    return properties;
}

void check_size(size_t size) {
    require(size != 0 && size <= model().largest_allocation, CL_INVALID_BUFFER_SIZE);
}

uintptr_t number(const void *pointer) {
    return reinterpret_cast<uintptr_t>(pointer);
}

void *allocate_usm(cl_context, const cl_ulong *list, size_t size, cl_uint, cl_int *code) {
    return create<void *>("clHostMemAllocINTEL", code, [&] {
        Properties properties = parse(
            list, {flags_intel, use_host_pointer, CL_MEM_FLAGS, CL_MEM_ALLOC_FLAGS_INTEL}, CL_INVALID_VALUE);
        check_size(size);
        if (properties.empty() && has_lsc() && size <= (2U << 20U))
            complain("this would be carved from a pool whose pages hold other data");
        auto *pages = reinterpret_cast<void *>(properties[use_host_pointer]);
        require(pages == nullptr || (number(pages) | size) % 4096 == 0, CL_OUT_OF_HOST_MEMORY);
        if (pages != nullptr && !is_writable(pages))
            complain("the runtime accepts these pages, but a launch would fail on them");

        // The write-combining flag is accepted and ignored. So is the uncached one, but on Lunar Lake.
        const bool uncached = (properties[flags_intel] & locally_uncached) != 0 && pages == nullptr &&
                              is_xe2() && std::string_view(model().driver_version) >= "25.40";
        const auto region =
            std::make_shared<Region>(pages, size, uncached ? Sharing::coherent : Sharing::cached);
        region->flags = {.write_combined = uncached, .gpu_uncached = uncached};
        if (find_region(region->device_address).region != nullptr)
            complain("these pages are USM already");
        return add_region(region, usm).host;
    });
}

cl_int free_usm(cl_context, void *pointer) {
    return call("clMemFreeINTEL", Role::releases,
                [&] { remove_region(number(pointer), usm, CL_INVALID_VALUE); });
}

cl_int set_pointer(cl_kernel kernel, cl_uint, const void *pointer) {
    return call("clSetKernelArgPointer", Role::plain,
                [&] { set_argument(kernel, find_region(number(pointer))); });
}

Buffer *wrap_pages(cl_mem_flags flags, size_t size, void *pages, bool wants_uncached) {
    require((flags & CL_MEM_USE_HOST_PTR) != 0 && pages != nullptr, CL_INVALID_HOST_PTR);
    const bool writable = is_writable(reinterpret_cast<void *>(number(pages) / 4096 * 4096));
    require(writable || (flags & CL_MEM_READ_ONLY) != 0, CL_OUT_OF_HOST_MEMORY);
    const bool copies = !writable || (number(pages) | size) % 64 != 0;
    device().records.silent_copies += copies ? 1 : 0;
    const bool uncached = wants_uncached && !is_xe2();
    const auto region = std::make_shared<Region>(pages, size,
                                                 copies     ? Sharing::shadowed
                                                 : uncached ? Sharing::coherent
                                                            : Sharing::cached);
    region->flags.gpu_uncached = uncached;
    return make(Buffer{{}, {region}, size});
}

cl_mem create_buffer(cl_context, const cl_mem_properties *list, cl_mem_flags flags, size_t size, void *pages,
                     cl_int *code) {
    return create<cl_mem>("clCreateBuffer", code, [&] {
        Properties properties = parse(list, {flags_intel, dma_buf_handle}, CL_INVALID_PROPERTY);
        check_size(size);
        const auto descriptor = static_cast<int>(properties[dma_buf_handle]);
        if (descriptor == 0)
            return wrap_pages(flags, size, pages, (properties[flags_intel] & locally_uncached) != 0);
        require(is_dma_buf(descriptor), CL_INVALID_PROPERTY);
        return make(
            Buffer{{}, {map_dma_buf(descriptor, size)}, size, {nullptr, [=](void *) { close(descriptor); }}});
    });
}

// Between a buffer and its own host pointer, which is all that the library asks for.
cl_int transfer(const char *function, void (Region::*copy)(size_t, size_t), cl_command_queue queue,
                cl_mem handle, size_t offset, size_t length, const void *host) {
    return call(function, Role::submits, [&] {
        const Buffer &buffer = find<Buffer>(handle, CL_INVALID_MEM_OBJECT);
        const std::shared_ptr<Region> region = buffer.memory.region;
        require(length != 0 && offset + length <= buffer.size && host == region->host + offset,
                CL_INVALID_VALUE);
        const auto work = [=] {
            (*region.*copy)(offset, length);
            return true;
        };
        enqueue(queue, work, nullptr);
    });
}

cl_int transfer_svm(const char *function, void (Region::*copy)(size_t, size_t), cl_command_queue queue,
                    void *pointer, bool blocks) {
    return call(function, Role::submits, [&] {
        const std::shared_ptr<Region> region = find_region(number(pointer)).region;
        require(region != nullptr, CL_INVALID_VALUE);
        const auto work = [=] {
            (*region.*copy)(0, region->size);
            return true;
        };
        enqueue(queue, work, nullptr);
        if (!blocks)
            return;
        find<Queue>(queue, CL_INVALID_COMMAND_QUEUE).flush();
        while (!is_idle(queue)) {
        }
    });
}

// On Intel's runtime these are plain markers.
cl_int transfer_external(cl_command_queue queue, cl_uint, const cl_mem *buffers, cl_uint, const cl_event *,
                         cl_event *event) {
    return call("clEnqueueExternalMemObjectsKHR", Role::submits, [&] {
        require(find<Buffer>(*buffers, CL_INVALID_MEM_OBJECT).descriptor.use_count() != 0,
                CL_INVALID_MEM_OBJECT);
        enqueue(queue, nullptr, event);
    });
}

void add_buffers() {
    table.clCreateBufferWithProperties = create_buffer;
    table.clCreateBuffer = [](cl_context context, cl_mem_flags flags, size_t size, void *pages,
                              cl_int *code) {
        return create_buffer(context, nullptr, flags, size, pages, code);
    };
    table.clCreateSubBuffer = [](cl_mem handle, cl_mem_flags, cl_buffer_create_type, const void *info,
                                 cl_int *code) {
        return create<cl_mem>("clCreateSubBuffer", code, [&] {
            const Buffer &whole = find<Buffer>(handle, CL_INVALID_MEM_OBJECT);
            const auto &part = *static_cast<const cl_buffer_region *>(info);
            require(part.origin % 128 == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET);
            require(part.size != 0 && part.origin + part.size <= whole.size, CL_INVALID_VALUE);
            return make(Buffer{{}, {whole.memory.region, part.origin}, part.size});
        });
    };
    table.clReleaseMemObject = [](cl_mem buffer) {
        return call("clReleaseMemObject", Role::releases, [&] {
            if (find<Buffer>(buffer, CL_INVALID_MEM_OBJECT).memory.region->kernels != 0 && !device().lost)
                complain("a kernel still uses this buffer's pages");
            release(buffer, Buffer::kind, CL_INVALID_MEM_OBJECT);
        });
    };
    table.clSetKernelArg = [](cl_kernel kernel, cl_uint, size_t, const void *value) {
        return call("clSetKernelArg", Role::plain, [&] {
            set_argument(kernel,
                         find<Buffer>(*static_cast<const cl_mem *>(value), CL_INVALID_MEM_OBJECT).memory);
        });
    };
    table.clEnqueueWriteBuffer = [](cl_command_queue queue, cl_mem buffer, cl_bool, size_t offset,
                                    size_t length, const void *host, cl_uint, const cl_event *, cl_event *) {
        return transfer("clEnqueueWriteBuffer", &Region::copy_to_device, queue, buffer, offset, length, host);
    };
    table.clEnqueueReadBuffer = [](cl_command_queue queue, cl_mem buffer, cl_bool, size_t offset,
                                   size_t length, void *host, cl_uint, const cl_event *, cl_event *) {
        return transfer("clEnqueueReadBuffer", &Region::copy_to_host, queue, buffer, offset, length, host);
    };
}

void add_svm() {
    table.clSVMAlloc = [](cl_context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
        return create<void *>("clSVMAlloc", nullptr, [&] {
            check_size(size);
            const bool fine = (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0;
            require(alignment <= 128 &&
                        (!fine || (model().svm_capabilities & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0),
                    CL_INVALID_VALUE);
            return add_region(
                       std::make_shared<Region>(nullptr, size, fine ? Sharing::coherent : Sharing::shadowed),
                       svm)
                .host;
        });
    };
    table.clSVMFree = [](cl_context, void *pointer) {
        call("clSVMFree", Role::releases, [&] { remove_region(number(pointer), svm, CL_INVALID_VALUE); });
    };
    table.clSetKernelArgSVMPointer = set_pointer;
    table.clEnqueueSVMMap = [](cl_command_queue queue, cl_bool blocks, cl_map_flags, void *pointer, size_t,
                               cl_uint, const cl_event *, cl_event *) {
        return transfer_svm("clEnqueueSVMMap", &Region::copy_to_host, queue, pointer, blocks != CL_FALSE);
    };
    table.clEnqueueSVMUnmap = [](cl_command_queue queue, void *pointer, cl_uint, const cl_event *,
                                 cl_event *) {
        return transfer_svm("clEnqueueSVMUnmap", &Region::copy_to_device, queue, pointer, false);
    };
}

} // namespace

void add_memory_functions() {
    add_buffers();
    add_svm();
}

void *memory_extension(std::string_view name) {
    if (name == "clHostMemAllocINTEL")
        return reinterpret_cast<void *>(allocate_usm);
    if (name == "clMemFreeINTEL")
        return reinterpret_cast<void *>(free_usm);
    if (name == "clSetKernelArgMemPointerINTEL")
        return reinterpret_cast<void *>(set_pointer);
    return name.ends_with("ExternalMemObjectsKHR") ? reinterpret_cast<void *>(transfer_external) : nullptr;
}

} // namespace stand_in::opencl
