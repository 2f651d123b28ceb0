// SPDX-License-Identifier: Apache-2.0
// Runs every job at once on one context, in rounds, and fails if the process holds more after any round than
// it did after the warm-up. It takes 3 seconds times UMSH_TEST_SCALE.
#include <malloc.h>
#include <unistd.h>

#include <atomic>
#include <cinttypes>
#include <future>
#include <list>
#include <span>
#include <thread>

#include "harness/process.h"
#include "jobs.h"

#include "check.h"

namespace soak {
namespace {

using bench::kib;
using bench::mib;

constexpr uint64_t pool_limit = 32 * mib; // small, so that pages are freed all the time
constexpr unsigned rounds = 10;
constexpr unsigned warm_up_rounds = 2;
constexpr unsigned threads_for_each_job = 2;

struct Holding {
    const char *name;
    uint64_t amount;
    uint64_t slack = 0; // what the C library and the vendor's runtime may add
};

// What the process holds while no job runs. The pool is emptied first, so that it can hide nothing.
std::vector<Holding> holdings_of(umsh_context *context) {
    require(launch::usage(context).pooled <= pool_limit, "the pool holds more than its limit");
    check(umsh_trim(context, 0));
    const umsh_usage_report usage = launch::usage(context);
    const struct mallinfo2 heap = mallinfo2();
    return {{"resident KiB", bench::resident_bytes() / kib, 8 * mib / kib},
            {"heap KiB", (heap.uordblks + heap.hblkhd) / kib, 2 * mib / kib},
            {"descriptors", bench::open_descriptors()},
            {"threads", bench::live_threads()},
            {"bindings", usage.bindings},
            {"library bytes", usage.bound + usage.pooled + usage.awaiting_release}};
}

// Names what has grown since `warm`. Empty if nothing has.
std::string growth(const std::vector<Holding> &warm, const std::vector<Holding> &now) {
    std::string grown;
    for (size_t i = 0; i < now.size(); ++i)
        if (now[i].amount > warm[i].amount + now[i].slack)
            grown += std::string(now[i].name) + " grew from " + std::to_string(warm[i].amount) + " to " +
                     std::to_string(now[i].amount) + ". ";
    return grown;
}

struct Job {
    const char *name;
    std::function<void(Worker &)> run;
    std::atomic<uint64_t> runs{0};
};

// Each job runs at least once on each of its threads.
void run_round(std::span<Job> jobs, std::list<Worker> &workers, double seconds) {
    const double end = bench::now() + seconds;
    std::vector<std::future<void>> threads;
    for (Worker &worker : workers)
        threads.push_back(std::async(std::launch::async, [&, &job = jobs[threads.size() % jobs.size()]] {
            try {
                do {
                    job.run(worker);
                    ++job.runs;
                } while (bench::now() < end);
                release_live(worker);
                worker.queue.finish();
            } catch (const std::exception &error) {
                throw std::runtime_error(std::string(job.name) + ": " + error.what());
            }
        }));
    for (std::future<void> &thread : threads)
        thread.get();
}

void soak(umsh_context *context, double seconds) {
    const PatternFile file;
    Job jobs[] = {{"rebind", rebind},
                  {"share", share},
                  {"release in use", release_in_use},
                  {"load", [&](Worker &worker) { load(worker, file); }},
                  {"converse", converse},
                  {"contend", contend},
                  {"take turns", take_turns}};
    std::list<Worker> workers;
    while (workers.size() < threads_for_each_job * std::size(jobs))
        workers.emplace_back(context, workers.size());

    std::vector<Holding> warm;
    for (unsigned round = 1; round <= rounds; ++round) {
        run_round(jobs, workers, seconds / rounds);
        std::vector<Holding> now = holdings_of(context);
        if (round <= warm_up_rounds)
            warm = now;
        // A thread is listed for a moment after it has been joined.
        for (int tries = 0; tries < 100 && !growth(warm, now).empty(); ++tries) {
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
            now = holdings_of(context);
        }
        print_message("round %2u:", round);
        for (const Holding &holding : now)
            print_message(" %" PRIu64 " %s;", holding.amount, holding.name);
        print_message("\n");
        require(growth(warm, now).empty(), growth(warm, now).c_str());
    }
    require(launch::usage(context).bindings == 0, "a binding was left behind");
    for (const Job &job : jobs)
        print_message("%s: %" PRIu64 " runs\n", job.name, job.runs.load());
}

void mixed_jobs_leave_nothing_behind(void **state) {
    const char *scale = std::getenv("UMSH_TEST_SCALE");
    std::string fault;
    try {
        soak(test::context_of(state), 3 * (scale != nullptr ? std::stod(scale) : 1));
    } catch (const std::exception &error) {
        fault = error.what();
    }
    assert_string_equal(fault.c_str(), "");
}

void each_kind_of_leak_is_noticed(void **state) {
    umsh_context *context = test::context_of(state);
    const std::vector<Holding> warm = holdings_of(context);
    const Memory memory = launch::bind(context, 16 * mib);
    const std::vector<char> heap(16 * mib, 1);
    bench::keep(heap);
    const int descriptor = dup(STDERR_FILENO);
    std::promise<void> end;
    const std::jthread thread([ended = end.get_future()] { ended.wait(); });
    const std::string grown = growth(warm, holdings_of(context));
    end.set_value();
    close(descriptor);
    for (const Holding &holding : warm)
        assert_non_null(std::strstr(grown.c_str(), holding.name));
}

int open_with_a_small_pool(void **state) {
    const umsh_open_options options{.struct_size = sizeof options, .pool_limit = pool_limit};
    *state = test::open_or_skip(&options);
    launch::keep_opencl_builds();
    return 0;
}

} // namespace
} // namespace soak

int main() {
    using namespace soak;
    mallopt(M_TRIM_THRESHOLD, 128 * kib); // Else it adapts, and each arena may keep megabytes.
    const CMUnitTest tests[] = {
        cmocka_unit_test(mixed_jobs_leave_nothing_behind),
        cmocka_unit_test(each_kind_of_leak_is_noticed),
    };
    return cmocka_run_group_tests(tests, open_with_a_small_pool, test::close_context);
}
