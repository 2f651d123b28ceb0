// SPDX-License-Identifier: Apache-2.0
/** @file
 * Plans at compile time, from the table and the rules that the library uses at run time.
 *
 *     constexpr auto plan = umsh::static_plan<Platform::orin, Direction::to_gpu, Scope::running_kernel>();
 */
#ifndef UMSH_STATIC_PLAN_HPP
#define UMSH_STATIC_PLAN_HPP

#include <type_traits>

#include <umsh/memory.hpp>
#include <umsh/plan.hpp>
#include <umsh/plan_rules.h>

namespace umsh {
inline namespace v1 {

/** A plan whose every field is a constant, from static_plan(). */
struct StaticPlan : PlanReport {
    Purpose purpose;       ///< As chosen, with the plan's scope.
    ExportKind exportable; ///< As chosen.

    /** The options that ask for just this binding. */
    BindOptions options() const {
        BindOptions planned;
        planned.purpose = purpose;
        planned.route = route;
        planned.attributes = attributes;
        planned.exportable = exportable;
        return planned;
    }

    /**
     * Binds @p size bytes with options(). Code may have been compiled for this plan's modes, so nothing is
     * substituted: it fails with Status::unsupported on another platform, or if the device lacks the binding.
     */
    Result<Memory> bind(const Context &context, size_t size) const {
        const auto device = detail::fetch_report<umsh_device_report>(umsh_context_info, context.get());
        if (!device)
            return device.error();
        if (const Platform found = from_c(device->platform); found != platform)
            return detail::refuse(Status::unsupported, "the plan is for %s, but the device is %s",
                                  name_of(platform), name_of(found));
        return Memory::bind(context, size, options());
    }
};

/** @cond */
namespace detail {

template <typename Type, typename... Types>
inline constexpr size_t count_of = (size_t{std::is_same_v<Type, Types>} + ... + 0);

// A plan's choices, told apart by their types.
template <Platform platform, auto... choices>
struct Choices {
    template <typename Type>
    static constexpr Type chosen(Type value = {}) {
        ((value = std::is_same_v<Type, decltype(choices)> ? static_cast<Type>(choices) : value), ...);
        return value;
    }

    static_assert(((count_of<decltype(choices), Direction, Scope, Access, Route, PageSize, CpuCache, GpuCache,
                             Coherency, ExportKind, Evidence> == 1) &&
                   ...),
                  "umsh: a plan's choices are a Direction, Scope, Access, Route, PageSize, CpuCache, "
                  "GpuCache, Coherency, ExportKind or Evidence");
    static_assert(((count_of<decltype(choices), decltype(choices)...> == 1) && ...),
                  "umsh: a plan takes at most one choice of each type");
    static_assert(chosen(Evidence::guaranteed) >= Evidence::observed,
                  "umsh: a plan rests on Evidence::guaranteed or Evidence::observed, and nothing weaker");

    static constexpr plan::Request request{
        c_purpose({chosen<Direction>(), chosen<Scope>(), chosen<Access>()}), to_c(chosen<Route>()),
        c_attributes({chosen<PageSize>(), chosen<CpuCache>(), chosen<GpuCache>(), chosen<Coherency>()}),
        false, chosen<ExportKind>() != ExportKind::none};
    static constexpr plan::Plan answer =
        plan::select(to_c(platform), request, plan::Nominal{chosen<Evidence>() == Evidence::observed});
};

} // namespace detail
/** @endcond */

/** Whether static_plan() accepts these arguments, for `if constexpr`. */
template <Platform platform, auto... choices>
inline constexpr bool can_plan =
    detail::Choices<platform, choices...>::answer.missing == plan::Missing::nothing;

/**
 * What plan_for() reports for @p platform, as a constant. What the platform lacks fails to compile, by name.
 *
 * The @p choices come in any order, at most one of each type: #Direction, #Scope, #Access, #Route, #PageSize,
 * #CpuCache, #GpuCache, #Coherency and #ExportKind, as in BindOptions, and Evidence::observed for
 * OpenOptions::allow_observed.
 */
template <Platform platform, auto... choices>
constexpr StaticPlan static_plan() {
    using Choices = detail::Choices<platform, choices...>;
    using plan::Missing;
    constexpr Missing missing = Choices::answer.missing;
    static_assert(missing != Missing::route, "umsh: this platform's runtime lacks the Route");
    static_assert(missing != Missing::own_pages,
                  "umsh: the runtime allocates this Route's pages, so it takes no PageSize or ExportKind");
    static_assert(missing != Missing::cpu_cache, "umsh: no such binding on this platform has the CpuCache");
    static_assert(missing != Missing::gpu_cache, "umsh: no such binding on this platform has the GpuCache");
    static_assert(missing != Missing::coherency, "umsh: no such binding on this platform has the Coherency");
    static_assert(missing != Missing::running_kernel, "umsh: this platform cannot share such a binding with "
                                                      "a running kernel; it can with Scope::kernel_boundary");
    static_assert(missing != Missing::opt_in, "umsh: the vendor guarantees nothing while a kernel runs; add "
                                              "Evidence::observed, or use Scope::kernel_boundary");
    // The rest concern control objects and real devices.
    static_assert(missing != Missing::control_words && missing != Missing::device_support &&
                  missing != Missing::self_test);

    constexpr PlanReport report = detail::plan_report(plan::report_of(
        to_c(platform), Choices::request, Choices::answer, plan::profile_of(to_c(platform)).wait_limit_ns));
    return {report,
            {Choices::template chosen<Direction>(), report.scope, Choices::template chosen<Access>()},
            Choices::template chosen<ExportKind>()};
}

} // namespace v1
} // namespace umsh

#endif
