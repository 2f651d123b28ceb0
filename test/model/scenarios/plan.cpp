// SPDX-License-Identifier: Apache-2.0
// Whatever the plan's rules claim for a row of the table must hold on that row's machine.
#include <umsh/names.h>

#include "platforms.h"
#include "scenarios.h"
#include "transfer.h"

namespace model {
namespace {

using namespace umsh::plan;

constexpr umsh_write_mode write_modes[] = {UMSH_WRITE_ALONE, UMSH_WRITE_THEN_FLUSH, UMSH_WRITE_BYPASS};
constexpr umsh_read_mode read_modes[] = {UMSH_READ_ALONE, UMSH_READ_AFTER_INVALIDATE, UMSH_READ_BYPASS};

class Row {
public:
    Row(Scenarios &all, const Profile &profile, const Binding &binding)
        : all_(all), profile_(profile), binding_(binding), machine_(hardware_of(profile, binding)) {}

    void add_scenarios() {
        const Plan boundary = plan_for({.scope = UMSH_SCOPE_KERNEL_BOUNDARY});
        if (boundary.missing != Missing::nothing)
            violate("no request gives %s", name("").c_str());
        add("boundaries", [=] { hand_over_at_boundaries(boundary); });

        const Plan live = plan_for({.scope = UMSH_SCOPE_RUNNING_KERNEL});
        if (live.missing != Missing::nothing) {
            add_reason_for_refusal(boundary);
            return;
        }
        add_claimed_pairs(live);
        for (const umsh_access access : {UMSH_ACCESS_STREAMED, UMSH_ACCESS_REREAD})
            add_prescription(access);
    }

private:
    Plan plan_for(umsh_purpose purpose) const {
        const Request request{purpose, binding_.route, {.cpu_cache = binding_.cpu_cache.value}};
        Nominal device{.allow_observed = true};
        return rules::try_binding(profile_, binding_, request, purpose.scope == UMSH_SCOPE_RUNNING_KERNEL,
                                  device);
    }

    std::string name(const std::string &what) const {
        return "plan/" + std::to_string(&binding_ - profile_.begin()) + '-' +
               umsh_route_name(binding_.route) + '/' + what + '@' + machine_.name;
    }

    void add(const std::string &what, std::function<void()> build, const char *fault = nullptr) {
        all_.push_back({name(what), machine_, std::move(build), Bounds{}, fault});
    }

    template <typename Mode>
    bool is_claimed(const Plan &plan, umsh_side side, Mode mode) const {
        const Policy policy =
            side == UMSH_CPU ? cpu_policy(plan, profile_.cpu, mode) : gpu_policy(plan, mode);
        return policy.scope == UMSH_SCOPE_RUNNING_KERNEL && policy.evidence >= UMSH_EVIDENCE_OBSERVED;
    }

    void add_claimed_pairs(const Plan &plan) {
        for (const umsh_side from : {UMSH_CPU, UMSH_GPU})
            for (const umsh_write_mode write_mode : write_modes)
                for (const umsh_read_mode read_mode : read_modes)
                    if (is_claimed(plan, from, write_mode) &&
                        is_claimed(plan, from == UMSH_CPU ? UMSH_GPU : UMSH_CPU, read_mode))
                        add(std::string(name_of(from)) + '-' + umsh_write_mode_name(write_mode) + "-to-" +
                                umsh_read_mode_name(read_mode),
                            [=] { stream(plan, from, write_mode, read_mode); });
    }

    void add_prescription(umsh_access access) {
        const std::string what = access == UMSH_ACCESS_STREAMED ? "streamed/" : "reread/";
        const Plan to_gpu = plan_for({UMSH_TO_GPU, UMSH_SCOPE_RUNNING_KERNEL, access});
        const Plan to_cpu = plan_for({UMSH_TO_CPU, UMSH_SCOPE_RUNNING_KERNEL, access});
        const Plan both = plan_for({UMSH_BOTH_WAYS, UMSH_SCOPE_RUNNING_KERNEL, access});
        add(what + "to-gpu", [=] { stream(to_gpu, UMSH_CPU, to_gpu.cpu.write, to_gpu.gpu.read); });
        add(what + "to-cpu", [=] { stream(to_cpu, UMSH_GPU, to_cpu.gpu.write, to_cpu.cpu.read); });
        add(what + "token", [=] { share_under_token(both); });
        add(what + "words", [=] { exchange_words(both, both.gpu); });
    }

    // Where the caches are why a running kernel is refused, sharing with one all the same must go wrong.
    void add_reason_for_refusal(const Plan &plan) {
        if (!machine_.payload.gpu.snooped && !machine_.payload.gpu.bypasses)
            add(
                "refused", [=] { stream(plan, UMSH_CPU, plan.cpu.write, UMSH_READ_BYPASS); }, "stale data");
    }

    Scenarios &all_;
    const Profile &profile_;
    const Binding &binding_;
    const Hardware machine_;
};

// No platform needs all that the flushing and invalidating modes do, but the port's contract does.
void add_strictest_machine(Scenarios &all) {
    constexpr Modes maintained{UMSH_READ_AFTER_INVALIDATE, UMSH_WRITE_THEN_FLUSH};
    const Plan plan{.upkeep = Upkeep::lines, .cpu = maintained, .gpu = maintained};
    for (const umsh_side from : {UMSH_CPU, UMSH_GPU})
        add_everywhere(all, std::string("plan/maintained/from-") + name_of(from), Bounds{},
                       [=] { stream(plan, from, maintained.write, maintained.read); });
    add_everywhere(all, "plan/maintained/words", Bounds{}, [=] { exchange_words(plan, maintained); });
}

} // namespace

Scenarios plan_scenarios() {
    Scenarios all;
    add_strictest_machine(all);
    for (const Profile &profile : profiles)
        for (const Binding &binding : profile)
            Row(all, profile, binding).add_scenarios();
    return all;
}

} // namespace model
