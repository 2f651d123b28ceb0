// SPDX-License-Identifier: Apache-2.0
// Which runs of the self-test kernel a route gets, and what they prove.
#include "self_test.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <tuple>

#include <umsh/names.h>

#include "context.h"
#include "scratch.h"

namespace umsh {
namespace {

// A runtime may compile the kernel at its first launch.
constexpr uint64_t first_run_timeout_ns = 5 * UMSH_SECOND;
constexpr uint64_t run_timeout_ns = UMSH_SECOND;

// Long enough to dwarf a launch, and short enough that the scheduler seldom interrupts it.
constexpr uint64_t timing_run_ns = 100'000;
constexpr unsigned timing_runs = 3;
constexpr uint64_t most_timing_polls = 1U << 22U;

// How long the kernel waits for each request. All are well inside Intel's reset limit of 640 ms.
constexpr std::array<uint64_t, 4> live_budgets_ns{2'000'000, 16'000'000, 128'000'000, 128'000'000};

constexpr RouteCheck device_busy{.backing_method = "not tested: the application's kernels were in the way",
                                 .provisional = true};
constexpr RouteCheck no_scratch{.backing_method = "not tested: the library has no dma-buf of its own"};

// The tests of one route. Each gives up by throwing Busy.
class Examination {
public:
    struct Busy {};

    Examination(Scratch &scratch, const RouteFacts &route, bool &launched_before)
        : scratch_(scratch), route_(route), launched_before_(launched_before) {}

    // Times ever longer runs, and believes the fastest of the longest: load can only add time.
    void test_boundary() {
        uint64_t polls = 64;
        uint64_t fastest_ns = UINT64_MAX;
        for (unsigned long_runs = 0; long_runs < timing_runs;) {
            const Scratch::Run timed = run(Scratch::Mode::handed_over, polls);
            if (!timed.echoed) {
                check_.boundary = check_.live = Verdict::failed;
                return;
            }
            const uint64_t kernel_ns = std::max<uint64_t>(timed.kernel_ns, 1);
            fastest_ns = std::min(fastest_ns, kernel_ns);
            ++long_runs;
            if (kernel_ns < timing_run_ns && polls < most_timing_polls) {
                polls = std::min(polls * std::min<uint64_t>(2 * timing_run_ns / kernel_ns, 64),
                                 most_timing_polls);
                fastest_ns = UINT64_MAX;
                long_runs = 0;
            }
        }
        turn_ns_ = static_cast<double>(std::max(fastest_ns, timing_run_ns)) / static_cast<double>(polls);
        check_.poll_ns = static_cast<uint32_t>(std::clamp(turn_ns_ / 2, 1.0, 1e9));
        check_.boundary = Verdict::passed;
    }

    // A kernel that went unanswered counts against the route only if the CPU was watching throughout.
    void test_live() {
        for (const uint64_t budget_ns : live_budgets_ns) {
            const Scratch::Run live = run(
                Scratch::Mode::live, static_cast<uint64_t>(static_cast<double>(budget_ns) / turn_ns_) + 1);
            copy_seen_ = live.overwritten || !live.echoed;
            stale_payload_ = live.answered && live.stale_payload;
            const bool watched = live.longest_gap_ns < std::min(budget_ns, live.kernel_ns) / 4;
            // Overruling the vendor takes more than the shortest wait.
            const bool long_enough = !route_.live_promised || budget_ns != live_budgets_ns.front();
            if (copy_seen_ || live.answered || (watched && long_enough)) {
                check_.live =
                    live.answered && !copy_seen_ && !stale_payload_ ? Verdict::passed : Verdict::failed;
                return;
            }
        }
        undecided_ = true;
    }

    // Where kernels cannot poll, one that runs with no hand-over still shows up a copy.
    void test_for_copy() { copy_seen_ = !run(Scratch::Mode::live, 0).echoed; }

    bool boundary_passed() const { return check_.boundary == Verdict::passed; }
    bool undecided() const { return undecided_; }

    RouteCheck conclusion() const {
        if (!boundary_passed())
            return with(UMSH_BACKING_NO, "writes did not cross even at a kernel's boundaries");
        if (copy_seen_)
            return with(UMSH_BACKING_NO, "the runtime keeps a copy, which it updates at kernel boundaries");
        if (check_.live == Verdict::passed)
            return with(UMSH_BACKING_YES, "writes were seen both ways while a kernel ran");
        if (stale_payload_)
            return with(UMSH_BACKING_YES,
                        "words crossed while a kernel ran, but its release left earlier writes behind");
        if (undecided_)
            return with(UMSH_BACKING_UNVERIFIED, "the CPU never got to run beside the self-test kernel");
        if (check_.live == Verdict::failed && route_.live_promised)
            return with(UMSH_BACKING_UNVERIFIED,
                        "writes did not cross while a kernel ran, although the vendor promises that they do");
        if (route_.backing_promised)
            return with(UMSH_BACKING_YES, "promised by the vendor; writes crossed only at kernel boundaries");
        return with(UMSH_BACKING_UNVERIFIED,
                    "writes crossed only at kernel boundaries, as they would to a copy");
    }

private:
    Scratch::Run run(Scratch::Mode mode, uint64_t polls) {
        const uint64_t timeout_ns =
            std::exchange(launched_before_, true) ? run_timeout_ns : first_run_timeout_ns;
        const std::optional<Scratch::Run> ended = scratch_.run(mode, polls, timeout_ns);
        if (!ended)
            throw Busy{};
        return *ended;
    }

