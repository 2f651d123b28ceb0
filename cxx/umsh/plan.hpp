// SPDX-License-Identifier: Apache-2.0
/** @file
 * Plans at run time: umsh/plan.h in C++. umsh/static_plan.hpp gives the same answers at compile time.
 */
#ifndef UMSH_PLAN_HPP
#define UMSH_PLAN_HPP

#include <umsh/binding.hpp>
#include <umsh/context.hpp>
#include <umsh/plan.h>

namespace umsh {
inline namespace v1 {

/** How to share memory for one purpose. Its strings live as long as the context, if there is one. */
struct PlanReport {
    Platform platform;         ///< The profile that was used.
    Route route;               ///< How the memory is allocated and mapped.
    Attributes attributes;     ///< How it is mapped.
    Scope scope;               ///< The scope that the modes serve.
    Evidence evidence;         ///< For that scope.
    ReadMode cpu_read;         ///< How the CPU reads. Memory::read() does so by default.
    WriteMode cpu_write;       ///< How the CPU writes. Memory::write() does so by default.
    ReadMode gpu_read;         ///< The mode for reads in a kernel.
    WriteMode gpu_write;       ///< The mode for writes in a kernel.
    const char *scope_limit;   ///< Why a running kernel cannot share it, or "".
    const char *advice;        ///< Why a staged copy would beat sharing, or "" if it would not.
    Timeout kernel_wait_limit; ///< A kernel's wait times out after this long at the latest.
};

/** @cond */
namespace detail {

constexpr PlanReport plan_report(const umsh_plan_report &c) noexcept {
    return {from_c(c.platform),  from_c(c.route),    attributes(c.attributes),
            from_c(c.scope),     from_c(c.evidence), from_c(c.cpu_read),
            from_c(c.cpu_write), from_c(c.gpu_read), from_c(c.gpu_write),
            c.scope_limit,       c.advice,           timeout_of(c.kernel_wait_limit_ns)};
}

} // namespace detail
/** @endcond */

/** Reports what Memory::bind() does with @p options on this device. Binds nothing: umsh_plan(). */
inline Result<PlanReport> plan_for(const Context &context, const BindOptions &options = {}) {
    const umsh_bind_options c = detail::c_options(options);
    return detail::fetch_report<umsh_plan_report>(umsh_plan, context.get(), &c)
        .transform(detail::plan_report);
}

/** The same with no device, for one that is all that its profile says: umsh_platform_plan(). */
inline Result<PlanReport> plan_for(Platform platform, const BindOptions &options = {},
                                   bool allow_observed = false) {
    const umsh_bind_options c = detail::c_options(options);
    return detail::fetch_report<umsh_plan_report>(umsh_platform_plan, to_c(platform),
                                                  uint32_t{allow_observed}, &c)
        .transform(detail::plan_report);
}

} // namespace v1
} // namespace umsh

#endif
