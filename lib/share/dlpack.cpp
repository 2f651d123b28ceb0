// SPDX-License-Identifier: Apache-2.0
#include <umsh/dlpack.h>

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <vector>

#include <dlpack/dlpack.h>

#include "arguments.h"
#include "memory/memory.h"

namespace umsh {
namespace {

struct Tensor {
    DLManagedTensor managed{};
    Ref<const umsh_memory> memory;
    std::vector<int64_t> shape;
    std::vector<int64_t> strides;
};

DLDataType element_type(const umsh_dlpack_options &options) {
    if (options.type_code == 0 && options.type_bits == 0)
        return {kDLUInt, 8, 1};
    check_value(options.type_code, 0, UINT8_MAX, "type_code");
    if (options.type_bits < 8 || options.type_bits > 128 || !std::has_single_bit(options.type_bits))
        fail(UMSH_INVALID_ARGUMENT, "type_bits is %u; it must be 8, 16, 32, 64 or 128", options.type_bits);
    return {static_cast<uint8_t>(options.type_code), static_cast<uint8_t>(options.type_bits), 1};
}

std::vector<int64_t> copy_counts(const int64_t *counts, uint32_t dimensions, const char *name) {
    std::vector<int64_t> copy(counts, counts + dimensions);
    for (size_t axis = 0; axis < copy.size(); ++axis)
        if (copy[axis] < 0)
            fail(UMSH_INVALID_ARGUMENT, "%s[%zu] is %" PRId64 ", which is negative", name, axis, copy[axis]);
    return copy;
}

int64_t multiply_add(int64_t left, int64_t right, int64_t addend) {
    int64_t result = 0;
    if (__builtin_mul_overflow(left, right, &result) || __builtin_add_overflow(result, addend, &result))
        fail(UMSH_INVALID_ARGUMENT, "the tensor's shape and strides overflow 64 bits");
    return result;
}

std::vector<int64_t> row_major(const std::vector<int64_t> &shape) {
    std::vector<int64_t> strides(shape.size(), 1);
    for (size_t axis = shape.size(); axis > 1; --axis)
        strides[axis - 2] = multiply_add(strides[axis - 1], std::max<int64_t>(shape[axis - 1], 1), 0);
    return strides;
}

// From the first element to the end of the last.
int64_t elements_spanned(const Tensor &tensor) {
    if (std::count(tensor.shape.begin(), tensor.shape.end(), 0) != 0)
        return 0;
    int64_t span = 1;
    for (size_t axis = 0; axis < tensor.shape.size(); ++axis)
        span = multiply_add(tensor.shape[axis] - 1, tensor.strides[axis], span);
    return span;
}

void lay_out(Tensor &tensor, const umsh_dlpack_options &options, int64_t element_bytes) {
    const size_t size = tensor.memory->size;
    if (options.dimensions > UMSH_MAX_DIMENSIONS)
        fail(UMSH_INVALID_ARGUMENT, "dimensions is %u; a tensor has at most %d", options.dimensions,
             UMSH_MAX_DIMENSIONS);
    if (options.shape != nullptr)
        tensor.shape = copy_counts(options.shape, options.dimensions, "shape");
    else if (options.dimensions == 0 && options.strides == nullptr)
        tensor.shape = {static_cast<int64_t>(check_range(options.offset, UMSH_WHOLE, size)) / element_bytes};
    else
        fail(UMSH_INVALID_ARGUMENT, "shape is null, but dimensions or strides are given");
    tensor.strides = options.strides != nullptr ? copy_counts(options.strides, options.dimensions, "strides")
                                                : row_major(tensor.shape);
    check_range(options.offset, multiply_add(elements_spanned(tensor), element_bytes, 0), size);
}

std::unique_ptr<Tensor> make_tensor(const umsh_memory &memory, const umsh_dlpack_options &options) {
    check_value(options.side, UMSH_CPU, UMSH_GPU, "side");
    const Device &device = *memory.context->device;
    const bool on_cuda = device.facts().backend == UMSH_BACKEND_CUDA;
    if (options.side == UMSH_GPU && !on_cuda)
        fail(UMSH_UNSUPPORTED, "a UMSH_GPU view needs a CUDA device; this binding has only a UMSH_CPU view");

    auto tensor = std::make_unique<Tensor>();
    tensor->memory = Ref<const umsh_memory>(memory);
    DLTensor &view = tensor->managed.dl_tensor;
    view.dtype = element_type(options);
    const int element_bytes = view.dtype.bits / 8;
    lay_out(*tensor, options, element_bytes);

    // The offset goes into the pointer, since not every framework honours byte_offset.
    std::byte *base = options.side == UMSH_GPU ? memory.mapping->device + memory.mapping_offset : memory.host;
    view.data = base + options.offset;
    if (reinterpret_cast<uintptr_t>(view.data) % element_bytes != 0)
        fail(UMSH_INVALID_ARGUMENT, "offset %zu is not aligned for elements of %d bytes", options.offset,
             element_bytes);
    // Frameworks refuse the types for pinned and managed memory.
    view.device = options.side == UMSH_GPU ? DLDevice{kDLCUDA, device.cuda().ordinal} : DLDevice{kDLCPU, 0};
    view.ndim = static_cast<int>(tensor->shape.size());
    view.shape = tensor->shape.data();
    view.strides = tensor->strides.data();
    tensor->managed.manager_ctx = tensor.get();
    tensor->managed.deleter = [](DLManagedTensor *self) { delete static_cast<Tensor *>(self->manager_ctx); };

    // A CPU view can be the source of an asynchronous copy, so it counts too.
    if (on_cuda)
        memory.unordered = true;
    return tensor;
}

} // namespace
} // namespace umsh

umsh_status umsh_dlpack_export(const umsh_memory *memory, const umsh_dlpack_options *options,
                               DLManagedTensor **tensor) {
    using namespace umsh;
    return guard([&] {
        DLManagedTensor *&result = output(tensor, "tensor");
        result = &make_tensor(checked(memory, "memory"), read_options(options)).release()->managed;
    });
}
