// SPDX-License-Identifier: Apache-2.0
#include "plan/route_choice.h"

#include <algorithm>
#include <optional>

#include <umsh/names.h>

#include "context.h"
#include "extensions/module_pages.h"
#include "plan/platform.h"
#include "plan/request.h"

namespace umsh {
namespace {

// On arm64 the kernel keeps a cacheable alias of the module's pages.
#ifdef __aarch64__
constexpr umsh_evidence module_evidence = UMSH_EVIDENCE_OBSERVED;
#else
constexpr umsh_evidence module_evidence = UMSH_EVIDENCE_GUARANTEED;
#endif

const RouteCheck &check_binding(umsh_context &context, const plan::Binding &binding,
                                IfBusy if_busy = IfBusy::wait) {
    const bool gpu_uncached = (binding.traits & plan::gpu_uncached_flag) != 0;
    const umsh_cpu_cache cpu_cache =
        plan::cpu_uncached(binding) ? binding.cpu_cache.value : UMSH_CPU_CACHE_WRITE_BACK;
    return check_route(context, binding.route, gpu_uncached, cpu_cache, if_busy);
}

// Stands in for plan::Nominal with what the driver and the self-test say.
struct RealDevice {
    umsh_context &context;
    const RouteRequest &request;
    const DeviceFacts &facts = context.device->facts();
    umsh_platform platform = identify_platform(facts);
    bool allow_observed = context.options.allow_observed != 0;
    bool with_module = false; // own pages get the CPU cache mode that was asked for
    std::optional<Error> first_failure{};
    bool provisional = false;

    plan::Binding adapt(plan::Binding row) const {
        if (facts.kind == UMSH_DEVICE_CPU) { // kernels are ordinary threads
            if (row.route != UMSH_ROUTE_DMA_BUF && row.cpu_cache.source == UMSH_SOURCE_UNKNOWN)
                row.cpu_cache = {UMSH_CPU_CACHE_WRITE_BACK, UMSH_SOURCE_EXPECTED};
            row.gpu_cache = {UMSH_GPU_CACHE_CACHED, UMSH_SOURCE_EXPECTED};
            row.coherency = {UMSH_COHERENCY_TWO_WAY, UMSH_SOURCE_EXPECTED};
        } else if (platform == UMSH_PLATFORM_GENERIC_CUDA && !on_pcie()) { // the rows describe PCIe
            row.gpu_cache = {};
            row.coherency = {};
            if ((row.traits & plan::write_combined_flag) != 0)
                row = {row.route, {}, {}, {}, row.live};
        }
        if (with_module && plan::has_own_pages(row.route) && row.route != UMSH_ROUTE_DMA_BUF) {
            row.cpu_cache = {request.attributes.cpu_cache, UMSH_SOURCE_READ_BACK};
            row.boundary = module_evidence;
            row.live = std::min(row.live, module_evidence);
        }
        return row;
    }

    plan::Objections examine(const plan::Binding &binding) {
        const RouteFacts &route = context.device->route(binding.route);
        if (!route.refusal.empty())
            return {.absent = route.refusal.c_str()};
        if (facts.driver_release < binding.driver_release)
            return {.absent = "this release of the runtime ignores the flag that it needs"};
        if (request.read_only && !route.read_only)
            return {.absent = "it cannot map read-only pages"};
        if (binding.boundary < UMSH_EVIDENCE_GUARANTEED && !allow_observed)
            return {.absent = "no vendor promises how a GPU treats such pages; the option allow_observed "
                              "accepts them if they pass the self-test"};
        try {
            return test(binding, route);
        } catch (const Error &error) {
            // A route that the driver lists but cannot deliver must not cost the others.
            if (error.status != UMSH_DRIVER_ERROR && error.status != UMSH_UNSUPPORTED)
                throw;
            context.log(UMSH_LOG_WARNING, "passing over the %s route: %s", umsh_route_name(binding.route),
                        error.what());
            if (!first_failure)
                first_failure = error;
            return {.absent = "the driver failed"};
        }
    }

    plan::Objections test(const plan::Binding &binding, const RouteFacts &route) {
        // A copy made at a hand-over is reported. One made behind the caller's back is a broken promise.
        const RouteCheck &check = check_binding(context, binding);
        provisional |= check.provisional;
        if (check.boundary == Verdict::failed || (check.backing == UMSH_BACKING_NO && !route.needs_hand_over))
            return {.vetoed = check.backing_method};
        return {.running_kernel = live_objection(binding, route, check)};
    }

    const char *live_objection(const plan::Binding &binding, const RouteFacts &route,
                               const RouteCheck &check) const {
        const bool guaranteed = binding.live == UMSH_EVIDENCE_GUARANTEED;
        if (guaranteed && !route.live_promised)
            return "the runtime does not promise that both sides can use its memory at once";
        if (!facts.kernel_protocols)
            return "the device lacks the 64-bit acquire and release atomics that the policies need";
        if (check.live == Verdict::failed || (!guaranteed && check.live != Verdict::passed))
            return check.backing_method;
        return nullptr;
    }

