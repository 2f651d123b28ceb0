// SPDX-License-Identifier: Apache-2.0
/** @file
 * CUDA's handles, for launching one's own kernels: umsh/cuda.h in C++. Needs no CUDA header.
 */
#ifndef UMSH_CUDA_HPP
#define UMSH_CUDA_HPP

#include <umsh/control.hpp>
#include <umsh/cuda.h>

namespace umsh {
inline namespace v1 {

/** The CUDA objects behind a context. They live as long as it does. */
using CudaReport = umsh_cuda_report;

/** Gets the CUDA objects behind @p context. Fails with Status::unsupported on OpenCL. */
inline Result<CudaReport> cuda_info(const Context &context) {
    return detail::fetch_report<CudaReport>(umsh_cuda_info, context.get());
}

/** Gets the value that a kernel takes for @p object. It is valid as long as the object is. */
template <typename Handle, void (*destroy)(Handle *)>
Result<umsh_handle> cuda_handle(const Control<Handle, destroy> &object) {
    return detail::fetch(umsh_handle{}, umsh_cuda_handle, object.get());
}

} // namespace v1
} // namespace umsh

#endif
