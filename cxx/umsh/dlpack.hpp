// SPDX-License-Identifier: Apache-2.0
/** @file
 * Bindings as DLPack tensors: umsh/dlpack.h in C++. Only code that calls dlpack_export() needs DLPack's
 * header.
 */
#ifndef UMSH_DLPACK_HPP
#define UMSH_DLPACK_HPP

#include <memory>
#include <vector>

#include <umsh/dlpack.h>
#include <umsh/memory.hpp>

namespace umsh {
inline namespace v1 {

/** Options of dlpack_export(). The default is the whole binding as bytes, for the CPU. */
struct DlpackOptions {
    size_t offset = 0;              ///< Of the first element, in bytes.
    std::vector<int64_t> shape{};   ///< Default: one dimension, up to the binding's end.
    std::vector<int64_t> strides{}; ///< In elements, one for each dimension. Default: row-major.
    bool scalar = false;            ///< An empty shape means no dimensions at all.
    Side side = Side::cpu;          ///< Side::cpu gives a `kDLCPU` view, and Side::gpu a `kDLCUDA` one.
    uint32_t type_code = 0;         ///< A `DLDataTypeCode`, if the bits are given too.
    uint32_t type_bits = 0;         ///< 8, 16, 32, 64 or 128. Default: unsigned bytes.
};

/** Calls a tensor's own deleter. */
struct TensorDeleter {
    /** Deletes @p tensor. */
    template <typename Managed>
    void operator()(Managed *tensor) const noexcept {
        tensor->deleter(tensor);
    }
};

/** Owns a tensor. `release()` it into the framework that takes it. */
using Tensor = std::unique_ptr<DLManagedTensor, TensorDeleter>;

/** Describes a range of @p memory as a tensor, which keeps the binding alive: umsh_dlpack_export(). */
template <typename Owning = Tensor>
Result<Owning> dlpack_export(const Memory &memory, const DlpackOptions &options = {}) {
    const size_t dimensions = options.shape.size();
    if (dimensions > UMSH_MAX_DIMENSIONS ||
        (!options.strides.empty() && options.strides.size() != dimensions))
        return detail::refuse(
            Status::invalid_argument,
            "the shape has %zu entries and the strides %zu; they must agree, and be at most %d", dimensions,
            options.strides.size(), UMSH_MAX_DIMENSIONS);
    const int64_t no_entries = 0;
    auto c = detail::sized<umsh_dlpack_options>();
    c.offset = options.offset;
    c.shape = dimensions != 0 ? options.shape.data() : options.scalar ? &no_entries : nullptr;
    c.strides = options.strides.empty() ? nullptr : options.strides.data();
    c.dimensions = static_cast<uint32_t>(dimensions);
    c.side = to_c(options.side);
    c.type_code = options.type_code;
    c.type_bits = options.type_bits;
    return detail::fetch<DLManagedTensor *>(nullptr, umsh_dlpack_export, memory.get(), &c)
        .transform([](DLManagedTensor *tensor) { return Owning(tensor); });
}

} // namespace v1
} // namespace umsh

#endif
