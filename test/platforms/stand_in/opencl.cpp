// SPDX-License-Identifier: Apache-2.0
// The stand-in OpenCL runtime: its platform and device. An Intel model answers as Intel's GPU runtime does.
#include "opencl_call.h"

namespace stand_in::opencl {

cl_icd_dispatch table{};
Object the_device{&table};

namespace {

Object the_platform{&table};

std::string extensions() {
    std::string names = "cl_khr_icd cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";
    if (is_intel())
        names += " cl_intel_unified_shared_memory cl_intel_device_attribute_query cl_khr_external_memory";
    return names;
}

void describe_intel_device(cl_device_info name, const Answer &answer) {
    constexpr cl_device_info import_handle_types = 0x204F;
    require(is_intel(), CL_INVALID_VALUE);
    switch (name) {
    case CL_DEVICE_ID_INTEL:
        return answer(model().pci_id);
    case CL_DEVICE_IP_VERSION_INTEL:
        return answer(model().ip_version);
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL: // access and atomics, but neither of them concurrent
        return answer(cl_bitfield{3});
    case import_handle_types:
        return answer(cl_uint{0x2067});
    default:
        throw Refusal{CL_INVALID_VALUE};
    }
}

void describe_device(cl_device_info name, const Answer &answer) {
    switch (name) {
    case CL_DEVICE_NAME: // the same for every model: nothing may be decided from it
        return answer.text("Stand-in GPU");
    case CL_DEVICE_VERSION:
        return answer.text("OpenCL 3.0 ");
    case CL_DRIVER_VERSION:
        return answer.text(model().driver_version);
    case CL_DEVICE_EXTENSIONS:
        return answer.text(extensions());
    case CL_DEVICE_PLATFORM:
        return answer(&the_platform);
    case CL_DEVICE_PARENT_DEVICE:
        return answer(cl_device_id{});
    case CL_DEVICE_TYPE:
        return answer(cl_device_type{CL_DEVICE_TYPE_GPU});
    case CL_DEVICE_VENDOR_ID:
        return answer(model().vendor_id);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return answer(cl_bool{CL_TRUE});
    case CL_DEVICE_SVM_CAPABILITIES:
        return answer(model().svm_capabilities);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return answer(model().largest_allocation);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
        return answer(cl_uint{1024});
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES: // every order and scope, which proves nothing about the host
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
        return answer(cl_bitfield{0x7f});
    default:
        return describe_intel_device(name, answer);
    }
}

cl_int platform_info(cl_platform_id, cl_platform_info name, size_t room, void *value, size_t *size) {
    return call("clGetPlatformInfo", Role::plain, [&] {
        Answer{room, value, size}.text(name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd"
                                       : name == CL_PLATFORM_VERSION  ? "OpenCL 3.0 "
                                                                      : "Stand-in");
    });
}

cl_int platform_ids(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    if (room != 0)
        *platforms = reinterpret_cast<cl_platform_id>(&the_platform);
    if (count != nullptr)
        *count = 1;
    return CL_SUCCESS;
}

[[gnu::constructor]] void fill_table() {
    static Kernel kernel{{&table}};
    any_kernel = &kernel;
    add_device_functions();
    add_queue_functions();
    add_memory_functions();
}

} // namespace

cl_int call(const char *function, Role role, const Body<void> &body) {
    const Inside inside;
    const Failure failure = begin_call(function, role == Role::releases ? Effect::release : Effect::fallible);
    if (failure == Failure::out_of_memory || failure == Failure::unknown)
        return failure == Failure::unknown ? -9999 : CL_OUT_OF_HOST_MEMORY;
    if (failure == Failure::device_lost && role == Role::submits)
        return CL_OUT_OF_RESOURCES;
    try {
        body();
    } catch (const Refusal &refusal) {
        return refusal.code;
    }
    return CL_SUCCESS;
}

void add_device_functions() {
    table.clGetPlatformInfo = platform_info;
    table.clGetDeviceIDs = [](cl_platform_id, cl_device_type types, cl_uint room, cl_device_id *devices,
                              cl_uint *count) {
        return call("clGetDeviceIDs", Role::plain, [&] {
            require(model().vendor_id != 0 && (types & CL_DEVICE_TYPE_GPU) != 0, CL_DEVICE_NOT_FOUND);
            if (room != 0)
                *devices = reinterpret_cast<cl_device_id>(&the_device);
            if (count != nullptr)
                *count = 1;
        });
    };
    table.clGetDeviceInfo = [](cl_device_id, cl_device_info name, size_t room, void *value, size_t *size) {
        return call("clGetDeviceInfo", Role::plain, [&] { describe_device(name, {room, value, size}); });
    };
    table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char *name) {
        return is_intel() ? memory_extension(name) : nullptr;
    };
}

} // namespace stand_in::opencl

// What a loader looks for in a runtime.
extern "C" void *clGetExtensionFunctionAddress(const char *name) {
    using namespace stand_in::opencl;
    if (std::string_view(name) == "clIcdGetPlatformIDsKHR")
        return reinterpret_cast<void *>(platform_ids);
    return std::string_view(name) == "clGetPlatformInfo" ? reinterpret_cast<void *>(platform_info) : nullptr;
}
