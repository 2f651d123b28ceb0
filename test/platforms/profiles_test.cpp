// SPDX-License-Identifier: Apache-2.0
// What each machine is taken for, and what it is then offered and refused.
#include <unistd.h>

#include "groups.h"

namespace stand_in {
namespace {

constexpr auto boundary = UMSH_SCOPE_KERNEL_BOUNDARY;
constexpr auto running = UMSH_SCOPE_RUNNING_KERNEL;
const Names targets{"raptor-lake", "meteor-lake", "arrow-lake", "lunar-lake", "orin", "spark"};

struct Expected {
    umsh_platform platform;
    umsh_route route;     // of a default binding
    umsh_evidence live;   // for a running kernel, with the opt-in
    umsh_backing backing; // of a default binding
};

Expected expected_of(const Model &model) {
    constexpr auto registered = UMSH_ROUTE_REGISTERED;
    constexpr auto yes = UMSH_BACKING_YES;
    static const std::map<std::string_view, Expected> all{
        {"raptor-lake", {UMSH_PLATFORM_RAPTOR_LAKE, registered, UMSH_EVIDENCE_OBSERVED, yes}},
        {"meteor-lake", {UMSH_PLATFORM_METEOR_LAKE, registered, UMSH_EVIDENCE_OBSERVED, yes}},
        {"arrow-lake", {UMSH_PLATFORM_ARROW_LAKE, registered, UMSH_EVIDENCE_OBSERVED, yes}},
        {"lunar-lake", {UMSH_PLATFORM_LUNAR_LAKE, registered, UMSH_EVIDENCE_OBSERVED, yes}},
        {"unknown-intel", {UMSH_PLATFORM_GENERIC_OPENCL, registered, UMSH_EVIDENCE_UNSUPPORTED, yes}},
        {"unknown-opencl",
         {UMSH_PLATFORM_GENERIC_OPENCL, UMSH_ROUTE_HOST_BUFFER, UMSH_EVIDENCE_UNSUPPORTED,
          UMSH_BACKING_UNVERIFIED}},
        {"orin", {UMSH_PLATFORM_ORIN, registered, UMSH_EVIDENCE_GUARANTEED, yes}},
        {"spark", {UMSH_PLATFORM_SPARK, UMSH_ROUTE_HOST_VMM, UMSH_EVIDENCE_GUARANTEED, yes}},
        {"thor", {UMSH_PLATFORM_GENERIC_CUDA, registered, UMSH_EVIDENCE_GUARANTEED, yes}},
        {"pcie", {UMSH_PLATFORM_GENERIC_CUDA, registered, UMSH_EVIDENCE_GUARANTEED, yes}},
    };
    return all.at(model.name);
}

// Every purpose with every route, and with every combination of cache attributes.
std::vector<umsh_bind_options> every_request() {
    std::vector<umsh_bind_options> requests;
    for (unsigned number = 0; number < 3 * 3 * 2; ++number) {
        const umsh_purpose purpose{umsh_direction(number % 3), umsh_scope(number / 3 % 3),
                                   umsh_access(number / 9)};
        for (unsigned route = UMSH_ROUTE_SYSTEM; route <= UMSH_ROUTE_DMA_BUF; ++route)
            requests.push_back({sizeof(umsh_bind_options), purpose, umsh_route(route)});
        for (unsigned caches = 0; caches < 4 * 3 * 4; ++caches)
            requests.push_back({sizeof(umsh_bind_options),
                                purpose,
                                UMSH_ROUTE_DEFAULT,
                                {UMSH_PAGES_DEFAULT, umsh_cpu_cache(caches % 4),
                                 umsh_gpu_cache(caches / 4 % 3), umsh_coherency(caches / 12)}});
    }
    return requests;
}

void assert_bytes_cross(const Context &context, const Memory &memory, size_t last) {
    umsh_queue queue = queue_of(context);
    host_of(memory)[last] = std::byte{0x5a};
    assert_ok(umsh_hand_to_gpu(memory.get(), 0, UMSH_WHOLE, queue));
    { const ResidentKernel behind_the_hand_over(queue); }
    std::byte *seen = view_of(context, memory.get()).bytes;
    assert_int_equal(seen[last], 0x5a);
    seen[last] = std::byte{0xc3};
    assert_ok(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, queue, patience_ns));
    assert_int_equal(host_of(memory)[last], 0xc3);
}

void the_platform_is_detected(const Model &model) {
    size_t count = 0;
    umsh_device_report listed{sizeof listed};
    assert_ok(umsh_device_count(&count));
    assert_int_equal(count, 1);
    assert_ok(umsh_device_info(0, &listed));
    const umsh_device_report opened = report_of(open_context());
    assert_memory_equal(&listed, &opened, sizeof listed);
    assert_int_equal(opened.platform, expected_of(model).platform);
    assert_int_equal(opened.unified, !is(model, "pcie"));
    assert_int_equal(opened.native_atomics, model.cuda.attributes.count(86));
}

void a_default_binding_claims_only_guarantees(const Model &model) {
    const Expected expected = expected_of(model);
    const Context context = open_context();
    const umsh_binding_report report = report_of(make_binding(context, 5000).get());
    assert_int_equal(report.route, expected.route);
    assert_int_equal(report.same_backing, expected.backing);
    assert_int_equal(report.evidence, UMSH_EVIDENCE_GUARANTEED);
    assert_int_equal(report.scope, expected.live == UMSH_EVIDENCE_GUARANTEED ? running : boundary);
    assert_int_equal(report.effective.cpu_cache, UMSH_CPU_CACHE_WRITE_BACK);
    if (expected.platform >= UMSH_PLATFORM_RAPTOR_LAKE || is(model, "pcie")) {
        assert_int_equal(report.gpu_cache_source, UMSH_SOURCE_EXPECTED);
    } else {
        assert_int_equal(report.gpu_cache_source, UMSH_SOURCE_UNKNOWN);
        assert_int_equal(report.coherency_source, UMSH_SOURCE_UNKNOWN);
    }
}

void control_objects_need_evidence(const Model &model) {
    const umsh_evidence best = expected_of(model).live;
    for (const uint32_t opt_in : {0U, 1U}) {
        const Context context = open_context({.allow_observed = opt_in});
        const bool granted = best >= (opt_in != 0 ? UMSH_EVIDENCE_OBSERVED : UMSH_EVIDENCE_GUARANTEED);
        umsh_control_report report{sizeof report};
        assert_ok(umsh_control_info(context.get(), UMSH_CONTROL_MUTEX, &report));
        assert_int_equal(report.scope, granted ? running : boundary);
        assert_int_equal(report.evidence, granted ? best : UMSH_EVIDENCE_GUARANTEED);
        if (model.opencl.vendor_id != 0) // well inside the drivers' 640 ms
            assert_in_range(report.kernel_wait_limit_ns, 1, 200 * UMSH_MILLISECOND);

        umsh_signal *signal = nullptr;
        assert_fails(umsh_signal_create(context.get(), UMSH_TO_GPU, nullptr, &signal),
                     granted ? UMSH_OK : UMSH_UNSUPPORTED, "UMSH_SCOPE_KERNEL_BOUNDARY");
        if (!granted)
            assert_int_equal(std::strstr(umsh_error_message(), "allow_observed") != nullptr,
                             best == UMSH_EVIDENCE_OBSERVED);
        umsh_signal_destroy(signal);
        const umsh_signal_options narrow{sizeof narrow, boundary};
        assert_ok(umsh_signal_create(context.get(), UMSH_TO_GPU, &narrow, &signal));
        umsh_signal_destroy(signal);
    }
}

// What the table says without a device is what the device then gets.
void plans_need_no_device(const Model &model) {
    for (const uint32_t opt_in : {0U, 1U}) {
        const Context context = open_context({.allow_observed = opt_in});
        for (const umsh_bind_options &request : every_request()) {
            umsh_plan_report nominal{sizeof nominal};
            umsh_plan_report real{sizeof real};
            const umsh_status status =
                umsh_platform_plan(expected_of(model).platform, opt_in, &request, &nominal);
            const umsh_status real_status = umsh_plan(context.get(), &request, &real);
            // Only the driver's version says whether it has host VMM.
            if (is(model, "orin") && request.route == UMSH_ROUTE_HOST_VMM)
                assert_fails(real_status, UMSH_UNSUPPORTED, "no cuMemCreate");
            else if (real_status != status ||
                     std::memcmp(&nominal, &real, offsetof(umsh_plan_report, gpu_write)) != 0)
                fail_with("route %s, scope %s: the table gives %s %s (%s), the device %s %s (%s)",
                          umsh_route_name(request.route), umsh_scope_name(request.purpose.scope),
                          umsh_route_name(nominal.route), umsh_scope_name(nominal.scope),
                          umsh_status_name(status), umsh_route_name(real.route), umsh_scope_name(real.scope),
                          umsh_status_name(real_status));
        }
    }
}

// The report is held against what the runtime really did, which is not always what it was asked.
void each_request_is_met_or_refused(const Model & /*model*/) {
    const Context context = open_context({.allow_observed = 1});
    size_t met = 0;
    for (const umsh_bind_options &request : every_request()) {
        umsh_memory *bound = nullptr;
        const umsh_status status = umsh_bind(context.get(), 3000, &request, &bound);
        const Memory memory(bound);
        if (status != UMSH_OK) {
            assert_fails(status, UMSH_UNSUPPORTED, "");
            continue;
        }
        ++met;
        const umsh_binding_report report = report_of(bound);
        const auto meets = [](unsigned asked, unsigned got) { return asked == 0 || asked == got; };
        assert_true(meets(request.route, report.route) && request.purpose.scope <= report.scope);
        assert_true(meets(request.attributes.cpu_cache, report.effective.cpu_cache));
        assert_true(meets(request.attributes.gpu_cache, report.effective.gpu_cache));
        assert_true(meets(request.attributes.coherency, report.effective.coherency));

        const DeviceView view = view_of(context, bound);
        assert_int_equal(view.flags.write_combined, report.effective.cpu_cache > UMSH_CPU_CACHE_WRITE_BACK);
        assert_true(!view.flags.write_combined || request.attributes.cpu_cache != UMSH_CPU_CACHE_DEFAULT);
        if (report_of(context).backend == UMSH_BACKEND_OPENCL)
            assert_int_equal(view.flags.gpu_uncached, report.effective.gpu_cache == UMSH_GPU_CACHE_UNCACHED);
        if (report.same_backing == UMSH_BACKING_YES)
            assert_ptr_equal(view.bytes, host_of(memory));
        assert_bytes_cross(context, memory, 2999);
    }
    assert_true(met >= 2 * 3 * 2);
}

void a_copying_runtime_is_found_out(const Model &model) {
    for (const Sharing sharing : {Sharing::copied_at_launch, Sharing::shadowed}) {
        Model copying = model;
        copying.at_best = sharing;
        install(copying);
        const Context context = open_context({.allow_observed = 1});
        assert_fails(try_bind(context, 4096, {.purpose = {.scope = running}}), UMSH_UNSUPPORTED, "");
        // Managed memory is never watched while a kernel runs, so only its vendor's word stands behind it.
        for (unsigned route = UMSH_ROUTE_DEFAULT; route < UMSH_ROUTE_DMA_BUF; ++route) {
            const umsh_bind_options options{sizeof options, {}, umsh_route(route)};
            umsh_memory *bound = nullptr;
            const umsh_status status = umsh_bind(context.get(), 4096, &options, &bound);
            const Memory memory(bound);
            if (status != UMSH_OK)
                assert_fails(status, UMSH_UNSUPPORTED, "");
            else if (report_of(bound).route != UMSH_ROUTE_MANAGED || sharing == Sharing::shadowed)
                assert_int_not_equal(report_of(bound).same_backing, UMSH_BACKING_YES);
            if (status == UMSH_OK)
                assert_bytes_cross(context, memory, 4095);
        }
    }
}

void stale_caches_veto_a_running_kernel(const Model &model) {
    Model stale = model;
    stale.at_best = Sharing::cached;
    install(stale);
    const Context context = open_context({.allow_observed = 1});
    umsh_mutex *mutex = nullptr;
    assert_fails(umsh_mutex_create(context.get(), nullptr, &mutex), UMSH_UNSUPPORTED, "running kernel");
    assert_int_equal(report_of(make_binding(context, 4096).get()).scope, boundary);
}

void a_dma_buf_is_imported_or_refused(const Model &model) {
    const Context context = open_context();
    const umsh_import_options options{.struct_size = sizeof options,
                                      .kind = UMSH_IMPORT_DESCRIPTOR,
                                      .fd = make_dma_buf(65536),
                                      .offset = 4096,
                                      .route = UMSH_ROUTE_DMA_BUF};
    umsh_memory *imported = nullptr;
    const umsh_status status = umsh_import(context.get(), &options, &imported);
    const Memory memory(imported);
    close(options.fd);
    if (is(model, "orin")) {
        assert_fails(status, UMSH_UNSUPPORTED, "route dma-buf");
        return;
    }
    assert_ok(status);
    assert_int_equal(report_of(imported).scope, boundary);
    assert_bytes_cross(context, memory, 100);
    // Only Raptor Lake's GPU is sure to snoop one.
    umsh_policy_report write{sizeof write};
    assert_ok(umsh_write_policy(imported, UMSH_CPU, UMSH_WRITE_DEFAULT, &write));
    assert_int_equal(std::string_view(write.implementation) == "memcpy", is(model, "raptor-lake"));
}

} // namespace

std::vector<Case> profile_cases() {
    return {STAND_IN_CASE(the_platform_is_detected, every_model),
            STAND_IN_CASE(a_default_binding_claims_only_guarantees, every_model),
            STAND_IN_CASE(control_objects_need_evidence, every_model),
            STAND_IN_CASE(plans_need_no_device, targets),
            STAND_IN_CASE(each_request_is_met_or_refused, every_model),
            STAND_IN_CASE(a_copying_runtime_is_found_out, every_model),
            STAND_IN_CASE(stale_caches_veto_a_running_kernel, every_model),
            STAND_IN_CASE(a_dma_buf_is_imported_or_refused, targets)};
}

} // namespace stand_in
