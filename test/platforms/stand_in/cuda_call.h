// SPDX-License-Identifier: Apache-2.0
// The entry to each function of the stand-in libcuda.so.1.
#pragma once

#include <cuda.h>

#include "device.h"

namespace stand_in::cuda {

// What a function asks of its caller, and how it can fail.
enum class Needs {
    nothing, // it works on a lost device too
    context, // a current one
    context_to_release,
};

CUresult call(const char *function, Needs needs, const Body<void> &body);

inline int attribute(int number) {
    return device().model.cuda.attributes[number];
}

Queue &queue_of(CUstream stream);

} // namespace stand_in::cuda
