// SPDX-License-Identifier: Apache-2.0
#include "api.h"

#include "error.h"

namespace umsh::ocl {
namespace {

struct KnownError {
    cl_int code;
    const char *name;
    umsh_status status;
};

#define KNOWN(code, status)                                                                                  \
    { code, #code, status }
constexpr KnownError known_errors[] = {
    KNOWN(CL_BUILD_PROGRAM_FAILURE, UMSH_DRIVER_ERROR),
    KNOWN(CL_COMPILER_NOT_AVAILABLE, UMSH_UNSUPPORTED),
    KNOWN(CL_DEVICE_NOT_AVAILABLE, UMSH_NO_DEVICE),
    KNOWN(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, UMSH_DEVICE_LOST),
    KNOWN(CL_INVALID_ARG_INDEX, UMSH_INVALID_ARGUMENT),
    KNOWN(CL_INVALID_ARG_SIZE, UMSH_INVALID_ARGUMENT),
    KNOWN(CL_INVALID_ARG_VALUE, UMSH_INVALID_ARGUMENT),
    KNOWN(CL_INVALID_BUFFER_SIZE, UMSH_OUT_OF_MEMORY),
    KNOWN(CL_INVALID_COMMAND_QUEUE, UMSH_INVALID_ARGUMENT),
    KNOWN(CL_INVALID_CONTEXT, UMSH_INVALID_ARGUMENT),
    KNOWN(CL_INVALID_EVENT, UMSH_INVALID_ARGUMENT),
    KNOWN(CL_INVALID_HOST_PTR, UMSH_UNSUPPORTED),
    KNOWN(CL_INVALID_KERNEL, UMSH_INVALID_ARGUMENT),
    KNOWN(CL_INVALID_KERNEL_ARGS, UMSH_DRIVER_ERROR),
    KNOWN(CL_INVALID_OPERATION, UMSH_UNSUPPORTED),
    KNOWN(CL_INVALID_PROPERTY, UMSH_UNSUPPORTED),
    KNOWN(CL_INVALID_VALUE, UMSH_DRIVER_ERROR),
    KNOWN(CL_MEM_OBJECT_ALLOCATION_FAILURE, UMSH_OUT_OF_MEMORY),
    KNOWN(CL_OUT_OF_HOST_MEMORY, UMSH_OUT_OF_MEMORY),
    KNOWN(CL_OUT_OF_RESOURCES, UMSH_OUT_OF_MEMORY),
    {-9999, "NVIDIA's code for a faulted kernel", UMSH_DEVICE_LOST},
};
#undef KNOWN

KnownError look_up(cl_int code) {
    for (const KnownError &known : known_errors)
        if (known.code == code)
            return known;
    return {code, "an OpenCL error", UMSH_DRIVER_ERROR};
}

} // namespace

void fail_with(umsh_status status, cl_int code, const char *call) {
    fail(status, "%s failed with %s (%d)", call, look_up(code).name, code);
}

void fail_call(cl_int code, const char *call) {
    fail_with(look_up(code).status, code, call);
}

// After a reset, runtimes fail calls on a healthy queue with codes that elsewhere blame the caller.
void check_submission(cl_int code, const char *call) {
    if (code == CL_OUT_OF_RESOURCES || code == CL_INVALID_COMMAND_QUEUE || code == CL_DEVICE_NOT_AVAILABLE)
        fail_with(UMSH_DEVICE_LOST, code, call);
    check(code, call);
}

} // namespace umsh::ocl
