/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * The rules that turn a request and a row of umsh/plan_table.h into a binding and both sides' policies.
 * C++17; empty in C. It is not part of the stable ABI.
 *
 * Begin at umsh::plan::select(). Nothing here has state, owns anything or throws.
 */
#ifndef UMSH_PLAN_RULES_H
#define UMSH_PLAN_RULES_H

#include <umsh/plan.h>
#include <umsh/plan_table.h>

#ifdef __cplusplus

namespace umsh::plan {

/** What a caller asks for. */
struct Request {
    umsh_purpose purpose{};       /**< What the memory is for. */
    umsh_route route{};           /**< Default: the best. */
    umsh_attributes attributes{}; /**< Each explicit one is met or refused. */
    bool control = false;         /**< It will hold control words. */
    bool own_pages = false;       /**< The library or the caller supplies the pages. */
    bool read_only = false;       /**< Those pages are not writable. Only a real device can object. */
};

/** The first part of a request that no binding meets, in the order of checking. */
enum class Missing {
    route,          /**< The platform lacks the route. */
    own_pages,      /**< The runtime allocates, so the pages and their size cannot be chosen. */
    control_words,  /**< The binding cannot hold control words. */
    cpu_cache,      /**< The CPU's caching. */
    gpu_cache,      /**< The GPU's caching. */
    coherency,      /**< The coherency. */
    device_support, /**< This device or driver lacks the binding. */
    self_test,      /**< The self-test vetoed it. */
    running_kernel, /**< The binding works at kernel boundaries only. */
    opt_in,         /**< A running kernel needs `allow_observed`. */
    nothing         /**< The request is met. */
};

/** Names @p missing, for a sentence that ends "is missing". */
constexpr const char *name_of(Missing missing) {
    constexpr const char *names[] = {"the route",
                                     "a choice of pages",
                                     "a place for control words",
                                     "the CPU cache mode",
                                     "the GPU cache mode",
                                     "the coherency",
                                     "the runtime's support",
                                     "a passed self-test",
                                     "sharing with a running kernel",
                                     "the option allow_observed",
                                     "nothing"};
    return names[static_cast<size_t>(missing)];
}

/** What the CPU must do about its caches. */
enum class Upkeep {
    none,     /**< The GPU snoops them, or the runtime sees to them. */
    barriers, /**< The memory is not cached, but accesses are buffered. */
    lines     /**< Flush after writing, and invalidate before reading. */
};

/** A read mode and a write mode. */
struct Modes {
    umsh_read_mode read{};   /**< For reads. */
    umsh_write_mode write{}; /**< For writes. */
};

/** What implements a mode, and how surely. */
struct Policy {
    umsh_evidence evidence{};        /**< How sure it is. */
    umsh_scope scope{};              /**< The widest scope in which it works. */
    const char *implementation = ""; /**< Its instructions. */
};

/** The answer to a request. Only the first two members mean anything if something is missing. */
struct Plan {
    Missing missing = Missing::route; /**< What could not be had. */
    const char *reason = "";          /**< Why it could not, or else why the scope is no wider. */
    Binding binding{};                /**< The row chosen. */
    Port port{};                      /**< Its kernels' accesses. */
    umsh_scope scope{};               /**< The widest scope in which it can be shared. */
    umsh_evidence evidence{};         /**< For that scope. */
    Upkeep upkeep{};                  /**< The CPU's cache work. */
    Modes cpu{};                      /**< What the CPU should use. */
    Modes gpu{};                      /**< What kernels should use in the scope asked for. */
    bool staging_wins = false;        /**< A copy in device memory would be faster. */
};

/** What a device says against a binding. Null means nothing. */
struct Objections {
    const char *absent = nullptr;         /**< Why the device lacks it. */
    const char *vetoed = nullptr;         /**< What the self-test saw go wrong. */
    const char *running_kernel = nullptr; /**< Why it cannot be shared with a running kernel. */
};

/** A device that is just as its profile says. The library puts the real one in its place. */
struct Nominal {
    bool allow_observed = false; /**< As in umsh_open_options. */

    /** A row as it applies to this device. */
    static constexpr Binding adapt(const Binding &row) { return row; }

