// SPDX-License-Identifier: Apache-2.0
#include "survey.h"

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include <unistd.h>

#include "error.h"

namespace umsh::ocl {
namespace {

constexpr uint32_t intel_vendor = 0x8086;
constexpr uint32_t nvidia_vendor = 0x10de;
constexpr uint32_t first_lsc_ip_version = 12U << 22U | 70U << 14U;
constexpr uint64_t stateful_addressing_limit = uint64_t{4} << 30U;

class Queries {
public:
    explicit Queries(cl_device_id device)
        : device_(device), extensions_(' ' + text(CL_DEVICE_EXTENSIONS) + ' ') {}

    // A device rejects what its version does not know, which means that it lacks the feature.
    template <typename Value>
    Value value(cl_device_info name) const {
        Value result{};
        // NOLINTNEXTLINE(bugprone-sizeof-expression): some values are handles
        const cl_int code = clGetDeviceInfo(device_, name, sizeof(Value), &result, nullptr);
        if (code == CL_INVALID_VALUE)
            return {};
        check(code, "clGetDeviceInfo");
        return result;
    }

    std::string text(cl_device_info name) const {
        return query_list<std::string>("clGetDeviceInfo", clGetDeviceInfo, device_, name);
    }

    bool has(const std::string &extension) const {
        return extensions_.find(' ' + extension + ' ') != std::string::npos;
    }

    // The version reads "OpenCL 3.0 ...".
    bool is_opencl_3() const { return text(CL_DEVICE_VERSION) >= "OpenCL 3"; }

    cl_bitfield svm() const { return value<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES); }

    cl_bitfield host_usm() const {
        return has("cl_intel_unified_shared_memory")
                   ? value<cl_bitfield>(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL)
                   : 0;
    }

    // Intel's runtime lists the handle type but not cl_khr_external_memory_dma_buf.
    bool imports_dma_buf() const {
        if (!has("cl_khr_external_memory"))
            return false;
        const auto types = value<std::array<cl_uint, 32>>(import_handle_types_query);
        return std::ranges::find(types, dma_buf_handle_type) != types.end();
    }

private:
    cl_device_id device_;
    std::string extensions_;
};

bool all_of(cl_bitfield bits, cl_bitfield wanted) {
    return (bits & wanted) == wanted;
}

bool is_concurrent(cl_bitfield usm) {
    return all_of(usm, CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL |
                           CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL);
}

umsh_device_kind kind_of(const Queries &device) {
    if (all_of(device.value<cl_device_type>(CL_DEVICE_TYPE), CL_DEVICE_TYPE_CPU))
        return UMSH_DEVICE_CPU;
    return device.value<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE ? UMSH_DEVICE_INTEGRATED
                                                                            : UMSH_DEVICE_DISCRETE;
}

// "25.40.35563" gives 2540.
uint32_t release_of(const std::string &version) {
    char *end = nullptr;
    const auto year = std::strtoul(version.c_str(), &end, 10);
    return *end == '.' ? static_cast<uint32_t>(year * 100 + std::strtoul(end + 1, nullptr, 10)) : 0;
}

DeviceFacts facts_of(const Queries &device, cl_platform_id platform, size_t index) {
    DeviceFacts facts;
    facts.id = "opencl:" + std::to_string(index);
    facts.name = device.text(CL_DEVICE_NAME);
    facts.driver =
        query_list<std::string>("clGetPlatformInfo", clGetPlatformInfo, platform, CL_PLATFORM_NAME) + ' ' +
        device.text(CL_DRIVER_VERSION);
    facts.backend = UMSH_BACKEND_OPENCL;
    facts.kind = kind_of(device);
    // Khronos hands out vendor numbers above PCI's.
    if (const auto vendor = device.value<cl_uint>(CL_DEVICE_VENDOR_ID); vendor <= UINT16_MAX)
        facts.vendor_id = vendor;
    if (facts.kind != UMSH_DEVICE_CPU && device.has("cl_intel_device_attribute_query")) {
        facts.pci_id = device.value<cl_uint>(CL_DEVICE_ID_INTEL);
        facts.architecture = device.value<cl_uint>(CL_DEVICE_IP_VERSION_INTEL);
        facts.driver_release = release_of(device.text(CL_DRIVER_VERSION));
    }
    facts.native_atomics = all_of(device.svm(), CL_DEVICE_SVM_ATOMICS) || is_concurrent(device.host_usm());
    facts.host_page_tables = all_of(device.svm(), CL_DEVICE_SVM_FINE_GRAIN_SYSTEM);

    const auto accesses = device.value<cl_bitfield>(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES);
    const auto fences = device.value<cl_bitfield>(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES);
    facts.kernel_protocols =
        device.is_opencl_3() && device.has("cl_khr_int64_base_atomics") &&
        device.has("cl_khr_int64_extended_atomics") &&
        all_of(accesses & fences, CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_DEVICE);
    facts.seq_cst_fences = facts.kernel_protocols && all_of(fences, CL_DEVICE_ATOMIC_ORDER_SEQ_CST);
    return facts;
}

Extensions extensions_of(const Queries &device, cl_platform_id platform) {
    Extensions found;
    const auto resolve = [&]<typename Function>(Function &function, const char *name) {
        function = reinterpret_cast<Function>(clGetExtensionFunctionAddressForPlatform(platform, name));
        return function != nullptr;
    };
    if (all_of(device.host_usm(), CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL) &&
        resolve(found.usm_free, "clMemFreeINTEL") &&
        resolve(found.usm_set_arg, "clSetKernelArgMemPointerINTEL"))
        resolve(found.usm_allocate, "clHostMemAllocINTEL");
    if (device.imports_dma_buf() && resolve(found.release_external, "clEnqueueReleaseExternalMemObjectsKHR"))
        resolve(found.acquire_external, "clEnqueueAcquireExternalMemObjectsKHR");
    return found;
}

void describe_routes(const Queries &device, Survey &survey) {
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    const auto limit = device.value<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) / page * page;
    const auto sub_buffer_alignment = std::max(device.value<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1U);
    const bool has_usm = survey.extensions.usm_allocate != nullptr;
    const cl_bitfield svm = device.svm();

