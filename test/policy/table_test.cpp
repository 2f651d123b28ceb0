// SPDX-License-Identifier: Apache-2.0
// The plan table, with no device. Built as C++17, which is all that users of its headers need.
#include <umsh/plan_rules.h>

#include "requests.h"

namespace {

using namespace umsh::plan;

constexpr umsh_purpose live{UMSH_BOTH_WAYS, UMSH_SCOPE_RUNNING_KERNEL};
constexpr umsh_purpose live_reread{UMSH_TO_GPU, UMSH_SCOPE_RUNNING_KERNEL, UMSH_ACCESS_REREAD};
constexpr umsh_purpose between{UMSH_BOTH_WAYS, UMSH_SCOPE_KERNEL_BOUNDARY};
constexpr umsh_purpose between_reread{UMSH_TO_GPU, UMSH_SCOPE_KERNEL_BOUNDARY, UMSH_ACCESS_REREAD};
constexpr umsh_platform intel[] = {UMSH_PLATFORM_RAPTOR_LAKE, UMSH_PLATFORM_METEOR_LAKE,
                                   UMSH_PLATFORM_ARROW_LAKE, UMSH_PLATFORM_LUNAR_LAKE};

static_assert(select(UMSH_PLATFORM_ORIN, {between_reread}).binding.route == UMSH_ROUTE_MANAGED);
static_assert(select(UMSH_PLATFORM_LUNAR_LAKE, {live}).missing == Missing::opt_in);
static_assert(gpu_policy(select(UMSH_PLATFORM_LUNAR_LAKE, {live}, Nominal{true}), UMSH_READ_BYPASS)
                  .evidence == UMSH_EVIDENCE_OBSERVED);

umsh_status ask(umsh_platform platform, umsh_purpose purpose, umsh_attributes attributes = {},
                umsh_route route = {}, uint32_t allow_observed = 1, umsh_plan_report *report = nullptr) {
    const umsh_bind_options options{sizeof options, purpose, route, attributes};
    umsh_plan_report ignored{sizeof ignored};
    return umsh_platform_plan(platform, allow_observed, &options, report != nullptr ? report : &ignored);
}

umsh_plan_report plan_for(umsh_platform platform, umsh_purpose purpose, uint32_t allow_observed = 1) {
    umsh_plan_report report{sizeof report};
    assert_ok(ask(platform, purpose, {}, {}, allow_observed, &report));
    return report;
}

void each_purpose_gets_its_route(void **) {
    const struct {
        umsh_platform platform;
        umsh_purpose purpose;
        umsh_route route;
        umsh_gpu_cache gpu_cache;
        umsh_read_mode gpu_read;
        bool staging_wins;
    } expected[] = {
        // clang-format off
        {UMSH_PLATFORM_RAPTOR_LAKE,  between_reread, UMSH_ROUTE_REGISTERED,  UMSH_GPU_CACHE_CACHED,   UMSH_READ_ALONE,            false},
        {UMSH_PLATFORM_RAPTOR_LAKE,  live,           UMSH_ROUTE_HOST_BUFFER, UMSH_GPU_CACHE_UNCACHED, UMSH_READ_BYPASS,           false},
        {UMSH_PLATFORM_METEOR_LAKE,  live,           UMSH_ROUTE_REGISTERED,  UMSH_GPU_CACHE_CACHED,   UMSH_READ_BYPASS,           false},
        {UMSH_PLATFORM_ARROW_LAKE,   live_reread,    UMSH_ROUTE_REGISTERED,  UMSH_GPU_CACHE_CACHED,   UMSH_READ_BYPASS,           true},
        {UMSH_PLATFORM_LUNAR_LAKE,   between,        UMSH_ROUTE_REGISTERED,  UMSH_GPU_CACHE_CACHED,   UMSH_READ_ALONE,            false},
        {UMSH_PLATFORM_ORIN,         live,           UMSH_ROUTE_REGISTERED,  UMSH_GPU_CACHE_UNCACHED, UMSH_READ_BYPASS,           false},
        {UMSH_PLATFORM_ORIN,         live_reread,    UMSH_ROUTE_REGISTERED,  UMSH_GPU_CACHE_UNCACHED, UMSH_READ_AFTER_INVALIDATE, true},
        {UMSH_PLATFORM_ORIN,         between_reread, UMSH_ROUTE_MANAGED,     UMSH_GPU_CACHE_CACHED,   UMSH_READ_ALONE,            false},
        {UMSH_PLATFORM_SPARK,        live,           UMSH_ROUTE_HOST_VMM,    UMSH_GPU_CACHE_UNCACHED, UMSH_READ_BYPASS,           false},
        {UMSH_PLATFORM_SPARK,        live_reread,    UMSH_ROUTE_SYSTEM,      UMSH_GPU_CACHE_CACHED,   UMSH_READ_AFTER_INVALIDATE, false},
        {UMSH_PLATFORM_GENERIC_CUDA, live,           UMSH_ROUTE_REGISTERED,  UMSH_GPU_CACHE_UNCACHED, UMSH_READ_BYPASS,           false},
        {UMSH_PLATFORM_GENERIC_CUDA, between_reread, UMSH_ROUTE_REGISTERED,  UMSH_GPU_CACHE_UNCACHED, UMSH_READ_ALONE,            true},
        // clang-format on
    };
    for (const auto &row : expected) {
        const umsh_plan_report plan = plan_for(row.platform, row.purpose);
        assert_int_equal(plan.route, row.route);
        assert_int_equal(plan.attributes.gpu_cache, row.gpu_cache);
        assert_int_equal(plan.gpu_read, row.gpu_read);
        assert_int_equal(*plan.advice != '\0', row.staging_wins);
    }
}

void intel_shares_live_only_on_request(void **) {
    for (const umsh_platform platform : intel) {
        assert_fails(ask(platform, live, {}, {}, 0), UMSH_UNSUPPORTED, "allow_observed");
        assert_fails(ask(platform, live, {}, {}, 0), UMSH_UNSUPPORTED, "kernel boundaries");
        const umsh_plan_report cautious = plan_for(platform, {}, 0);
        assert_int_equal(cautious.scope, UMSH_SCOPE_KERNEL_BOUNDARY);
        assert_int_equal(cautious.evidence, UMSH_EVIDENCE_GUARANTEED);
        assert_non_null(std::strstr(cautious.scope_limit, "allow_observed"));
        const umsh_plan_report bold = plan_for(platform, {});
        assert_int_equal(bold.scope, UMSH_SCOPE_RUNNING_KERNEL);
        assert_int_equal(bold.evidence, UMSH_EVIDENCE_OBSERVED);
        assert_in_range(bold.kernel_wait_limit_ns, 1, 640 * UMSH_MILLISECOND / 4);
    }
}

void refusals_name_the_missing_part(void **) {
    const umsh_attributes combined{{}, UMSH_CPU_CACHE_WRITE_COMBINED};
    const umsh_attributes cached{{}, {}, UMSH_GPU_CACHE_CACHED};
    for (const umsh_platform platform : intel) {
        assert_fails(ask(platform, {}, {{}, {}, {}, UMSH_COHERENCY_TWO_WAY}), UMSH_UNSUPPORTED,
                     "the coherency is missing");
        assert_fails(ask(platform, {}, {}, UMSH_ROUTE_HOST_VMM), UMSH_UNSUPPORTED, "the route is missing");
    }
    for (const umsh_platform platform : {UMSH_PLATFORM_ORIN, UMSH_PLATFORM_SPARK, UMSH_PLATFORM_GENERIC_CUDA})
        assert_fails(ask(platform, {}, {{}, {}, UMSH_GPU_CACHE_CACHED, UMSH_COHERENCY_NONE}),
                     UMSH_UNSUPPORTED, "GPU-cached non-coherent");
    assert_fails(ask(UMSH_PLATFORM_METEOR_LAKE, {}, combined), UMSH_UNSUPPORTED,
                 "ignores its write-combining");
    assert_fails(ask(UMSH_PLATFORM_ORIN, {}, combined), UMSH_UNSUPPORTED, "the CPU cache mode is missing");
    assert_fails(ask(UMSH_PLATFORM_ORIN, live, cached), UMSH_UNSUPPORTED, "kernel boundaries");
    assert_fails(ask(UMSH_PLATFORM_RAPTOR_LAKE, live, cached), UMSH_UNSUPPORTED, "L3");
    assert_fails(ask(UMSH_PLATFORM_GENERIC_CUDA, {}, cached), UMSH_UNSUPPORTED,
                 "the GPU cache mode is missing");
    assert_fails(ask(UMSH_PLATFORM_SPARK, {}, {UMSH_PAGES_2M}, UMSH_ROUTE_HOST_VMM), UMSH_UNSUPPORTED,
                 "a choice of pages is missing");
    assert_ok(ask(UMSH_PLATFORM_LUNAR_LAKE, {}, combined));
}

void assert_policies_serve(const Plan &plan, const Profile &profile, umsh_scope scope) {
    for (const Policy &policy :
         {cpu_policy(plan, profile.cpu, plan.cpu.read), cpu_policy(plan, profile.cpu, plan.cpu.write),
          gpu_policy(plan, plan.gpu.read), gpu_policy(plan, plan.gpu.write)}) {
        assert_true(policy.scope >= scope);
        assert_true(policy.evidence >= plan.evidence);
    }
}

void every_request_is_met_or_refused_by_name(void **) {
    for (const Profile &profile : profiles) {
        unsigned met = 0;
        for (unsigned number = 0; number < test::request_count; ++number) {
            const umsh_bind_options options = test::request_number(number);
            const bool allow_observed = number / 3 % 5 % 2 != 0; // in step with no field
            const Plan plan = select(profile.platform, {options.purpose, options.route, options.attributes},
                                     Nominal{allow_observed});
            // Refusals are slow, and alike for every direction and use.
            if (plan.missing != Missing::nothing &&
                (options.purpose.direction != 0 || options.purpose.access != 0))
                continue;
            umsh_plan_report report{sizeof report};
            const umsh_status status =
                umsh_platform_plan(profile.platform, allow_observed, &options, &report);
            assert_int_equal(status == UMSH_OK, plan.missing == Missing::nothing);
            test::assert_met_or_named(options, status, report);
            if (status != UMSH_OK)
                continue;
            ++met;
            assert_true(report.evidence >=
                        (allow_observed ? UMSH_EVIDENCE_OBSERVED : UMSH_EVIDENCE_GUARANTEED));
            assert_policies_serve(plan, profile, report.scope);
        }
        assert_in_range(met, 100, test::request_count / 10);
    }
}

void every_row_can_be_asked_for(void **) {
    for (const Profile &profile : profiles) {
        for (const Binding &row : profile) {
            const Plan plan = select(profile.platform, {{}, row.route, attributes_of(row)}, Nominal{true});
            assert_true(plan.missing == Missing::nothing);
            assert_int_equal(plan.binding.traits, row.traits);
            assert_int_equal(plan.scope == UMSH_SCOPE_RUNNING_KERNEL, row.live != UMSH_EVIDENCE_UNSUPPORTED);
        }
    }
}

void control_words_stay_out_of_managed_and_unsnooped_memory(void **) {
    for (const Profile &profile : profiles) {
        for (unsigned number = 0; number < test::request_count; number += 7) {
            const umsh_bind_options options = test::request_number(number);
            const Plan plan = select(
                profile.platform, {options.purpose, options.route, options.attributes, true}, Nominal{true});
            if (plan.missing == Missing::nothing)
                assert_true(plan.binding.route != UMSH_ROUTE_MANAGED && plan.upkeep == Upkeep::none);
        }
        assert_true(select(profile.platform, {live, {}, {}, true}, Nominal{true}).missing ==
                    Missing::nothing);
    }
}

void dma_bufs_that_may_not_be_snooped_get_maintenance(void **) {
    for (const umsh_platform platform : intel) {
        const Plan plan = select(platform, {{}, UMSH_ROUTE_DMA_BUF});
        const bool shares_llc = platform == UMSH_PLATFORM_RAPTOR_LAKE;
        assert_int_equal(plan.cpu.write, shares_llc ? UMSH_WRITE_ALONE : UMSH_WRITE_THEN_FLUSH);
        assert_int_equal(plan.cpu.read, shares_llc ? UMSH_READ_ALONE : UMSH_READ_AFTER_INVALIDATE);
        assert_int_equal(cpu_policy(plan, x86_64, UMSH_READ_BYPASS).evidence,
                         shares_llc ? UMSH_EVIDENCE_HINT : UMSH_EVIDENCE_UNSUPPORTED);
    }
}

struct Flawed : Nominal {
    umsh_route route; // the default stands for all
    Objections flaw;

