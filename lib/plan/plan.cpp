// SPDX-License-Identifier: Apache-2.0
#include <umsh/plan.h>

#include "arguments.h"
#include "context.h"
#include "plan/platform.h"
#include "plan/request.h"

namespace umsh {
namespace {

plan::Request request_of(const umsh_bind_options *given) {
    const umsh_bind_options options = read_options(given);
    check_value(options.exportable, 0, UMSH_EXPORT_DMA_BUF, "exportable");
    return {options.purpose, options.route, options.attributes, false,
            options.exportable != UMSH_EXPORT_NONE};
}

umsh_plan_report describe(umsh_platform platform, const plan::Request &request, const plan::Plan &plan,
                          uint64_t wait_limit_ns) {
    const bool at_boundaries = request.purpose.scope == UMSH_SCOPE_KERNEL_BOUNDARY;
    umsh_attributes attributes = plan::attributes_of(plan.binding);
    attributes.page_size = request.attributes.page_size;
    return {.struct_size = sizeof(umsh_plan_report),
            .platform = platform,
            .route = plan.binding.route,
            .attributes = attributes,
            .scope = at_boundaries ? UMSH_SCOPE_KERNEL_BOUNDARY : plan.scope,
            .evidence = at_boundaries ? plan.binding.boundary : plan.evidence,
            .cpu_read = plan.cpu.read,
            .cpu_write = plan.cpu.write,
            .gpu_read = plan.gpu.read,
            .gpu_write = plan.gpu.write,
            .scope_limit = plan.reason,
            .advice = plan.staging_wins
                          ? "the GPU cannot keep this memory in its cache, so every pass goes to "
                            "host memory: copy it once to device memory and reread that"
                          : "",
            .kernel_wait_limit_ns = wait_limit_ns};
}

} // namespace
} // namespace umsh

umsh_status umsh_plan(umsh_context *context, const umsh_bind_options *options, umsh_plan_report *report) {
    using namespace umsh;
    return guard([&] {
        umsh_context &opened = checked(context, "context");
        const plan::Request request = request_of(options);
        if (const RouteChoice &earlier = choose_route(opened, request); earlier.provisional)
            check_again(opened, earlier);
        const RouteChoice &choice = choose_route(opened, request);
        write_report(report, describe(identify_platform(opened.device->facts()), request, choice.plan,
                                      choice.wait_limit_ns));
    });
}

umsh_status umsh_platform_plan(umsh_platform platform, uint32_t allow_observed,
                               const umsh_bind_options *options, umsh_plan_report *report) {
    using namespace umsh;
    return guard([&] {
        check_value(platform, UMSH_PLATFORM_GENERIC_OPENCL, UMSH_PLATFORM_SPARK, "platform");
        check_value(allow_observed, 0, 1, "allow_observed");
        const plan::Request request = request_of(options);
        check_request(request);
        const plan::Plan plan = plan::select(platform, request, plan::Nominal{allow_observed != 0});
        if (plan.missing != plan::Missing::nothing)
            refuse(platform, request, plan);
        write_report(report, describe(platform, request, plan, plan::profile_of(platform).wait_limit_ns));
    });
}
