// SPDX-License-Identifier: Apache-2.0
// The table of backends. It has a file to itself so that test/backend/ can link a longer one.
#include "runtimes.h"

namespace umsh {
namespace {

// CUDA is first because it offers more than NVIDIA's OpenCL does on the same GPU.
constinit Backend table[] = {
#ifdef UMSH_HAVE_CUDA
    {"cuda", &cuda_runtime},
#else
    {"cuda", nullptr},
#endif
#ifdef UMSH_HAVE_OPENCL
    {"opencl", &opencl_runtime},
#else
    {"opencl", nullptr},
#endif
};

} // namespace

constinit const std::span<Backend> backends = table;

} // namespace umsh