    bool on_pcie() const { return facts.kind == UMSH_DEVICE_DISCRETE && !facts.host_page_tables; }

    uint64_t wait_limit_ns() const {
        if (facts.kind == UMSH_DEVICE_CPU) // nothing resets a thread
            return UMSH_FOREVER;
        constexpr uint64_t under_display_watchdog_ns = UMSH_SECOND;
        return facts.watchdog ? under_display_watchdog_ns : plan::profile_of(platform).wait_limit_ns;
    }
};

// Empty if the kernel module can give the request's pages their CPU cache mode.
std::string why_no_module_pages(const RouteRequest &request) {
    if (request.attributes.page_size > UMSH_PAGES_BASE)
        return "the umsh_pages kernel module gives it in base pages only; leave page_size at its default";
    return module_pages_refusal();
}

// The stock drivers come first.
plan::Plan select_or_refuse(RealDevice &device) {
    const RouteRequest &request = device.request;
    plan::Plan plan = plan::select(device.platform, request, device);
    std::string remedy;
    if (plan.missing != plan::Missing::nothing && request.attributes.cpu_cache > UMSH_CPU_CACHE_WRITE_BACK) {
        remedy = why_no_module_pages(request);
        if (remedy.empty()) {
            device.with_module = true;
            const plan::Plan second = plan::select(device.platform, request, device);
            if (second.missing > plan.missing)
                plan = second;
        }
    }
    if (plan.missing == plan::Missing::nothing)
        return plan;
    if (device.first_failure)
        throw Error(*device.first_failure);
    refuse(device.platform, request, plan, remedy);
}

RouteChoice make_choice(umsh_context &context, const RouteRequest &request) {
    check_request(request);
    const unsigned final_results = context.self_test.final_results;
    RealDevice device{context, request};
    plan::Plan plan = select_or_refuse(device);
    if (device.on_pcie() && plan::gpu_rereads(request.purpose))
        plan.staging_wins = true;

    const plan::Binding &binding = plan.binding;
    const RouteCheck &check = check_binding(context, binding);
    if (check.backing == UMSH_BACKING_NO)
        context.log(UMSH_LOG_WARNING, "the %s route copies at each hand-over: %s",
                    umsh_route_name(binding.route), check.backing_method);
    return {.route = binding.route,
            .effective = plan::attributes_of(binding),
            .cpu_cache_source = binding.cpu_cache.source,
            .gpu_cache_source = binding.gpu_cache.source,
            .coherency_source = binding.coherency.source,
            .write_combined_flag = (binding.traits & plan::write_combined_flag) != 0,
            .gpu_uncached_flag = (binding.traits & plan::gpu_uncached_flag) != 0,
            .scope = plan.scope,
            .evidence = plan.evidence,
            .scope_limit = plan.reason,
            .backing = check.backing,
            .backing_method = check.backing_method,
            .poll_ns = check.poll_ns,
            .wait_limit_ns = device.wait_limit_ns(),
            .plan = plan,
            .provisional = device.provisional,
            .final_results = final_results};
}

// Four bits a field. A value that does not fit, and so is invalid, gives a key that no entry has.
uint64_t key_of(const RouteRequest &request) {
    const umsh_purpose &purpose = request.purpose;
    const umsh_attributes &attributes = request.attributes;
    uint64_t key =
        (request.control ? 1U : 0U) | (request.own_pages ? 2U : 0U) | (request.read_only ? 4U : 0U);
    unsigned all_bits = 0;
    [&](auto... fields) {
        ((key = key << 4U | fields, all_bits |= fields), ...);
    }(purpose.direction, purpose.scope, purpose.access, request.route, attributes.page_size,
      attributes.cpu_cache, attributes.gpu_cache, attributes.coherency);
    return all_bits < 16 ? key : UINT64_MAX;
}

} // namespace

const RouteChoice *RouteCache::find(uint64_t key) const {
    const Entry *entry = buckets_[key % buckets_.size()].load(std::memory_order_acquire);
    while (entry != nullptr && entry->key != key)
        entry = entry->next;
    return entry != nullptr ? &entry->choice : nullptr;
}

const RouteChoice &RouteCache::add(uint64_t key, const RouteChoice &choice) {
    const std::lock_guard lock(mutex_);
    if (const RouteChoice *first = find(key);
        first != nullptr && first->final_results >= choice.final_results)
        return *first;
    std::atomic<const Entry *> &bucket = buckets_[key % buckets_.size()];
    entries_.push_front({key, bucket.load(std::memory_order_relaxed), choice});
    bucket.store(&entries_.front(), std::memory_order_release);
    return entries_.front().choice;
}

const RouteChoice &choose_route(umsh_context &context, const RouteRequest &request) {
    const uint64_t key = key_of(request);
    const RouteChoice *known = context.routes.find(key);
    if (known != nullptr && (!known->provisional || known->final_results == context.self_test.final_results))
        return *known;
    return context.routes.add(key, make_choice(context, request));
}

const RouteCheck &check_again(umsh_context &context, const RouteChoice &choice) {
    return check_binding(context, choice.plan.binding, IfBusy::give_up);
}

} // namespace umsh
