// SPDX-License-Identifier: Apache-2.0
// Results, timeouts, spans, names and plans: what needs no device.
#pragma once

#include <limits>

#include "fixture.h"

namespace test::values {

using std::chrono::duration;

template <typename... Types>
constexpr bool only_move = ((std::is_nothrow_move_constructible_v<Types> &&
                             std::is_nothrow_move_assignable_v<Types> &&
                             !std::is_copy_constructible_v<Types> && !std::is_copy_assignable_v<Types>)&&...);
static_assert(only_move<Context, Memory, Signal, Token, Mutex, Sender<int>, Receiver<int[]>, SendSlot<int>,
                        ReceiveSlot<int[]>, GpuL2, FileDescriptor, Tensor, Result<Memory>>);
static_assert(sizeof(Memory) == sizeof(void *) && sizeof(Mutex) == sizeof(void *));
static_assert(!std::is_convertible_v<umsh_memory *, Memory> &&
              !std::is_constructible_v<Sender<int>, umsh_channel *>);
static_assert(!std::is_convertible_v<void *, Queue> && !std::is_convertible_v<_cl_event *, Queue>);

constexpr uint64_t ns(Timeout timeout) {
    return timeout.nanoseconds();
}

constexpr double infinity = std::numeric_limits<double>::infinity();
static_assert(!std::is_constructible_v<Timeout, int> && !std::is_constructible_v<Timeout, uint64_t>);
static_assert(ns(try_once) == 0 && ns(forever) == UMSH_FOREVER);
static_assert(ns(3s) == 3 * UMSH_SECOND && ns(1.5ms) == 1'500'000 && ns(2h) == 7200 * UMSH_SECOND);
static_assert(ns(-1ns) == 0 && ns(std::chrono::hours::min()) == 0 && ns(duration<double>(-infinity)) == 0);
static_assert(ns(duration<int, std::atto>(1)) == 1 && ns(duration<int, std::pico>(1001)) == 2);
static_assert(ns(duration<double, std::atto>(1e-300)) == 1 && ns(duration<float, std::nano>(2.25F)) == 3);
static_assert(ns(duration<int, std::ratio<1, 3>>(1)) == 333'333'334);
static_assert(ns(std::chrono::nanoseconds::max()) == INT64_MAX &&
              ns(18'446'744'073s) == 18'446'744'073 * UMSH_SECOND);
static_assert(Timeout(18'446'744'074s) == forever && Timeout(duration<uint64_t>::max()) == forever);
static_assert(Timeout(duration<float>(1e30F)) == forever && Timeout(duration<double>(infinity)) == forever);

static_assert(std::is_convertible_v<std::vector<int> &, Span<int>> &&
              std::is_convertible_v<Span<int>, Span<const int>>);
static_assert(!std::is_convertible_v<const std::vector<int> &, Span<int>> &&
              !std::is_convertible_v<Span<int>, Span<long>>);
static_assert(!std::is_convertible_v<std::vector<int>, Span<int>> &&
              std::is_convertible_v<std::vector<int>, Span<const int>>);
#if __cplusplus >= 202002L
static_assert(std::is_convertible_v<Span<int>, std::span<int>> &&
              std::is_convertible_v<std::span<int>, Span<int>>);
#endif

static_assert(to_c(Route::pinned) == UMSH_ROUTE_PINNED && from_c(UMSH_TO_CPU) == Direction::to_cpu);

inline void timeouts_are_the_least_that_is_long_enough(void **) {
    uint64_t seed = 1;
    for (int i = 0; i < 10000; ++i) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        const uint64_t count = (seed >> (i % 64)) | 1;
        assert_int_equal(ns(duration<uint64_t, std::pico>(count)), (count - 1) / 1000 + 1);
        assert_int_equal(ns(duration<uint64_t, std::micro>(count)),
                         count > UMSH_FOREVER / 1000 ? UMSH_FOREVER : count * 1000);
    }
    assert_int_equal(ns(duration<double>(std::numeric_limits<double>::quiet_NaN())), 0);
}

inline void deadlines_count_from_now(void **) {
    using Clock = std::chrono::system_clock;
    using Coarse = std::chrono::time_point<Clock, std::chrono::hours>;
    assert_in_range(ns(Clock::now() + 2h), ns(1h), ns(2h));
    assert_int_equal(ns(std::chrono::steady_clock::now() - 1ns), 0);
    assert_int_equal(ns(Clock::time_point::min()), 0);
    assert_int_equal(ns(Coarse::min()), 0);
    assert_true(Timeout(Coarse::max()) == forever);
}

inline void a_failure_keeps_its_own_message(void **) {
    Result<> first;
    std::thread([&] { first = Context().trim(); }).join();
    const Result<> second(umsh_device_count(nullptr));
    const Result<> copy = first; // NOLINT(performance-unnecessary-copy-initialization)
    assert_false(static_cast<bool>(first));
    first = second;
    assert_refused(copy, invalid_argument, "context is null");
    assert_refused(first, invalid_argument, "count is null");
    assert_refused(second, invalid_argument, "count is null");
    assert_string_equal(Error(Status::closed).message(), "closed");
}

inline void a_missing_value_is_raised(void **) {
    Result<std::string> failed = Error(Status::closed, "the cause");
    assert_raises(failed.value(), closed, "closed: the cause");
    assert_raises(*failed, closed, "the cause");
    assert_raises(failed->clear(), closed, "the cause");
    assert_raises(Result<>(failed.error()).value(), closed, "the cause");
    const auto length = [](const std::string &text) { return text.size(); };
    assert_refused(std::move(failed).transform(length), closed, "the cause");
    assert_int_equal(*Result<std::string>("four").transform(length), 4);
}

inline void check_gives_the_value_or_names_the_place(void **) {
    int calls = 0;
    const auto count = [&] { return Result<int>(++calls); };
    static_assert(std::is_same_v<decltype(UMSH_CHECK(count())), int>);
    assert_int_equal(UMSH_CHECK(count()), 1);
    assert_int_equal(calls, 1);
    Result<int> kept = 5;
    assert_ptr_equal(&UMSH_CHECK(kept), &*kept);

    const Result<> failed = Error(Status::timeout);
    const std::string place = "values_tests.h:" + std::to_string(__LINE__ + 1) + ": failed: timeout";
    assert_raises(UMSH_CHECK(failed), timeout, place.c_str());
    assert_raises(UMSH_CHECK(umsh_device_count(nullptr)), invalid_argument, "count is null");
}

inline void values_have_the_c_names(void **) {
    assert_string_equal(name_of(Status::device_lost), "device lost");
    assert_string_equal(name_of(Platform::lunar_lake), "lunar-lake");
    assert_string_equal(name_of(WriteMode::then_flush), "then-flush");
    assert_string_equal(version(), umsh_version());
}

inline void assert_same(const PlanReport &a, const PlanReport &b) {
    assert_true(a.platform == b.platform && a.route == b.route && a.scope == b.scope &&
                a.evidence == b.evidence);
    assert_memory_equal(&a.attributes, &b.attributes, sizeof a.attributes);
    assert_true(a.cpu_read == b.cpu_read && a.cpu_write == b.cpu_write);
    assert_true(a.gpu_read == b.gpu_read && a.gpu_write == b.gpu_write);
    assert_true(a.kernel_wait_limit == b.kernel_wait_limit);
    assert_string_equal(a.advice, b.advice);
}

// `options` say what the choices do.
template <Platform platform, auto... choices>
void compare_with_run_time(const BindOptions &options, bool allow_observed) {
    const auto asked = plan_for(platform, options, allow_observed);
    assert_int_equal(static_cast<bool>(asked), (can_plan<platform, choices...>));
    if constexpr (can_plan<platform, choices...>) {
        constexpr StaticPlan plan = static_plan<platform, choices...>();
        assert_same(plan, *asked);
        assert_same(plan, *plan_for(platform, plan.options(), allow_observed));
    }
}

template <auto... choices>
void compare_everywhere(const BindOptions &options, bool allow_observed = false) {
    compare_with_run_time<Platform::generic_opencl, choices...>(options, allow_observed);
    compare_with_run_time<Platform::generic_cuda, choices...>(options, allow_observed);
    compare_with_run_time<Platform::raptor_lake, choices...>(options, allow_observed);
    compare_with_run_time<Platform::lunar_lake, choices...>(options, allow_observed);
    compare_with_run_time<Platform::orin, choices...>(options, allow_observed);
    compare_with_run_time<Platform::spark, choices...>(options, allow_observed);
}

inline void static_plans_are_the_librarys(void **) {
    static_assert(static_plan<Platform::orin, Access::reread, Scope::kernel_boundary>().route ==
                  Route::managed);
    static_assert(!can_plan<Platform::lunar_lake, Scope::running_kernel>);
    compare_everywhere<>({});
    compare_everywhere<Scope::running_kernel>({{{}, Scope::running_kernel}});
    compare_everywhere<Evidence::observed, Access::reread, Direction::to_gpu>(
        {{Direction::to_gpu, {}, Access::reread}}, true);
    compare_everywhere<Route::pinned, CpuCache::write_combined>(
        {{}, Route::pinned, {{}, CpuCache::write_combined}});
    compare_everywhere<PageSize::huge_2m, GpuCache::uncached, Coherency::one_way>(
        {{}, {}, {PageSize::huge_2m, {}, GpuCache::uncached, Coherency::one_way}});
    compare_everywhere<ExportKind::memfd>({{}, {}, {}, 0, false, ExportKind::memfd});
}

inline int run() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(timeouts_are_the_least_that_is_long_enough),
        cmocka_unit_test(deadlines_count_from_now),
        cmocka_unit_test(a_failure_keeps_its_own_message),
        cmocka_unit_test(a_missing_value_is_raised),
        cmocka_unit_test(check_gives_the_value_or_names_the_place),
        cmocka_unit_test(values_have_the_c_names),
        cmocka_unit_test(static_plans_are_the_librarys),
    };
    return cmocka_run_group_tests_name("values", tests, nullptr, nullptr);
}

} // namespace test::values
