/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * The table of platforms: each way to bind memory on each, in order of preference. The library chooses from
 * it at run time, and umsh/plan_rules.h at compile time. C++17; empty in C. It is not part of the stable ABI.
 */
#ifndef UMSH_PLAN_TABLE_H
#define UMSH_PLAN_TABLE_H

#include <umsh/memory.h>

#ifdef __cplusplus

/** The plan table and its rules, usable in constant expressions. */
namespace umsh::plan {

/** An attribute and how it is known. Both are 0 if it is not. */
template <typename Value>
struct Known {
    Value value{};        /**< The attribute. */
    umsh_source source{}; /**< How it is known. */
};

/** The bits of Binding::traits. */
enum Trait : unsigned {
    write_combined_flag = 1, /**< Pass the runtime's write-combining flag. */
    gpu_uncached_flag = 2,   /**< Pass the runtime's uncached flag. */
    only_by_route = 4,       /**< Chosen only when its route is asked for. */
    no_control_words = 8     /**< Unfit for signals, locks and channels. */
};

/** One way to bind memory. */
struct Binding {
    umsh_route route{};                /**< How it is allocated and mapped. */
    Known<umsh_cpu_cache> cpu_cache{}; /**< The CPU's caching. */
    Known<umsh_gpu_cache> gpu_cache{}; /**< The GPU's caching. */
    Known<umsh_coherency> coherency{}; /**< The snooping between them. */
    umsh_evidence live{};              /**< The best evidence it can have for a running kernel. */
    unsigned traits = 0;               /**< #Trait bits. */
    uint32_t driver_release = 0;       /**< The oldest Intel runtime that maps it so: 2540 for 25.40. */
    umsh_evidence boundary = UMSH_EVIDENCE_GUARANTEED; /**< Its evidence at kernel boundaries. */
};

/** How kernels get past their caches. */
enum class Port {
    atomics,        /**< Standard atomics, on a device that promises them. */
    ptx,            /**< System-scope accesses and fences. */
    intel_lsc,      /**< Cache controls on each access. */
    intel_uncached, /**< Fences and volatile accesses, on a buffer that L3 does not cache. */
};

/** The instructions behind a kernel's policies. */
struct PortInstructions {
    const char *load;                /**< #UMSH_READ_ALONE. */
    const char *invalidate_and_load; /**< #UMSH_READ_AFTER_INVALIDATE. */
    const char *bypassing_load;      /**< #UMSH_READ_BYPASS. */
    const char *store;               /**< #UMSH_WRITE_ALONE. */
    const char *store_and_flush;     /**< #UMSH_WRITE_THEN_FLUSH. */
    const char *bypassing_store;     /**< #UMSH_WRITE_BYPASS. */
};

/** Those of each #Port, in its order. */
inline constexpr PortInstructions port_instructions[] = {
    {"load", "acquire fence, load", "atomic load", "store", "store, release fence", "atomic store"},
    {"ld", "system fence, ld", "ld.relaxed.sys", "st", "st, system fence", "st.relaxed.sys"},
    {"load", "fence_evict_to_memory, load", "LSC load L1UC_L3UC", "store", "store, fence_evict_to_memory",
     "LSC store L1UC_L3UC"},
    {"load", "acquire fence, load", "acquire fence, volatile load", "store", "store, release fence",
     "volatile store"},
};

/** The instructions behind the CPU's policies. */
struct Cpu {
    const char *clean;        /**< Writes a line back. */
    const char *invalidate;   /**< Writes a line back and drops it. */
    const char *stream_store; /**< A non-temporal store. */
    const char *stream_load;  /**< A non-temporal load. */
    bool stores_skip_cache;   /**< Non-temporal stores leave nothing dirty, even in write-back memory. */
};

/** One platform. Iterating over it gives its bindings. */
struct Profile {
    umsh_platform platform; /**< Which one. */
    Cpu cpu;                /**< Its CPU. */
    Port port;              /**< Its kernels' accesses. */
    uint64_t wait_limit_ns; /**< The longest that a kernel may spin. */
    const Binding *first;   /**< Its most preferred binding. */
    size_t count;           /**< How many it has. */
    const char *limits;     /**< Why other attributes cannot be had. */
    const char *live_limit; /**< Why some of its bindings cannot be shared with a running kernel. */