    RouteCheck with(umsh_backing backing, const char *method) const {
        RouteCheck check = check_;
        check.backing = backing;
        check.backing_method = method;
        return check;
    }

    Scratch &scratch_;
    const RouteFacts &route_;
    bool &launched_before_;
    RouteCheck check_;
    double turn_ns_ = 1; // one turn of the kernel's loop
    bool copy_seen_ = false;
    bool stale_payload_ = false;
    bool undecided_ = false;
};

} // namespace

struct SelfTest::State {
    struct Record {
        std::unique_ptr<Scratch> scratch;
        std::optional<RouteCheck> result;
        std::optional<RouteCheck> provisional; // from a machine too loaded for the live test
    };

    std::mutex mutex;
    std::map<std::tuple<umsh_route, bool, umsh_cpu_cache>, Record> records;
    bool launched_before = false;

    // Every run shares one queue, so none can start while an abandoned one waits.
    bool wait_until_idle(uint64_t timeout_ns) {
        for (auto &[variant, record] : records)
            if (record.scratch != nullptr && !record.scratch->wait_until_idle(timeout_ns))
                return false;
        return true;
    }
};

SelfTest::SelfTest() : state(std::make_unique<State>()) {}
SelfTest::~SelfTest() = default;

const RouteCheck &check_route(umsh_context &context, umsh_route route, bool gpu_uncached,
                              umsh_cpu_cache cpu_cache, IfBusy if_busy) {
    if (route == UMSH_ROUTE_DMA_BUF)
        return no_scratch;
    const RouteFacts &facts = context.device->route(route);
    gpu_uncached = gpu_uncached && facts.uncached_flag;
    cpu_cache = std::max(cpu_cache, UMSH_CPU_CACHE_WRITE_BACK); // the default

    SelfTest::State &state = *context.self_test.state;
    const std::lock_guard lock(state.mutex);
    SelfTest::State::Record &record = state.records[{route, gpu_uncached, cpu_cache}];
    if (record.result)
        return *record.result;
    if (!context.device->load_self_test() ||
        !state.wait_until_idle(if_busy == IfBusy::wait ? run_timeout_ns : 0))
        return device_busy;
    if (record.scratch == nullptr)
        record.scratch = std::make_unique<Scratch>(context, route, gpu_uncached, cpu_cache);

    Examination examination(*record.scratch, facts, state.launched_before);
    try {
        examination.test_boundary();
        if (examination.boundary_passed() && !facts.hands_over_whole) {
            if (context.device->facts().kernel_protocols)
                examination.test_live();
            else
                examination.test_for_copy();
        }
    } catch (const Examination::Busy &) {
        context.log(UMSH_LOG_WARNING, "the self-test kernel did not get to run");
        return device_busy;
    }
    // A second undecided result is final, so that a driver that serialises launches is not asked for ever.
    RouteCheck check = examination.conclusion();
    check.provisional = examination.undecided() && !record.provisional;
    if (check.provisional)
        return record.provisional.emplace(check);
    ++context.self_test.final_results;
    return record.result.emplace(check);
}

void check_routes_ahead(umsh_context &context) {
    for (unsigned number = UMSH_ROUTE_SYSTEM; number < route_count; ++number) {
        const auto route = static_cast<umsh_route>(number);
        // The first managed allocation is slow, and takes address space that few programs need.
        if (!context.device->route(route).refusal.empty() || route == UMSH_ROUTE_MANAGED)
            continue;
        try {
            if (&check_route(context, route, false) == &device_busy)
                return;
            if (context.device->route(route).uncached_flag &&
                &check_route(context, route, true) == &device_busy)
                return;
        } catch (const Error &error) {
            // One broken route must not cost the others. Whoever asks for it gets the error again.
            if (error.status == UMSH_DEVICE_LOST)
                throw;
            context.log(UMSH_LOG_WARNING, "the self-test could not try the %s route: %s",
                        umsh_route_name(route), error.what());
        }
    }
}

} // namespace umsh
