// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <numeric>
#include <random>

#include "harness/background.h"
#include "harness/runner.h"

#include "check.h"
#undef skip // The harness has a function of this name.

namespace {

using Kind = bench::Outcome::Kind;

const bench::Rows rows([] {
    bench::add("good/one", [](bench::Row &row) { row.result = bench::measure(3, [] {}); });
    bench::add("good/skipped", [](bench::Row &) { bench::skip("no such hardware"); });
    bench::add("good/large",
               [](bench::Row &) { bench::skip_unless_room(20 * bench::gib, 23 * bench::gib, "memory"); });
    bench::add("bad/data", [](bench::Row &row) {
        row.result = bench::measure(3, [] {});
        bench::require(false, "wrong reply");
    });
    bench::add("bad/call", [](bench::Row &row) { launch::bind(row.context, 0); });
    bench::add("bad/empty", [](bench::Row &) {});
});

bench::Outcome outcome_of(const char *name) {
    return bench::run(bench::select({name}).at(0), {sizeof(umsh_open_options)}, true);
}

void percentiles_do_not_depend_on_order(void **) {
    std::vector<double> seconds(2000);
    std::iota(seconds.begin(), seconds.end(), 1);
    for (unsigned seed = 1; seed <= 5; ++seed) {
        std::shuffle(seconds.begin(), seconds.end(), std::minstd_rand(seed));
        const bench::Timing timing = bench::summarize(seconds, 500);
        assert_true(timing.mean == 1000.5 && timing.worst == 2000 && timing.samples == 2000);
        assert_true(timing.median == 1000.5 && timing.p99 == 1980 && timing.p999 == 1998 &&
                    timing.cpu == 0.25);
    }
    const bench::Timing single = bench::summarize({4}, 1);
    assert_true(single.median == 4 && single.p99 == 4 && single.p999 == 4);
}

void bodies_are_called_as_often_as_announced(void **) {
    for (const size_t samples : {1, 9, 100}) {
        size_t calls = 0;
        bench::measure(samples, [&] { ++calls; });
        bench::measure_batches(samples, 3, [&] { ++calls; });
        bench::measure_prepared(
            samples, [&] { ++calls; }, [&] { ++calls; });
        assert_int_equal(calls, 6 * bench::calls_for(samples));
    }
}

void a_timing_by_the_clock_counts_its_calls(void **) {
    size_t calls = 0;
    const bench::Timing timing = bench::measure_for(0.01, [&] { ++calls; });
    assert_int_equal(timing.samples + 1, calls);
    assert_true(timing.mean * static_cast<double>(timing.samples) > 0.0099);
}

void background_work_runs_and_reports_its_failure(void **) {
    bench::Background quiet(3, [] {});
    quiet.finish();
    assert_true(quiet.passes() >= 3);
    std::string reason;
    try {
        bench::Background(1, [] { bench::require(false, "wrong copy"); }).finish();
    } catch (const std::exception &error) {
        reason = error.what();
    }
    assert_string_equal(reason.c_str(), "wrong copy");
}

void units_and_sizes_are_named(void **) {
    assert_true(bench::in_unit(bench::milliseconds, 0.5) == 500);
    assert_true(bench::in_unit(bench::gigabytes_per_second(1'000'000'000), 0.5) == 2);
    assert_string_equal(bench::size_name(1000).c_str(), "1000");
    assert_string_equal(bench::size_name(4096).c_str(), "4K");
    assert_string_equal(bench::size_name(size_t{5} << 30).c_str(), "5G");
}

void prefixes_select_each_row_once(void **) {
    assert_int_equal(bench::select({}).size(), 6);
    assert_int_equal(bench::select({"good/", "good/one", "bad/d"}).size(), 4);
}

void only_a_refusal_is_a_skip(void **) {
    assert_true(outcome_of("good/one").kind == Kind::measured);
    assert_true(outcome_of("good/skipped").kind == Kind::skipped);
    assert_string_equal(outcome_of("good/large").reason.c_str(),
                        "it needs 25600 MiB of memory, and 23552 are free");
    for (const char *name : {"bad/data", "bad/call", "bad/empty"})
        assert_true(outcome_of(name).kind == Kind::failed);
    assert_string_equal(outcome_of("bad/data").reason.c_str(), "wrong reply");
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_do_not_depend_on_order),
        cmocka_unit_test(bodies_are_called_as_often_as_announced),
        cmocka_unit_test(a_timing_by_the_clock_counts_its_calls),
        cmocka_unit_test(background_work_runs_and_reports_its_failure),
        cmocka_unit_test(units_and_sizes_are_named),
        cmocka_unit_test(prefixes_select_each_row_once),
        cmocka_unit_test(only_a_refusal_is_a_skip),
    };
    return cmocka_run_group_tests(tests, test::open_context, test::close_context);
}
