// SPDX-License-Identifier: Apache-2.0
#pragma once

namespace launch {

// One kernel file, as `kernel_files.process('NAME.h')` builds it. Declare it, outside any namespace, as
// `extern const launch::Kernels NAME;`.
struct Kernels {
    const char *opencl_source;
    const void *cuda_image;
    const char *cuda_names; // Separated by spaces.
};

} // namespace launch
