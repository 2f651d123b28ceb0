// SPDX-License-Identifier: Apache-2.0
/** @file
 * OpenCL's handles, for building and launching one's own kernels: umsh/opencl.h in C++. Needs no OpenCL
 * header.
 */
#ifndef UMSH_OPENCL_HPP
#define UMSH_OPENCL_HPP

#include <umsh/context.hpp>
#include <umsh/opencl.h>

namespace umsh {
inline namespace v1 {

/** The OpenCL objects behind a context, and what its kernels are built with. They live as long as it does. */
using OpenclReport = umsh_opencl_report;

/** Gets the OpenCL objects behind @p context. Fails with Status::unsupported on CUDA. */
inline Result<OpenclReport> opencl_info(const Context &context) {
    return detail::fetch_report<OpenclReport>(umsh_opencl_info, context.get());
}

/** Passes a binding, as a `global` pointer, or a control object, as a `umsh_handle`, to a kernel. */
template <typename Handle, void (*destroy)(Handle *)>
Result<> opencl_set_arg(_cl_kernel *kernel, uint32_t index, const Object<Handle, destroy> &object) {
    return Result<>(umsh_opencl_set_arg(kernel, index, object.get()));
}

} // namespace v1
} // namespace umsh

#endif
