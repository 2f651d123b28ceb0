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
    if (options.exportable == UMSH_EXPORT_MEMFD)
        check_memfd_cache(options.attributes.cpu_cache);
    return {options.purpose, options.route, options.attributes, false,
            options.exportable != UMSH_EXPORT_NONE};
}

} // namespace
} // namespace umsh

umsh_status umsh_plan(umsh_context *context, const umsh_bind_options *options, umsh_plan_report *report) {
    using namespace umsh;
    return guard([&] {
        umsh_context &opened = checked(context, "context");
        const plan::Request request = request_of(options);
        const RouteChoice &earlier = choose_route(opened, request);
        if (earlier.provisional)
            check_again(opened, earlier);
        const RouteChoice &choice = earlier.provisional ? choose_route(opened, request) : earlier;
        write_report(report, plan::report_of(identify_platform(opened.device->facts()), request, choice.plan,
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
        write_report(report,
                     plan::report_of(platform, request, plan, plan::profile_of(platform).wait_limit_ns));
    });
}
