// SPDX-License-Identifier: Apache-2.0
// bind/...: what it costs to get shared memory and to give it back.
#include <algorithm>
#include <atomic>
#include <future>
#include <random>
#include <thread>

#include "allocators.h"

extern const launch::Kernels bind_kernels;

namespace bench {
namespace {

constexpr size_t kib = 1024;
constexpr size_t mib = 1024 * kib;

using Memory = launch::Owner<umsh_memory>;

launch::Owner<umsh_context> open_without_pool(const Row &row) {
    umsh_open_options options = row.options;
    options.pool_limit = UMSH_NONE;
    return launch::make<umsh_context>(umsh_open, &options);
}

umsh_usage_report usage(umsh_context *context) {
    umsh_usage_report report{sizeof report};
    check(umsh_usage_info(context, &report));
    return report;
}

void check_with_kernel(umsh_context *context, size_t size) {
    launch::Program program(context, bind_kernels);
    const Memory memory = launch::bind(context, size);
    auto *words = launch::host<uint64_t>(memory);
    const uint64_t count = size / sizeof *words;
    words[0] = size;
    words[count - 1] = 0;
    program.run("copy_first_to_last", 1, 1, memory, count);
    require(words[count - 1] == size, "a kernel does not share both ends of the binding");
}

template <typename Time>
void time_allocators(Row &row, const std::vector<Allocator> &allocators, const Time &time) {
    for (const Allocator &allocator : allocators) {
        NamedTiming timing{allocator.name, time(allocator)};
        if (row.baseline)
            row.for_scale.push_back(std::move(timing));
        else
            row.baseline = std::move(timing);
    }
}

void cold(Row &row, size_t size) {
    if (row.quick && size > 64 * mib)
        skip("too large for --quick");
    const size_t samples = row.pick(std::clamp<size_t>(1024 * mib / size, 5, 300), 3);
    const auto context = open_without_pool(row);
    check_with_kernel(context.get(), size);
    row.result = measure(samples, [&] {
        launch::bind(context.get(), size);
        check(umsh_trim(context.get(), 0)); // waits for whatever was deferred
    });
    const umsh_usage_report left = usage(context.get());
    require(left.bound + left.pooled + left.awaiting_release == 0, "memory was left behind");
    if (!row.on_cuda() && size < 32 * mib)
        row.note = "malloc may keep the baseline's pages";
    time_allocators(row, cold_allocators(row, size),
                    [&](const Allocator &allocator) { return measure(samples, allocator.prepare()); });
}

// One cycle's time on the slowest of `threads` threads, while all of them run it.
Timing time_on_threads(unsigned threads, size_t samples, const Allocator &allocator) {
    constexpr size_t batch = 200;
    std::atomic<unsigned> ready{0};
    std::atomic<unsigned> done{0};
    const auto run = [&] {
        try {
            const Cycle cycle = allocator.prepare();
            for (++ready; ready < threads && done == 0;)
                std::this_thread::yield();
            const Timing timing = measure_batches(samples, batch, cycle);
            for (++done; done < threads;)
                cycle();
            return timing;
        } catch (...) {
            done = threads;
            throw;
        }
    };
    std::vector<std::future<Timing>> results(threads);
    for (auto &result : results)
        result = std::async(std::launch::async, run);
    Timing slowest;
    for (auto &result : results)
        if (const Timing timing = result.get(); timing.median > slowest.median)
            slowest = timing;
    slowest.cpu /= threads;
    return slowest;
}

void pooled(Row &row, size_t size, unsigned threads) {
    const size_t samples = row.pick(200, 10);
    row.unit = nanoseconds;
    check_with_kernel(row.context, size);
    const Cycle cycle = [&] { launch::bind(row.context, size); };
    row.result = time_on_threads(threads, samples, {"", [&] { return cycle; }});
    require(usage(row.context).bindings == 0, "a binding was left behind");
    time_allocators(row, warm_allocators(row, size),
                    [&](const Allocator &allocator) { return time_on_threads(threads, samples, allocator); });
}

// Each operation replaces a random one of `count` live bindings by one of a random size.
void churn(Row &row, size_t count, unsigned largest_bits) {
    std::mt19937_64 random(1);
    std::vector<Memory> live(row.pick(count, count / 10));
    const auto replace = [&](Memory &memory) {
        memory.reset();
        memory = launch::bind(row.context, random() % (size_t{2} << random() % largest_bits) + 1);
    };
    std::for_each(live.begin(), live.end(), replace);
    row.unit = nanoseconds;
    row.result = measure_batches(row.pick(1000, 20), 200, [&] { replace(live[random() % live.size()]); });
    const umsh_usage_report report = usage(row.context);
    require(report.bindings == live.size(), "the count of live bindings is wrong");
    row.figures = {{"bound_mib", static_cast<double>(report.bound) / mib},
                   {"pooled_mib", static_cast<double>(report.pooled) / mib}};
    row.note = "baseline: 4K alone";
    time_allocators(row, warm_allocators(row, 4 * kib), [&](const Allocator &allocator) {
        return time_on_threads(1, row.pick(200, 10), allocator);
    });
}

// The vendor's free has no figure here: it would wait for the kernel.
void unbind_beside_a_kernel(Row &row) {
    const auto context = open_without_pool(row);
    const auto started = launch::make<umsh_signal>(umsh_signal_create, context.get(), UMSH_TO_CPU, nullptr);
    const auto stop = launch::make<umsh_signal>(umsh_signal_create, context.get(), UMSH_TO_GPU, nullptr);
    std::vector<Memory> live(row.pick(32, 4));
    for (size_t index = 0; index < live.size(); ++index)
        live[index] =
            launch::bind(context.get(), row.pick(index < 2 ? 1024 * mib : 4 * kib << index % 15, 8 * mib));

    launch::Program program(context.get(), bind_kernels);
    program.launch("stay", 1, 1, started, stop);
    check(umsh_wait(started.get(), 1, 10 * UMSH_SECOND));
    std::vector<double> seconds;
    const double cpu_start = cpu_seconds();
    for (Memory &memory : live) {
        const double start = now();
        memory.reset();
        seconds.push_back(now() - start);
    }
    row.figures = {{"longest_us", *std::max_element(seconds.begin(), seconds.end()) * 1e6}};
    row.result = summarize(seconds, cpu_seconds() - cpu_start);
    const bool still_running = !program.done();
    check(umsh_set(stop.get(), 1));
    require(still_running, "an unbind waited for the kernel");
}

const Rows rows([] {
    for (const size_t size : {4 * kib, 2 * mib, 64 * mib, 1024 * mib})
        add("bind/cold/" + size_name(size), [=](Row &row) { cold(row, size); });
    for (const size_t size : {4 * kib, 2 * mib}) {
        add("bind/pooled/" + size_name(size), [=](Row &row) { pooled(row, size, 1); });
        add("bind/pooled/" + size_name(size) + "/8-threads", [=](Row &row) { pooled(row, size, 8); });
    }
    add("bind/pooled/mixed", [](Row &row) { churn(row, 256, 22); });
    add("bind/pooled/100000-live", [](Row &row) { churn(row, 100'000, 13); });
    add("bind/unbind-beside-kernel", unbind_beside_a_kernel);
});

} // namespace
} // namespace bench
