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

launch::Owner<umsh_context> open_without_pool(const Row &row) {
    umsh_open_options options = row.options;
    options.pool_limit = UMSH_NO_POOL;
    return launch::make<umsh_context>(umsh_open, &options);
}

void check_with_kernel(umsh_context *context, size_t size) {
    launch::Program program(context, bind_kernels);
    const Memory memory = launch::bind(context, size);
    auto *bytes = launch::host<uint8_t>(memory);
    bytes[size - 1] = 0;
    bytes[0] = 0x5a;
    program.run("first_to_last", 1, 1, memory, uint64_t{size});
    require(bytes[size - 1] == 0xa5, "a kernel does not share both ends of the binding");
}

class Binder final : public Allocator {
public:
    explicit Binder(umsh_context *context) : context_(context) {}

    void *allocate(size_t size) override { return launch::bind(context_, size).release(); }
    void release(void *allocation, size_t /*size*/) override {
        umsh_unbind(static_cast<umsh_memory *>(allocation));
    }

private:
    umsh_context *context_;
};

template <typename Time>
void time_methods(Row &row, const std::vector<Method> &methods, const Time &time) {
    for (const Method &method : methods) {
        NamedTiming timing{method.name, time(method)};
        if (row.baseline)
            row.for_scale.push_back(std::move(timing));
        else
            row.baseline = std::move(timing);
    }
}

template <typename Time>
void time_beside_the_vendors_pool(Row &row, size_t size, const std::vector<Method> &methods,
                                  const Time &time) {
    row.unit = nanoseconds;
    check_with_kernel(row.context, size);
    row.result = time(Method{"", [&] { return std::make_unique<Binder>(row.context); }});
    require(launch::usage(row.context).bindings == 0, "a binding was left behind");
    time_methods(row, methods, time);
}

void cold(Row &row, size_t size) {
    if (row.quick && size > 64 * mib)
        skip("too large for --quick");
    const size_t samples = row.pick(std::clamp<size_t>(gib / size, 5, 300), 3);
    const auto context = open_without_pool(row);
    check_with_kernel(context.get(), size);
    row.result = measure(samples, [&] {
        launch::bind(context.get(), size);
        check(umsh_trim(context.get(), 0)); // waits for whatever was deferred
    });
    const umsh_usage_report left = launch::usage(context.get());
    require(left.bound + left.pooled + left.awaiting_release == 0, "memory was left behind");
    if (!row.on_cuda() && size < 32 * mib)
        row.note = "malloc keeps the baseline warm";
    time_methods(row, cold_methods(row, size), [&](const Method &method) {
        const auto allocator = method.open();
        return measure(samples, [&] { allocator->cycle(size); });
    });
}

// One cycle's time on the slowest of `threads` threads, while all of them run it.
Timing time_on_threads(unsigned threads, size_t samples, const Method &method, size_t size) {
    constexpr size_t batch = 200;
    std::atomic<unsigned> ready{0};
    std::atomic<unsigned> done{0};
    const auto run = [&] {
        try {
            const auto allocator = method.open();
            const auto cycle = [&] { allocator->cycle(size); };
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
    time_beside_the_vendors_pool(row, size, warm_methods(row), [&](const Method &method) {
        return time_on_threads(threads, row.pick(200 / threads, 10), method, size);
    });
}

// Each operation replaces a random one of `count` live allocations by one of a random size.
void churn(Row &row, size_t count, unsigned largest_bits) {
    // PoCL searches a list of its allocations, so that its baseline would take minutes.
    const auto methods = row.on_cuda() || count < 1000 ? warm_methods(row) : std::vector<Method>{};
    time_beside_the_vendors_pool(row, size_t{1} << largest_bits, methods, [&](const Method &method) {
        const auto allocator = method.open();
        std::mt19937_64 random(1);
        const auto allocate = [&] {
            const size_t size = random() % (size_t{2} << random() % largest_bits) + 1;
            return std::pair(allocator->allocate(size), size);
        };
        std::vector<std::pair<void *, size_t>> live(row.pick(count, count / 10));
        std::generate(live.begin(), live.end(), allocate);
        const Timing timing = measure_batches(row.pick(300, 20), 200, [&] {
            auto &slot = live[random() % live.size()];
            allocator->release(slot.first, slot.second);
            slot = allocate();
        });
        for (const auto &[allocation, size] : live)
            allocator->release(allocation, size);
        return timing;
    });
}

// The vendor's free has no figure here: it would wait for the kernel.
void unbind_beside_a_kernel(Row &row) {
    const auto context = open_without_pool(row);
    const auto started = launch::make<umsh_signal>(umsh_signal_create, context.get(), UMSH_TO_CPU, nullptr);
    const auto stop = launch::make<umsh_signal>(umsh_signal_create, context.get(), UMSH_TO_GPU, nullptr);
    std::vector<Memory> live(row.pick(32, 4));
    for (size_t index = 0; index < live.size(); ++index)
        live[index] = launch::bind(context.get(), row.pick(index < 2 ? gib : 4 * kib << index % 15, 8 * mib));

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
    row.result = summarize(seconds, cpu_seconds() - cpu_start);
    row.figures = {{"longest_us", row.result->worst * 1e6}};
    const bool still_running = !program.done();
    check(umsh_set(stop.get(), 1));
    require(still_running, "an unbind waited for the kernel");
}

const Rows rows([] {
    for (const size_t size : {4 * kib, 2 * mib, 64 * mib, gib})
        add("bind/cold/" + size_name(size), [=](Row &row) { cold(row, size); });
    for (const size_t size : {4 * kib, 2 * mib}) {
        add("bind/pooled/" + size_name(size), [=](Row &row) { pooled(row, size, 1); });
        add("bind/pooled/" + size_name(size) + "/8-threads", [=](Row &row) { pooled(row, size, 8); });
    }
    for (const size_t size : {1U, 4097U, 1'000'003U, 50'000'017U}) {
        add("bind/odd/cold/" + size_name(size), [=](Row &row) { cold(row, size); });
        if (size < 2 * mib) // Above that, a round of the vendor's takes too long.
            add("bind/odd/pooled/" + size_name(size), [=](Row &row) { pooled(row, size, 1); });
    }
    add("bind/pooled/mixed", [](Row &row) { churn(row, 256, 22); });
    add("bind/pooled/100000-live", [](Row &row) { churn(row, 100'000, 13); });
    add("bind/unbind-beside-kernel", unbind_beside_a_kernel);
});

} // namespace
} // namespace bench