    /** Asked only about bindings that would be chosen, since an answer may take a self-test. */
    static constexpr Objections examine(const Binding & /*binding*/) { return {}; }
};

/** Whether the library or the caller supplies the pages of @p route. */
constexpr bool has_own_pages(umsh_route route) {
    return route == UMSH_ROUTE_SYSTEM || route == UMSH_ROUTE_REGISTERED || route == UMSH_ROUTE_HOST_BUFFER ||
           route == UMSH_ROUTE_DMA_BUF;
}

/** Whether kernels go over the data many times. */
constexpr bool gpu_rereads(const umsh_purpose &purpose) {
    return purpose.access == UMSH_ACCESS_REREAD && purpose.direction != UMSH_TO_CPU;
}

/** The attributes of @p binding, but for the page size, which the table does not decide. */
constexpr umsh_attributes attributes_of(const Binding &binding) {
    return {UMSH_PAGES_DEFAULT, binding.cpu_cache.value, binding.gpu_cache.value, binding.coherency.value};
}

/** Whether the CPU's accesses to @p binding skip its caches. */
constexpr bool cpu_uncached(const Binding &binding) {
    return binding.cpu_cache.value == UMSH_CPU_CACHE_WRITE_COMBINED ||
           binding.cpu_cache.value == UMSH_CPU_CACHE_UNCACHED;
}

/** The CPU's cache work for @p binding. No runtime does any for a dma-buf. */
constexpr Upkeep upkeep_of(const Binding &binding) {
    if (cpu_uncached(binding))
        return Upkeep::barriers;
    const umsh_coherency coherency = binding.coherency.value;
    const bool in_doubt = coherency == UMSH_COHERENCY_DEFAULT && binding.route == UMSH_ROUTE_DMA_BUF;
    return coherency == UMSH_COHERENCY_NONE || in_doubt ? Upkeep::lines : Upkeep::none;
}

/** @cond */
namespace rules {

template <typename Value>
constexpr bool meets(Known<Value> known, Value asked) {
    return asked == Value{} || asked == known.value;
}

constexpr Missing mismatch(const Binding &binding, const Request &request) {
    const umsh_attributes &asked = request.attributes;
    if (request.route != binding.route &&
        (request.route != UMSH_ROUTE_DEFAULT || (binding.traits & only_by_route) != 0))
        return Missing::route;
    if ((request.own_pages || asked.page_size != UMSH_PAGES_DEFAULT) && !has_own_pages(binding.route))
        return Missing::own_pages;
    if (request.control && ((binding.traits & no_control_words) != 0 || upkeep_of(binding) != Upkeep::none))
        return Missing::control_words;
    // Reading back from uncached memory is a hundred times slower, so it is never a default.
    if (asked.cpu_cache == UMSH_CPU_CACHE_DEFAULT ? cpu_uncached(binding)
                                                  : !meets(binding.cpu_cache, asked.cpu_cache))
        return Missing::cpu_cache;
    if (!meets(binding.gpu_cache, asked.gpu_cache))
        return Missing::gpu_cache;
    return meets(binding.coherency, asked.coherency) ? Missing::nothing : Missing::coherency;
}

constexpr const char *why_not(const Profile &profile, Missing missing) {
    switch (missing) {
    case Missing::route:
        return "the platform's runtime has no such allocation";
    case Missing::own_pages:
        return "the runtime allocates that route's pages itself";
    case Missing::control_words:
        return "they need write-back memory that the GPU snoops and streams can address";
    default:
        return profile.limits;
    }
}

constexpr void prescribe(Plan &plan, const umsh_purpose &purpose) {
    plan.upkeep = upkeep_of(plan.binding);
    plan.cpu = {UMSH_READ_ALONE, UMSH_WRITE_ALONE};
    if (plan.upkeep != Upkeep::none)
        plan.cpu = {plan.upkeep == Upkeep::lines ? UMSH_READ_AFTER_INVALIDATE : UMSH_READ_BYPASS,
                    UMSH_WRITE_THEN_FLUSH};

    plan.gpu = {UMSH_READ_ALONE, UMSH_WRITE_ALONE};
    if (plan.scope == UMSH_SCOPE_RUNNING_KERNEL && purpose.scope != UMSH_SCOPE_KERNEL_BOUNDARY) {
        const bool keep_lines = gpu_rereads(purpose) && plan.port != Port::intel_lsc;
        plan.gpu = {keep_lines ? UMSH_READ_AFTER_INVALIDATE : UMSH_READ_BYPASS, UMSH_WRITE_BYPASS};
    }
    plan.staging_wins = gpu_rereads(purpose) && (plan.binding.gpu_cache.value == UMSH_GPU_CACHE_UNCACHED ||
                                                 plan.gpu.read == UMSH_READ_BYPASS);
}

// The plan that one binding gives. `live` asks for a running kernel.
template <typename Device>
constexpr Plan try_binding(const Profile &profile, const Binding &binding, const Request &request, bool live,
                           Device &device) {
    const Missing missing = mismatch(binding, request);
    if (missing != Missing::nothing)
        return {missing, why_not(profile, missing)};

    Plan narrow{Missing::nothing};
    if (binding.live < UMSH_EVIDENCE_OBSERVED)
        narrow = {Missing::running_kernel, profile.live_limit};
    else if (binding.live == UMSH_EVIDENCE_OBSERVED && !device.allow_observed)
        narrow = {Missing::opt_in, "the vendor guarantees nothing while a kernel runs; the option "
                                   "allow_observed accepts a mechanism that passes the self-test"};
    if (live && narrow.missing != Missing::nothing)
        return narrow;

    const Objections objections = device.examine(binding);
    if (objections.absent != nullptr)
        return {Missing::device_support, objections.absent};
    if (objections.vetoed != nullptr)
        return {Missing::self_test, objections.vetoed};
    if (narrow.missing == Missing::nothing && objections.running_kernel != nullptr)
        narrow = {Missing::running_kernel, objections.running_kernel};
    if (live && narrow.missing != Missing::nothing)
        return narrow;

    const bool running = narrow.missing == Missing::nothing;
    Plan plan{Missing::nothing,
              narrow.reason,
              binding,
              profile.port,
              running ? UMSH_SCOPE_RUNNING_KERNEL : UMSH_SCOPE_KERNEL_BOUNDARY,
              running ? binding.live : binding.boundary};
    prescribe(plan, request.purpose);
    return plan;
}

// The first binding that serves, but a GPU-cached one for rereading; else the refusal that got furthest.
template <typename Device>
constexpr Plan first_fit(const Profile &profile, const Request &request, bool live, Device &device) {
    Plan best{Missing::route, why_not(profile, Missing::route)};
    for (int pass = gpu_rereads(request.purpose) ? 0 : 1; pass < 2; ++pass) {
        for (const Binding &row : profile) {
            const Binding binding = device.adapt(row);
            if (pass == 0 && binding.gpu_cache.value != UMSH_GPU_CACHE_CACHED)
                continue;
            const Plan plan = try_binding(profile, binding, request, live, device);
            if (plan.missing == Missing::nothing)
                return plan;
            if (plan.missing > best.missing)
                best = plan;
        }
    }
    return best;
}

} // namespace rules
/** @endcond */

/** Plans @p request on @p platform. Nothing is weakened: what cannot be had is named in Plan::missing. */
template <typename Device = Nominal>
constexpr Plan select(umsh_platform platform, const Request &request, Device &&device = Device{}) {
    const Profile &profile = profile_of(platform);
    if (request.purpose.scope == UMSH_SCOPE_KERNEL_BOUNDARY)
        return rules::first_fit(profile, request, false, device);
    const Plan live = rules::first_fit(profile, request, true, device);
    if (live.missing == Missing::nothing)
        return live;
    Plan plan = rules::first_fit(profile, request, false, device);
    if (plan.missing != Missing::nothing)
        return plan;
    if (request.purpose.scope == UMSH_SCOPE_RUNNING_KERNEL)
        return live;
    plan.reason = live.reason;
    return plan;
}

/** What umsh_plan() reports for a @p plan that meets @p request. */
constexpr umsh_plan_report report_of(umsh_platform platform, const Request &request, const Plan &plan,
                                     uint64_t wait_limit_ns) {
    const bool at_boundaries = request.purpose.scope == UMSH_SCOPE_KERNEL_BOUNDARY;
    umsh_plan_report report{};
    report.struct_size = sizeof report;
    report.platform = platform;
    report.route = plan.binding.route;
    report.attributes = attributes_of(plan.binding);
    report.attributes.page_size = request.attributes.page_size;
    report.scope = at_boundaries ? UMSH_SCOPE_KERNEL_BOUNDARY : plan.scope;
    report.evidence = at_boundaries ? plan.binding.boundary : plan.evidence;
    report.cpu_read = plan.cpu.read;
    report.cpu_write = plan.cpu.write;
    report.gpu_read = plan.gpu.read;
    report.gpu_write = plan.gpu.write;
    report.scope_limit = plan.reason;
    report.advice = plan.staging_wins ? "the GPU cannot keep this memory in its cache, so every pass goes to "
                                        "host memory: copy it once to device memory and reread that"
                                      : "";
    report.kernel_wait_limit_ns = wait_limit_ns;
    return report;
}

/** What implements the CPU's read @p mode under @p plan. */
constexpr Policy cpu_policy(const Plan &plan, const Cpu &cpu, umsh_read_mode mode) {
    const bool uncached = plan.upkeep == Upkeep::barriers;
    switch (mode == UMSH_READ_DEFAULT ? plan.cpu.read : mode) {
    case UMSH_READ_AFTER_INVALIDATE:
        return {plan.evidence, plan.scope, uncached ? "barrier" : cpu.invalidate};
    case UMSH_READ_BYPASS: // in write-back memory a streaming load may hit the cache
        if (plan.upkeep == Upkeep::lines)
            return {UMSH_EVIDENCE_UNSUPPORTED, UMSH_SCOPE_DEFAULT, cpu.stream_load};
        return {uncached ? plan.evidence : UMSH_EVIDENCE_HINT, plan.scope, cpu.stream_load};
    default:
        if (plan.upkeep != Upkeep::none)
            return {plan.binding.boundary, UMSH_SCOPE_KERNEL_BOUNDARY, "memcpy"};
        return {plan.evidence, plan.scope, "memcpy"};
    }
}

/** What implements the CPU's write @p mode under @p plan. */
constexpr Policy cpu_policy(const Plan &plan, const Cpu &cpu, umsh_write_mode mode) {
    const bool uncached = plan.upkeep == Upkeep::barriers;
    switch (mode == UMSH_WRITE_DEFAULT ? plan.cpu.write : mode) {
    case UMSH_WRITE_THEN_FLUSH:
        return {plan.evidence, plan.scope, uncached ? "barrier" : cpu.clean};
    case UMSH_WRITE_BYPASS:
        if (uncached || cpu.stores_skip_cache)
            return {plan.evidence, plan.scope, cpu.stream_store};
        if (plan.upkeep == Upkeep::lines)
            return {UMSH_EVIDENCE_UNSUPPORTED, UMSH_SCOPE_DEFAULT, cpu.stream_store};
        return {UMSH_EVIDENCE_HINT, plan.scope, cpu.stream_store};
    default:
        if (plan.upkeep != Upkeep::none)
            return {plan.binding.boundary, UMSH_SCOPE_KERNEL_BOUNDARY, "memcpy"};
        return {plan.evidence, plan.scope, "memcpy"};
    }
}

/** What implements a kernel's read @p mode under @p plan. A kernel's default is to bypass. */
constexpr Policy gpu_policy(const Plan &plan, umsh_read_mode mode) {
    const PortInstructions &port = port_instructions[static_cast<size_t>(plan.port)];
    if (mode == UMSH_READ_ALONE)
        return {plan.binding.boundary, UMSH_SCOPE_KERNEL_BOUNDARY, port.load};
    if (mode != UMSH_READ_AFTER_INVALIDATE)
        return {plan.evidence, plan.scope, port.bypassing_load};
    // No fence is known to drop clean lines from Intel's L3.
    const bool unsure = plan.port == Port::intel_lsc && plan.scope == UMSH_SCOPE_RUNNING_KERNEL;
    return {unsure ? UMSH_EVIDENCE_HINT : plan.evidence, plan.scope, port.invalidate_and_load};
}

/** What implements a kernel's write @p mode under @p plan. A kernel's default is to bypass. */
constexpr Policy gpu_policy(const Plan &plan, umsh_write_mode mode) {
    const PortInstructions &port = port_instructions[static_cast<size_t>(plan.port)];
    if (mode == UMSH_WRITE_ALONE)
        return {plan.binding.boundary, UMSH_SCOPE_KERNEL_BOUNDARY, port.store};
    return {plan.evidence, plan.scope,
            mode == UMSH_WRITE_THEN_FLUSH ? port.store_and_flush : port.bypassing_store};
}

} // namespace umsh::plan

#endif
#endif
