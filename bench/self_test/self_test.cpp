// SPDX-License-Identifier: Apache-2.0
// Names the checks, runs each in bursts and judges it.
#include <cmath>
#include <functional>

#include <umsh/names.h>

#include "self_test/burst.h"

extern const launch::Kernels self_test_kernels;

namespace self_test {
namespace {

// No kernel runs longer than this, which is well inside the limit after which Intel's drivers reset the GPU.
constexpr double longest_burst = 0.1;

using Trial = std::function<Tally(const Burst &)>;

struct Claim {
    std::string name;
    Trial trial;
    Trial twin = nullptr;
};

template <typename Function, typename... Args>
Trial with(Function function, Args... args) {
    return [=](const Burst &burst) { return function(burst, args...); };
}

std::vector<Claim> claims() {
    std::vector<Claim> all;
    for (unsigned index = UMSH_ROUTE_SYSTEM; index <= UMSH_ROUTE_DMA_BUF; ++index) {
        const auto route = static_cast<umsh_route>(index);
        const std::string name = std::string("backing/") + umsh_route_name(route);
        all.push_back({name + "/boundary", with(cross_boundaries, route)});
        all.push_back({name + "/live", with(pass_messages, route, true)});
    }
    all.push_back({"litmus/message-passing", with(pass_messages, UMSH_ROUTE_DEFAULT, true),
                   with(pass_messages, UMSH_ROUTE_DEFAULT, false)});
    all.push_back({"litmus/store-buffering", with(buffer_stores, true), with(buffer_stores, false)});
    all.push_back({"control/token", take_turns});
    all.push_back({"control/mutex", contend});
    all.push_back({"control/channel/tagged", with(serve_requests, UMSH_SLOTS_TAGGED)});
    all.push_back({"control/channel/plain", with(serve_requests, UMSH_SLOTS_PLAIN)});
    all.push_back({"control/channel/boundary", serve_between_kernels});
    all.push_back({"control/queue-signal", gate_queue});
    return all;
}

void run_bursts(const Trial &trial, const Burst &burst, int bursts, Tally &total) {
    for (int index = 0; index < bursts; ++index) {
        const Tally tally = trial(burst);
        total.rounds += tally.rounds;
        total.violations += tally.violations;
    }
}

Check judge(const Claim &claim, const Burst &burst, int bursts) {
    Check result{claim.name};
    try {
        run_bursts(claim.trial, burst, bursts, result.tally);
        if (claim.twin)
            run_bursts(claim.twin, burst, bursts, result.twin.emplace());
    } catch (const launch::Error &error) {
        const bool never_claimed = error.status == UMSH_UNSUPPORTED && result.tally.rounds == 0;
        result.verdict = never_claimed ? Verdict::skipped : Verdict::failed;
        result.detail = std::string(umsh_status_name(error.status)) + ": " + error.what();
    }
    if (result.tally.violations != 0) {
        result.verdict = Verdict::failed;
        result.detail =
            "the machine broke the promise in " + std::to_string(result.tally.violations) + " rounds";
    } else if (result.verdict == Verdict::passed && result.twin && result.twin->violations == 0) {
        result.verdict = Verdict::inconclusive;
        result.detail = "the unordered twin never went wrong either";
    }
    return result;
}

} // namespace

std::vector<Check> run(umsh_context *context, double seconds, const std::string &prefix) {
    launch::Program program(context, self_test_kernels);
    const int bursts = static_cast<int>(std::ceil(seconds / longest_burst));
    const Burst burst{context, program, seconds / bursts};
    std::vector<Check> checks;
    for (const Claim &claim : claims())
        if (claim.name.starts_with(prefix))
            checks.push_back(judge(claim, burst, bursts));
    return checks;
}

} // namespace self_test