    constexpr Objections examine(const Binding &binding) const {
        return route == UMSH_ROUTE_DEFAULT || route == binding.route ? flaw : Objections{};
    }
};

void the_self_test_vetoes_even_a_guarantee(void **) {
    const Flawed one_broken{{}, UMSH_ROUTE_REGISTERED, {nullptr, "broken"}};
    assert_int_equal(select(UMSH_PLATFORM_ORIN, {live}, one_broken).binding.route, UMSH_ROUTE_PINNED);
    const Plan insisted = select(UMSH_PLATFORM_ORIN, {live, UMSH_ROUTE_REGISTERED}, one_broken);
    assert_true(insisted.missing == Missing::self_test);
    assert_string_equal(insisted.reason, "broken");

    const Flawed none_live{{}, UMSH_ROUTE_DEFAULT, {nullptr, nullptr, "stale"}};
    assert_true(select(UMSH_PLATFORM_SPARK, {live}, none_live).missing == Missing::running_kernel);
    const Plan narrowed = select(UMSH_PLATFORM_SPARK, {}, none_live);
    assert_int_equal(narrowed.scope, UMSH_SCOPE_KERNEL_BOUNDARY);
    assert_string_equal(narrowed.reason, "stale");
}

void bad_arguments_are_named(void **) {
    assert_fails(ask(umsh_platform{}, {}), UMSH_INVALID_ARGUMENT, "platform");
    assert_fails(ask(umsh_platform{9}, {}), UMSH_INVALID_ARGUMENT, "platform");
    assert_fails(ask(UMSH_PLATFORM_ORIN, {}, {}, {}, 2), UMSH_INVALID_ARGUMENT, "allow_observed");
    assert_fails(ask(UMSH_PLATFORM_ORIN, {{}, {}, umsh_access{2}}), UMSH_INVALID_ARGUMENT, "purpose.access");
    assert_fails(umsh_platform_plan(UMSH_PLATFORM_ORIN, 0, nullptr, nullptr), UMSH_INVALID_ARGUMENT,
                 "report");
    assert_string_equal(umsh_platform_name(UMSH_PLATFORM_LUNAR_LAKE), "lunar-lake");
    assert_string_equal(umsh_route_name(UMSH_ROUTE_DMA_BUF), "dma-buf");
    assert_string_equal(umsh_route_name(umsh_route{10}), "unknown");
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(each_purpose_gets_its_route),
        cmocka_unit_test(intel_shares_live_only_on_request),
        cmocka_unit_test(refusals_name_the_missing_part),
        cmocka_unit_test(every_request_is_met_or_refused_by_name),
        cmocka_unit_test(every_row_can_be_asked_for),
        cmocka_unit_test(control_words_stay_out_of_managed_and_unsnooped_memory),
        cmocka_unit_test(dma_bufs_that_may_not_be_snooped_get_maintenance),
        cmocka_unit_test(the_self_test_vetoes_even_a_guarantee),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
