// SPDX-License-Identifier: Apache-2.0
/** @file
 * The C interface's enumerations, scoped. Each value is defined as its C twin, and `automatic` stands for
 * `DEFAULT`.
 */
#ifndef UMSH_ENUMS_HPP
#define UMSH_ENUMS_HPP

#include <umsh/channel.h>
#include <umsh/file.h>
#include <umsh/names.h>

namespace umsh {
inline namespace v1 {

/** The result of a call. */
enum class Status : unsigned {
    ok = UMSH_OK,                             ///< Success.
    invalid_argument = UMSH_INVALID_ARGUMENT, ///< A null, out-of-range or unknown argument or option.
    invalid_state = UMSH_INVALID_STATE,       ///< The call does not fit the object's state or side.
    unsupported = UMSH_UNSUPPORTED,           ///< This device, driver or build cannot do it.
    runtime_missing = UMSH_RUNTIME_MISSING,   ///< The vendor's runtime is not installed.
    no_device = UMSH_NO_DEVICE,               ///< No such device.
    out_of_memory = UMSH_OUT_OF_MEMORY,       ///< The budget or a limit was exceeded.
    timeout = UMSH_TIMEOUT,                   ///< The deadline passed. Nothing was changed or lost.
    cancelled = UMSH_CANCELLED,               ///< The wait or load was cancelled.
    closed = UMSH_CLOSED,                     ///< The channel is closed and, for a receiver, empty.
    device_lost = UMSH_DEVICE_LOST,           ///< A kernel faulted or the device was reset.
    peer_gone = UMSH_PEER_GONE,               ///< The process that shared this object has ended.
    forked = UMSH_FORKED,                     ///< The handle was inherited through `fork()`.
    bad_layout = UMSH_BAD_LAYOUT,             ///< Shared memory is corrupt, or of another kind.
    system_error = UMSH_SYSTEM_ERROR,         ///< A system call failed.
    driver_error = UMSH_DRIVER_ERROR,         ///< The vendor's runtime failed.
};

/** One of the two parties that share memory. */
enum class Side : unsigned {
    cpu = UMSH_CPU, ///< Host threads.
    gpu = UMSH_GPU, ///< Kernels.
};

/** Which way data flows. */
enum class Direction : unsigned {
    both_ways = UMSH_BOTH_WAYS, ///< Both sides write and read.
    to_gpu = UMSH_TO_GPU,       ///< The CPU writes and the GPU reads.
    to_cpu = UMSH_TO_CPU,       ///< The GPU writes and the CPU reads.
};

/** How a read gets its bytes. */
enum class ReadMode : unsigned {
    automatic = UMSH_READ_DEFAULT,                 ///< What the binding's plan prescribes.
    alone = UMSH_READ_ALONE,                       ///< Ordinary loads.
    after_invalidate = UMSH_READ_AFTER_INVALIDATE, ///< Drop cached copies, then load.
    bypass = UMSH_READ_BYPASS,                     ///< Loads that no stale cache can answer.
};

/** How a write delivers its bytes. */
enum class WriteMode : unsigned {
    automatic = UMSH_WRITE_DEFAULT,     ///< What the binding's plan prescribes.
    alone = UMSH_WRITE_ALONE,           ///< Ordinary stores.
    then_flush = UMSH_WRITE_THEN_FLUSH, ///< Store, then write the lines back.
    bypass = UMSH_WRITE_BYPASS,         ///< Stores that do not linger in a cache.
};

/** How sure a capability is. Greater is surer. */
enum class Evidence : unsigned {
    unsupported = UMSH_EVIDENCE_UNSUPPORTED, ///< Absent, or vetoed by the self-test.
    hint = UMSH_EVIDENCE_HINT,               ///< The hardware may ignore it.
    observed = UMSH_EVIDENCE_OBSERVED,       ///< Known from the driver's source, and self-tested.
    guaranteed = UMSH_EVIDENCE_GUARANTEED,   ///< Promised by the vendor's documents.
};

/** When one side sees what the other wrote. */
enum class Scope : unsigned {
    automatic = UMSH_SCOPE_DEFAULT,               ///< In options: see the field's description.
    kernel_boundary = UMSH_SCOPE_KERNEL_BOUNDARY, ///< Between kernels, after the hand-over calls.
    running_kernel = UMSH_SCOPE_RUNNING_KERNEL,   ///< While a kernel runs, too.
};

/** The vendor runtime that drives a device. */
enum class Backend : unsigned {
    cuda = UMSH_BACKEND_CUDA,     ///< The CUDA driver API.
    opencl = UMSH_BACKEND_OPENCL, ///< OpenCL.
};

/** What a device is. */
enum class DeviceKind : unsigned {
    integrated = UMSH_DEVICE_INTEGRATED, ///< A GPU that shares the CPU's memory.
    discrete = UMSH_DEVICE_DISCRETE,     ///< A GPU that reaches host memory over a link.
    cpu = UMSH_DEVICE_CPU,               ///< An OpenCL device that runs on the CPU.
};

/** A platform profile. */
enum class Platform : unsigned {
    generic_opencl = UMSH_PLATFORM_GENERIC_OPENCL, ///< Any other OpenCL device.
    generic_cuda = UMSH_PLATFORM_GENERIC_CUDA,     ///< A PCIe GPU, or any other CUDA device.
    raptor_lake = UMSH_PLATFORM_RAPTOR_LAKE,       ///< Intel Raptor Lake.
    meteor_lake = UMSH_PLATFORM_METEOR_LAKE,       ///< Intel Meteor Lake.
    arrow_lake = UMSH_PLATFORM_ARROW_LAKE,         ///< Intel Arrow Lake.
    lunar_lake = UMSH_PLATFORM_LUNAR_LAKE,         ///< Intel Lunar Lake.
    orin = UMSH_PLATFORM_ORIN,                     ///< NVIDIA Jetson Orin.
    spark = UMSH_PLATFORM_SPARK,                   ///< NVIDIA DGX Spark.
};

/** How much a log message matters. */
enum class LogLevel : unsigned {
    error = UMSH_LOG_ERROR,     ///< A failure that no call could return.
    warning = UMSH_LOG_WARNING, ///< Something that costs speed or a capability.
    info = UMSH_LOG_INFO,       ///< A choice that the library made.
};

/** The size of the CPU's pages. */
enum class PageSize : unsigned {
    automatic = UMSH_PAGES_DEFAULT, ///< Huge where that pays and is available.
    base = UMSH_PAGES_BASE,         ///< The system's base pages.
    huge_2m = UMSH_PAGES_2M,        ///< 2 MiB pages throughout.
    huge_1g = UMSH_PAGES_1G,        ///< 1 GiB pages throughout.
};

/** How the CPU caches a binding. */
enum class CpuCache : unsigned {
    automatic = UMSH_CPU_CACHE_DEFAULT,             ///< Write-back.
    write_back = UMSH_CPU_CACHE_WRITE_BACK,         ///< Like ordinary memory.
    write_combined = UMSH_CPU_CACHE_WRITE_COMBINED, ///< Stores are gathered; loads are slow.
    uncached = UMSH_CPU_CACHE_UNCACHED,             ///< Every access reaches memory.
};

/** Whether the GPU's last-level cache keeps a binding's lines. */
enum class GpuCache : unsigned {
    automatic = UMSH_GPU_CACHE_DEFAULT, ///< The runtime's choice.
    cached = UMSH_GPU_CACHE_CACHED,     ///< It does.
    uncached = UMSH_GPU_CACHE_UNCACHED, ///< It does not.
};

/** Who snoops whose caches. */
enum class Coherency : unsigned {
    automatic = UMSH_COHERENCY_DEFAULT, ///< The runtime's choice.
    none = UMSH_COHERENCY_NONE,         ///< Neither side.
    one_way = UMSH_COHERENCY_ONE_WAY,   ///< The GPU snoops the CPU.
    two_way = UMSH_COHERENCY_TWO_WAY,   ///< Each snoops the other.
};

/** How often the reader goes over the data. */
enum class Access : unsigned {
    streamed = UMSH_ACCESS_STREAMED, ///< Once.
    reread = UMSH_ACCESS_REREAD,     ///< Many times.
};

/** How memory is allocated and given to the runtime. */
enum class Route : unsigned {
    automatic = UMSH_ROUTE_DEFAULT,       ///< The plan's choice.
    system = UMSH_ROUTE_SYSTEM,           ///< Own pages, reached through the CPU's page tables.
    registered = UMSH_ROUTE_REGISTERED,   ///< Own pages, registered with the runtime.
    pinned = UMSH_ROUTE_PINNED,           ///< The runtime's host memory.
    host_vmm = UMSH_ROUTE_HOST_VMM,       ///< `cuMemCreate` on the host.
    managed = UMSH_ROUTE_MANAGED,         ///< CUDA managed memory.
    fine_svm = UMSH_ROUTE_FINE_SVM,       ///< Fine-grained OpenCL SVM.
    coarse_svm = UMSH_ROUTE_COARSE_SVM,   ///< Coarse-grained OpenCL SVM.
    host_buffer = UMSH_ROUTE_HOST_BUFFER, ///< Own pages inside a `cl_mem`.
    dma_buf = UMSH_ROUTE_DMA_BUF,         ///< A dma-buf, imported by the runtime.
};

/** The descriptor that a binding can be exported as. */
enum class ExportKind : unsigned {
    none = UMSH_EXPORT_NONE,       ///< None.
    memfd = UMSH_EXPORT_MEMFD,     ///< A sealed memfd, for other processes.
    dma_buf = UMSH_EXPORT_DMA_BUF, ///< A dma-buf, for other devices.
};

/** Whether both sides work on the same bytes. */
enum class Backing : unsigned {
    unverified = UMSH_BACKING_UNVERIFIED, ///< Not shown either way.
    yes = UMSH_BACKING_YES,               ///< They do.
    no = UMSH_BACKING_NO,                 ///< The runtime keeps a copy.
};

/** How an effective attribute is known. */
enum class Source : unsigned {
    unknown = UMSH_SOURCE_UNKNOWN,       ///< It is not.
    expected = UMSH_SOURCE_EXPECTED,     ///< From the platform's profile.
    documented = UMSH_SOURCE_DOCUMENTED, ///< The vendor or the operating system promises it.
    read_back = UMSH_SOURCE_READ_BACK,   ///< Read back from the kernel or the driver.
};

/** Something beyond the vendor's runtime. */
enum class Extension : unsigned {
    none = UMSH_EXTENSION_NONE,     ///< The runtime and the stock kernel alone.
    pages = UMSH_EXTENSION_PAGES,   ///< The `umsh_pages` module.
    cache = UMSH_EXTENSION_CACHE,   ///< The `umsh_cache` module.
    gpu_l2 = UMSH_EXTENSION_GPU_L2, ///< The L2 calls of the stock drivers of Orin and GB10.
};

/** A control operation that a device may have. */
enum class ControlKind : unsigned {
    signal = UMSH_CONTROL_SIGNAL,             ///< Setting and awaiting a signal.
    token = UMSH_CONTROL_TOKEN,               ///< Passing a token.
    mutex = UMSH_CONTROL_MUTEX,               ///< Locking a mutex.
    channel = UMSH_CONTROL_CHANNEL,           ///< Sending and receiving.
    queue_signal = UMSH_CONTROL_QUEUE_SIGNAL, ///< Setting and awaiting a signal in a queue.
};

/** How messages lie in a channel's slots. */
enum class SlotFormat : unsigned {
    automatic = UMSH_SLOTS_DEFAULT, ///< Tagged up to 4 KiB a message, plain above.
    tagged = UMSH_SLOTS_TAGGED,     ///< The lowest latency.
    plain = UMSH_SLOTS_PLAIN,       ///< The highest bandwidth, and slots can be borrowed.
};

/** How a file's bytes are read. */
enum class LoadMethod : unsigned {
    automatic = UMSH_LOAD_DEFAULT, ///< Buffered for the parts that are cached, else direct.
    buffered = UMSH_LOAD_BUFFERED, ///< Reads through the page cache.
    mapped = UMSH_LOAD_MAPPED,     ///< Copies from a mapping of the file.
    direct = UMSH_LOAD_DIRECT,     ///< `O_DIRECT` reads.
};

/** @cond */
namespace detail {

template <typename Scoped>
struct CTwin {};
template <typename C>
struct ScopedTwin {};
template <typename Scoped>
inline constexpr auto namer = nullptr;

#define UMSH_TWINS(Scoped, C)                                                                                \
    template <>                                                                                              \
    struct CTwin<Scoped> {                                                                                   \
        using Type = C;                                                                                      \
    };                                                                                                       \
    template <>                                                                                              \
    struct ScopedTwin<C> {                                                                                   \
        using Type = Scoped;                                                                                 \
    };
#define UMSH_NAMED_TWINS(Scoped, C)                                                                          \
    UMSH_TWINS(Scoped, C)                                                                                    \
    template <>                                                                                              \
    inline constexpr auto namer<Scoped> = C##_name;

UMSH_NAMED_TWINS(Backing, umsh_backing)
UMSH_NAMED_TWINS(Coherency, umsh_coherency)
UMSH_NAMED_TWINS(CpuCache, umsh_cpu_cache)
UMSH_NAMED_TWINS(Evidence, umsh_evidence)
UMSH_NAMED_TWINS(GpuCache, umsh_gpu_cache)
UMSH_NAMED_TWINS(PageSize, umsh_page_size)
UMSH_NAMED_TWINS(Platform, umsh_platform)
UMSH_NAMED_TWINS(ReadMode, umsh_read_mode)
UMSH_NAMED_TWINS(Route, umsh_route)
UMSH_NAMED_TWINS(Scope, umsh_scope)
UMSH_NAMED_TWINS(Source, umsh_source)
UMSH_NAMED_TWINS(Status, umsh_status)
UMSH_NAMED_TWINS(WriteMode, umsh_write_mode)
UMSH_TWINS(Access, umsh_access)
UMSH_TWINS(Backend, umsh_backend)
UMSH_TWINS(ControlKind, umsh_control_kind)
UMSH_TWINS(DeviceKind, umsh_device_kind)
UMSH_TWINS(Direction, umsh_direction)
UMSH_TWINS(ExportKind, umsh_export_kind)
UMSH_TWINS(Extension, umsh_extension)
UMSH_TWINS(LoadMethod, umsh_load_method)
UMSH_TWINS(LogLevel, umsh_log_level)
UMSH_TWINS(Side, umsh_side)
UMSH_TWINS(SlotFormat, umsh_slot_format)

#undef UMSH_NAMED_TWINS
#undef UMSH_TWINS

} // namespace detail
/** @endcond */

/** The C twin of a scoped @p value, for a C call or a kernel's argument. */
template <typename Scoped, typename C = typename detail::CTwin<Scoped>::Type>
constexpr C to_c(Scoped value) noexcept {
    return static_cast<C>(value);
}

/** The scoped twin of a C @p value. */
template <typename C, typename Scoped = typename detail::ScopedTwin<C>::Type>
constexpr Scoped from_c(C value) noexcept {
    return static_cast<Scoped>(value);
}

/** A static string, such as "timeout", for a #Status or any value that umsh/names.h names. */
template <typename Scoped, typename = decltype(detail::namer<Scoped>(to_c(Scoped{})))>
const char *name_of(Scoped value) noexcept {
    return detail::namer<Scoped>(to_c(value));
}

} // namespace v1
} // namespace umsh

#endif
