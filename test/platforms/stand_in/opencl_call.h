// SPDX-License-Identifier: Apache-2.0
// The entry to each function of the stand-in OpenCL runtime.
#pragma once

#include <cstring>

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

#include "device.h"

namespace stand_in::opencl {

extern cl_icd_dispatch table;

// A lost device shows only in the calls that submit work.
enum class Role { plain, submits, releases };

cl_int call(const char *function, Role role, const Body<void> &body);

// For a function that returns an object and leaves its status in `code`.
template <typename Handle>
Handle create(const char *function, cl_int *code, const Body<void *> &body) {
    void *made = nullptr;
    const cl_int result = call(function, Role::plain, [&] { made = body(); });
    if (code != nullptr)
        *code = result;
    return static_cast<Handle>(made);
}

template <typename Type>
Type *make(Type object) {
    object.dispatch = &table;
    return adopt(std::make_shared<Type>(std::move(object)));
}

// Where a clGet...Info function puts its result.
struct Answer {
    void bytes(const void *data, size_t size) const {
        require(value == nullptr || room >= size, CL_INVALID_VALUE);
        if (value != nullptr)
            std::memcpy(value, data, size);
        if (size_out != nullptr)
            *size_out = size;
    }
    template <typename Value>
    void operator()(Value result) const {
        bytes(&result, sizeof(Value)); // NOLINT(bugprone-sizeof-expression): some values are handles
    }
    void text(const std::string &result) const { bytes(result.c_str(), result.size() + 1); }

    size_t room;
    void *value;
    size_t *size_out;
};

inline const OpenClModel &model() {
    return device().model.opencl;
}

inline bool is_intel() {
    return model().vendor_id == 0x8086;
}

// From Meteor Lake on.
inline bool has_lsc() {
    return model().ip_version >= (12U << 22U | 70U << 14U);
}

inline bool is_xe2() {
    return model().ip_version >> 22U >= 20;
}

struct Kernel : Object {
    static constexpr const char *kind = "kernel";
    bool uses_lsc = false;
    Argument argument;
};

void set_argument(cl_kernel kernel, const Argument &argument);

// Puts `work` on a queue, where it waits for a flush.
void enqueue(cl_command_queue queue, Work work, cl_event *event);

void add_device_functions();
void add_queue_functions();
void add_memory_functions();
void *memory_extension(std::string_view name);

extern Object the_device;

} // namespace stand_in::opencl