    constexpr const Binding *begin() const { return first; }       /**< The first binding. */
    constexpr const Binding *end() const { return first + count; } /**< Past the last. */
};

/** @cond */
namespace rows {

template <typename Value>
constexpr Known<Value> documented(Value value) {
    return {value, UMSH_SOURCE_DOCUMENTED};
}

template <typename Value>
constexpr Known<Value> expected(Value value) {
    return {value, UMSH_SOURCE_EXPECTED};
}

template <size_t Count>
constexpr Profile profile(umsh_platform platform, Cpu cpu, Port port, uint64_t wait_limit_ns,
                          const Binding (&bindings)[Count], const char *limits, const char *live_limit) {
    return {platform, cpu, port, wait_limit_ns, bindings, Count, limits, live_limit};
}

constexpr auto write_back = UMSH_CPU_CACHE_WRITE_BACK;
constexpr auto combined = UMSH_CPU_CACHE_WRITE_COMBINED;
constexpr auto cached = UMSH_GPU_CACHE_CACHED;
constexpr auto uncached = UMSH_GPU_CACHE_UNCACHED;
constexpr auto no_snoop = UMSH_COHERENCY_NONE;
constexpr auto one_way = UMSH_COHERENCY_ONE_WAY;
constexpr auto two_way = UMSH_COHERENCY_TWO_WAY;
constexpr auto never = UMSH_EVIDENCE_UNSUPPORTED;
constexpr auto observed = UMSH_EVIDENCE_OBSERVED;
constexpr auto guaranteed = UMSH_EVIDENCE_GUARANTEED;
constexpr unsigned foreign = only_by_route | no_control_words;

// clang-format off
// Route                  CPU cache               GPU cache             Coherency            Live        Traits
inline constexpr Binding raptor_lake[] = {
 {UMSH_ROUTE_REGISTERED,  documented(write_back), expected(cached),     expected(one_way),   never},
 {UMSH_ROUTE_PINNED,      expected(write_back),   expected(cached),     expected(one_way),   never},
 {UMSH_ROUTE_HOST_BUFFER, documented(write_back), expected(cached),     expected(one_way),   never},
 {UMSH_ROUTE_HOST_BUFFER, documented(write_back), expected(uncached),   expected(one_way),   observed,   gpu_uncached_flag},
 {UMSH_ROUTE_COARSE_SVM,  {},                     {},                   {},                  never},
 {UMSH_ROUTE_DMA_BUF,     {},                     expected(cached),     expected(one_way),   never,      foreign},
};
inline constexpr Binding meteor_and_arrow_lake[] = {
 {UMSH_ROUTE_REGISTERED,  documented(write_back), expected(cached),     expected(one_way),   observed},
 {UMSH_ROUTE_PINNED,      expected(write_back),   expected(cached),     expected(one_way),   observed},
 {UMSH_ROUTE_HOST_BUFFER, documented(write_back), expected(cached),     expected(one_way),   observed},
 {UMSH_ROUTE_HOST_BUFFER, documented(write_back), expected(uncached),   expected(one_way),   observed,   gpu_uncached_flag},
 {UMSH_ROUTE_COARSE_SVM,  {},                     {},                   {},                  never},
 {UMSH_ROUTE_DMA_BUF,     {},                     expected(cached),     expected(no_snoop),  never,      foreign},
};
// Some runtimes map a dma-buf without snooping here, so its coherency counts as unknown.
inline constexpr Binding lunar_lake[] = {
 {UMSH_ROUTE_REGISTERED,  documented(write_back), expected(cached),     expected(one_way),   observed},
 {UMSH_ROUTE_PINNED,      expected(write_back),   expected(cached),     expected(one_way),   observed},
 {UMSH_ROUTE_HOST_BUFFER, documented(write_back), expected(cached),     expected(one_way),   observed},
 {UMSH_ROUTE_PINNED,      expected(combined),     expected(uncached),   expected(no_snoop),  observed,   gpu_uncached_flag | no_control_words, 2540},
 {UMSH_ROUTE_COARSE_SVM,  {},                     {},                   {},                  never},
 {UMSH_ROUTE_DMA_BUF,     {},                     expected(cached),     {},                  never,      foreign},
};
inline constexpr Binding orin[] = {
 {UMSH_ROUTE_REGISTERED,  documented(write_back), expected(uncached),   documented(one_way), guaranteed},
 {UMSH_ROUTE_PINNED,      documented(write_back), documented(uncached), documented(one_way), guaranteed},
 {UMSH_ROUTE_HOST_VMM,    expected(write_back),   expected(uncached),   documented(one_way), guaranteed},
 {UMSH_ROUTE_MANAGED,     documented(write_back), documented(cached),   documented(one_way), never,      no_control_words},
};
// Host VMM streams about 45% faster than pages behind the CPU's tables. Streams cannot wait on the latter.
inline constexpr Binding spark[] = {
 {UMSH_ROUTE_HOST_VMM,    expected(write_back),   expected(uncached),   expected(two_way),   guaranteed},
 {UMSH_ROUTE_SYSTEM,      documented(write_back), expected(cached),     documented(two_way), guaranteed, no_control_words},
 {UMSH_ROUTE_REGISTERED,  documented(write_back), expected(cached),     documented(two_way), guaranteed},
 {UMSH_ROUTE_PINNED,      expected(write_back),   expected(uncached),   expected(two_way),   guaranteed},
 {UMSH_ROUTE_MANAGED,     expected(write_back),   expected(cached),     documented(two_way), never,      no_control_words},
 {UMSH_ROUTE_DMA_BUF,     {},                     expected(uncached),   {},                  never,      foreign},
};
// Managed memory migrates over PCIe, which is a copy.
inline constexpr Binding generic_cuda[] = {
 {UMSH_ROUTE_REGISTERED,  documented(write_back), expected(uncached),   expected(one_way),   guaranteed},
 {UMSH_ROUTE_HOST_VMM,    expected(write_back),   expected(uncached),   expected(one_way),   guaranteed},
 {UMSH_ROUTE_PINNED,      documented(write_back), expected(uncached),   expected(one_way),   guaranteed},
 {UMSH_ROUTE_PINNED,      documented(combined),   expected(uncached),   documented(no_snoop), guaranteed, write_combined_flag | no_control_words},
 {UMSH_ROUTE_SYSTEM,      documented(write_back), {},                   {},                  guaranteed, no_control_words},
 {UMSH_ROUTE_MANAGED,     expected(write_back),   expected(cached),     {},                  never,      foreign},
 {UMSH_ROUTE_DMA_BUF,     {},                     {},                   {},                  never,      foreign},
};
inline constexpr Binding generic_opencl[] = {
 {UMSH_ROUTE_REGISTERED,  documented(write_back), {},                   {},                  guaranteed},
 {UMSH_ROUTE_SYSTEM,      documented(write_back), {},                   {},                  guaranteed},
 {UMSH_ROUTE_PINNED,      {},                     {},                   {},                  guaranteed},
 {UMSH_ROUTE_FINE_SVM,    {},                     {},                   {},                  guaranteed},
 {UMSH_ROUTE_HOST_BUFFER, documented(write_back), {},                   {},                  never},
 {UMSH_ROUTE_COARSE_SVM,  {},                     {},                   {},                  never},
 {UMSH_ROUTE_DMA_BUF,     {},                     {},                   {},                  never,      foreign},
};
// clang-format on

inline constexpr const char *intel_limits =
    "Intel's runtime ignores its write-combining flag, and no OpenCL call selects a coherency";
inline constexpr const char *lunar_lake_limits =
    "Intel's runtime ignores its write-combining flag, no OpenCL call selects a coherency, and its one "
    "GPU-uncached mapping is write-combined for the CPU";
inline constexpr const char *nvidia_limits =
    "the route decides NVIDIA's caching, and no driver call gives GPU-cached non-coherent memory that the "
    "CPU maps";
inline constexpr const char *runtime_owned = "the runtime owns this memory between hand-overs";

} // namespace rows
/** @endcond */

/** x86-64 with every extension. The library picks among them at run time. */
inline constexpr Cpu x86_64{"clwb", "clflushopt", "vmovntdq", "vmovntdqa", true};

/** arm64. User space has no DC IVAC, and a core may cache STNP and LDNP all the same. */
inline constexpr Cpu arm64{"dc cvac", "dc civac", "stnp", "ldnp", false};

/** The CPU that this code is compiled for. */
#ifdef __aarch64__
inline constexpr Cpu host_cpu = arm64;
#else
inline constexpr Cpu host_cpu = x86_64;
#endif

/** Intel's drivers reset a kernel that resists preemption for 640 ms. Its poll budget is only an estimate. */
inline constexpr uint64_t intel_wait_limit_ns = 100 * UMSH_MILLISECOND;

/** Every platform. An unknown OpenCL GPU may be as quick to reset as Intel's. */
inline constexpr Profile profiles[] = {
    rows::profile(UMSH_PLATFORM_RAPTOR_LAKE, x86_64, Port::intel_uncached, intel_wait_limit_ns,
                  rows::raptor_lake, rows::intel_limits,
                  "a kernel cannot flush or bypass L3, so only a GPU-uncached host buffer stays fresh"),
    rows::profile(UMSH_PLATFORM_METEOR_LAKE, x86_64, Port::intel_lsc, intel_wait_limit_ns,
                  rows::meteor_and_arrow_lake, rows::intel_limits, rows::runtime_owned),
    rows::profile(UMSH_PLATFORM_ARROW_LAKE, x86_64, Port::intel_lsc, intel_wait_limit_ns,
                  rows::meteor_and_arrow_lake, rows::intel_limits, rows::runtime_owned),
    rows::profile(UMSH_PLATFORM_LUNAR_LAKE, x86_64, Port::intel_lsc, intel_wait_limit_ns, rows::lunar_lake,
                  rows::lunar_lake_limits, rows::runtime_owned),
    rows::profile(
        UMSH_PLATFORM_ORIN, arm64, Port::ptx, UMSH_FOREVER, rows::orin, rows::nvidia_limits,
        "the driver maintains the GPU's cache for managed and imported memory only between kernels"),
    rows::profile(UMSH_PLATFORM_SPARK, arm64, Port::ptx, UMSH_FOREVER, rows::spark, rows::nvidia_limits,
                  rows::runtime_owned),
    rows::profile(UMSH_PLATFORM_GENERIC_CUDA, host_cpu, Port::ptx, UMSH_FOREVER, rows::generic_cuda,
                  rows::nvidia_limits, rows::runtime_owned),
    rows::profile(UMSH_PLATFORM_GENERIC_OPENCL, host_cpu, Port::atomics, intel_wait_limit_ns,
                  rows::generic_opencl, "OpenCL neither selects nor reports how memory is cached",
                  "that takes fine-grained SVM with atomics, or concurrent USM, whereas a buffer or "
                  "coarse-grained SVM belongs to the runtime between hand-overs"),
};

/** The profile of @p platform. Generic OpenCL's, which claims the least, for an unknown value. */
constexpr const Profile &profile_of(umsh_platform platform) {
    const Profile *found = profiles;
    while (found->platform != platform && found->platform != UMSH_PLATFORM_GENERIC_OPENCL)
        ++found;
    return *found;
}

} // namespace umsh::plan

#endif
#endif
