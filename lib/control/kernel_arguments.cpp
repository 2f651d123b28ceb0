// SPDX-License-Identifier: Apache-2.0
// Passing bindings and control objects to kernels.
#include <umsh/cuda.h>
#include <umsh/opencl.h>

#include "arguments.h"
#include "control.h"

using namespace umsh;

umsh_status umsh_cuda_handle(const umsh_object *object, umsh_handle *handle) {
    return guard([&] {
        const Control &control = checked_control(object);
        required(handle, "handle");
        if (control.context().device->facts().backend != UMSH_BACKEND_CUDA)
            fail(UMSH_UNSUPPORTED,
                 "the object has no CUDA device; on OpenCL, pass it with umsh_opencl_set_arg()");
        control.lend_to_kernels();
        *handle = control.cuda_handle();
    });
}

umsh_status umsh_opencl_set_arg(_cl_kernel *kernel, uint32_t index, const umsh_object *object) {
    return guard([&] {
        const Object &any = checked_object(object);
        if (kernel == nullptr)
            fail(UMSH_INVALID_ARGUMENT, "kernel is null");
        if (any.kind() != Kind::memory)
            checked_control(object).lend_to_kernels();
        const umsh_memory &memory = binding_of(any);
        memory.mapping->set_arg(kernel, index, memory.mapping_offset, memory.size);
    });
}