    survey.facts.slow_frees = survey.facts.vendor_id == nvidia_vendor; // it frees through CUDA

    for (RouteFacts &route : survey.routes)
        route.refusal = "it is not an OpenCL route";
    const auto offer = [&](umsh_route name, bool present, const char *refusal) -> RouteFacts & {
        return survey.routes[name] = {
                   .refusal = present ? "" : refusal, .granularity = page, .max_size = limit};
    };

    RouteFacts &system =
        offer(UMSH_ROUTE_SYSTEM, survey.facts.host_page_tables, "the device has no fine-grained system SVM");
    system.own_pages = system.read_only = system.backing_promised = true;
    system.live_promised = survey.svm_atomics;
    system.max_size = UINT64_MAX;

    RouteFacts &registered = offer(UMSH_ROUTE_REGISTERED, has_usm && survey.intel_gpu,
                                   "only Intel's GPU runtime wraps one's own pages as host USM");
    RouteFacts &pinned = offer(UMSH_ROUTE_PINNED, has_usm, "the device lacks cl_intel_unified_shared_memory");
    registered.own_pages = registered.backing_promised = pinned.backing_promised = true;
    registered.live_promised = pinned.live_promised = is_concurrent(device.host_usm());

    RouteFacts &fine = offer(UMSH_ROUTE_FINE_SVM, all_of(svm, CL_DEVICE_SVM_FINE_GRAIN_BUFFER),
                             svm == 0 ? "the device has no SVM" : "the device has only coarse-grained SVM");
    fine.live_promised = survey.svm_atomics;

    RouteFacts &coarse =
        offer(UMSH_ROUTE_COARSE_SVM, all_of(svm, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER), "the device has no SVM");
    coarse.needs_hand_over = coarse.hands_over_whole = true;

    RouteFacts &buffer = offer(UMSH_ROUTE_HOST_BUFFER, true, "");
    RouteFacts &dma_buf = offer(UMSH_ROUTE_DMA_BUF, survey.extensions.acquire_external != nullptr,
                                "the device cannot import a dma-buf through cl_khr_external_memory");
    for (RouteFacts *route : {&buffer, &dma_buf}) {
        route->own_pages = route->needs_hand_over = true;
        route->offset_alignment = sub_buffer_alignment;
    }
    // Intel's GPU runtime silently copies pages that it cannot pin for writing.
    buffer.read_only = survey.facts.kind == UMSH_DEVICE_CPU;
    registered.uncached_flag = pinned.uncached_flag = buffer.uncached_flag = survey.intel_gpu;
    dma_buf.read_only = dma_buf.hands_over_whole = true;
}

std::string build_options_of(const Queries &device, const Survey &survey) {
    std::string options = device.is_opencl_3() ? "-cl-std=CL3.0" : "-cl-std=CL1.2";
    if (survey.facts.kind == UMSH_DEVICE_CPU)
        options += " -DUMSH_PORT_DELEGATES";
    if (survey.intel_gpu) {
        options += " -DUMSH_INTEL_GPU";
        if (survey.facts.architecture >= first_lsc_ip_version)
            options += " -DUMSH_INTEL_LSC";
        // Without it, offsets into a larger allocation wrap at 32 bits.
        if (survey.routes[UMSH_ROUTE_PINNED].max_size > stateful_addressing_limit)
            options += " -cl-intel-greater-than-4GB-buffer-required";
    }
    return options;
}

} // namespace

std::vector<cl_device_id> all_devices() {
    // PoCL shows no device to a second thread while the first is still finding them.
    static std::mutex first_call;
    const std::lock_guard lock(first_call);

    cl_uint count = 0;
    const cl_int code = clGetPlatformIDs(0, nullptr, &count);
    if (code == CL_PLATFORM_NOT_FOUND_KHR || (code == CL_SUCCESS && count == 0))
        fail(UMSH_RUNTIME_MISSING, "the OpenCL loader found no runtime; install intel-opencl-icd or "
                                   "pocl-opencl-icd, or check OCL_ICD_VENDORS");
    check(code, "clGetPlatformIDs");
    std::vector<cl_platform_id> platforms(count);
    check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");

    std::vector<cl_device_id> devices;
    for (cl_platform_id platform : platforms) {
        const cl_int listed = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
        if (listed == CL_DEVICE_NOT_FOUND)
            continue;
        check(listed, "clGetDeviceIDs");
        const size_t first = devices.size();
        devices.resize(first + count);
        check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data() + first, nullptr),
              "clGetDeviceIDs");
    }
    return devices;
}

Survey survey_device(cl_device_id device, size_t index) {
    const Queries queries(device);
    Survey survey;
    survey.platform = queries.value<cl_platform_id>(CL_DEVICE_PLATFORM);
    survey.facts = facts_of(queries, survey.platform, index);
    survey.extensions = extensions_of(queries, survey.platform);
    survey.intel_gpu = survey.facts.vendor_id == intel_vendor && survey.facts.kind != UMSH_DEVICE_CPU;
    survey.svm_atomics = all_of(queries.svm(), CL_DEVICE_SVM_ATOMICS);
    describe_routes(queries, survey);
    survey.build_options = build_options_of(queries, survey);
    return survey;
}

} // namespace umsh::ocl
