// SPDX-License-Identifier: Apache-2.0
#include "explore.h"

#include "machine/state.h"
#include "machine/trace.h"

namespace model {
namespace {

void build(const Scenario &scenario) {
    clear_threads();
    clear_memory(scenario.hardware);
    scenario.build();
    save_memory();
}

// False once there is a violation.
bool run(Schedule &next, Result &result) {
    restore_memory();
    reset_words();
    reset_caches();
    schedule = &next;
    const Outcome outcome = run_threads();
    schedule = nullptr;
    result.schedules += outcome.redundant ? 0 : 1;
    if (outcome.violation.empty())
        return true;
    result.violation = outcome.violation;
    result.schedule = next.text();
    return false;
}

} // namespace

// A step is put off only for a store that some schedule has shown to be possible. The search starts again
// whenever it finds another, so its last pass knew them all.
Result explore_all(const Scenario &scenario) {
    build(scenario);
    forget_writers();
    const Schedule first(scenario.exhaustive.value_or(Bounds{}));
    Result result;
    for (Schedule next = first; run(next, result);) {
        if (found_new_writer()) {
            next = first;
            result = {};
        } else if (!next.advance()) {
            break;
        }
    }
    return result;
}

Result explore_seeds(const Scenario &scenario, uint64_t first, uint64_t count) {
    build(scenario);
    Result result;
    for (uint64_t seed = first; seed < first + count; ++seed)
        if (Schedule next(seed); !run(next, result))
            break;
    return result;
}

Replay replay(const Scenario &scenario, const std::string &schedule_text, bool with_places) {
    build(scenario);
    Schedule next(schedule_text, scenario.exhaustive.value_or(Bounds{}));
    Result result;
    tracing = true;
    run(next, result);
    tracing = false;
    return {result.violation, take_trace(with_places)};
}

} // namespace model
