// SPDX-License-Identifier: Apache-2.0
// The OpenCL API, with its errors as exceptions and its objects as owners.
#pragma once

#include <memory>
#include <string>
#include <type_traits>

// clCreateCommandQueue is the one way to make a queue that every version has.
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <umsh/status.h>

namespace umsh::ocl {

[[noreturn, gnu::cold]] void fail_with(umsh_status status, cl_int code, const char *call);
[[noreturn, gnu::cold]] void fail_call(cl_int code, const char *call);

inline void check(cl_int code, const char *call) {
    if (code != CL_SUCCESS)
        fail_call(code, call);
}

// For a call that puts work on a queue or asks after it, and so can find the device lost.
void check_submission(cl_int code, const char *call);

template <auto release>
struct Releaser {
    void operator()(auto *object) const { release(object); }
};

template <typename Handle, auto release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<release>>;

using Buffer = Owned<cl_mem, clReleaseMemObject>;
using Context = Owned<cl_context, clReleaseContext>;
using Event = Owned<cl_event, clReleaseEvent>;
using Kernel = Owned<cl_kernel, clReleaseKernel>;
using Program = Owned<cl_program, clReleaseProgram>;
using Queue = Owned<cl_command_queue, clReleaseCommandQueue>;

// Calls a function that returns an object and leaves its status in its last argument.
template <typename Function, typename... Arguments>
auto create(const char *call, Function function, Arguments... arguments) {
    cl_int code = CL_SUCCESS;
    auto *object = function(arguments..., &code);
    check(code, call);
    return object;
}

// Reads a value of fixed size through one of the clGet...Info functions.
template <typename Value, typename Function, typename Object>
Value query(const char *call, Function function, Object object, cl_uint name) {
    Value value{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some values are handles
    check(function(object, name, sizeof(Value), &value, nullptr), call);
    return value;
}

// Reads a string or an array, as a std::string or a std::vector.
template <typename List, typename Function, typename... Arguments>
List query_list(const char *call, Function function, Arguments... arguments) {
    size_t bytes = 0;
    check(function(arguments..., 0, nullptr, &bytes), call);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some lists hold handles
    List list(bytes / sizeof(typename List::value_type), {});
    if (bytes != 0)
        check(function(arguments..., bytes, list.data(), nullptr), call);
    if constexpr (std::is_same_v<List, std::string>)
        list.erase(list.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
    return list;
}

// The entry points of extensions. Each is null where the device lacks its extension.
struct Extensions {
    using Transfer = cl_int(cl_command_queue, cl_uint, const cl_mem *, cl_uint, const cl_event *, cl_event *);

    void *(*usm_allocate)(cl_context, const cl_ulong *, size_t, cl_uint, cl_int *) = nullptr;
    cl_int (*usm_free)(cl_context, void *) = nullptr;
    cl_int (*usm_set_arg)(cl_kernel, cl_uint, const void *) = nullptr;
    Transfer *acquire_external = nullptr;
    Transfer *release_external = nullptr;
};

// Numbers that are private to Intel's GPU runtime, or newer than the oldest supported headers.
constexpr cl_ulong intel_flags_property = 0x10001;
constexpr cl_ulong intel_uncached_flag = 1U << 18U;
constexpr cl_ulong intel_own_pointer_property = 0x1000F;
constexpr cl_ulong dma_buf_handle_type = 0x2067;
constexpr cl_device_info import_handle_types_query = 0x204F;

} // namespace umsh::ocl
