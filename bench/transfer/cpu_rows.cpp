// SPDX-License-Identifier: Apache-2.0
// cpu/...: the CPU's reads and writes under the default plan.
#include <algorithm>
#include <numeric>
#include <thread>

#include "transfer/copiers.h"

namespace transfer {
namespace {

// Alternates between the two, since at these sizes the machine's mood matters more than the method.
template <typename Ours, typename Theirs>
void race(bench::Row &row, size_t size, const char *baseline, CpuCopier &copier, Ours ours, Theirs theirs) {
    const size_t batch = std::max<size_t>(1, mib / 8 / size);
    const size_t samples = std::clamp<size_t>(row.pick(256, 8) * mib / (size * batch), 3, 200);
    std::vector<bench::Timing> our_turns;
    std::vector<bench::Timing> their_turns;
    for (size_t turn = 0; turn < row.pick(3, 1); ++turn) {
        our_turns.push_back(bench::measure_batches(samples, batch, ours));
        copier.verify();
        their_turns.push_back(bench::measure_batches(samples, batch, theirs));
        copier.verify();
    }
    const auto middle = [](std::vector<bench::Timing> &turns) {
        std::sort(turns.begin(), turns.end(), [](auto &a, auto &b) { return a.median < b.median; });
        return turns[turns.size() / 2];
    };
    row.unit = size < mib ? bench::nanoseconds : bench::gigabytes_per_second(size);
    row.result = middle(our_turns);
    row.baseline = {baseline, middle(their_turns)};
}

size_t size_for(bench::Row &row, size_t full) {
    const size_t size = row.pick(full, std::min(full, 4 * mib));
    if (size != full)
        row.note = bench::size_name(size) + " in a quick run";
    return size;
}

void one_thread(bench::Row &row, Access access, size_t full) {
    const size_t size = size_for(row, full);
    CpuCopier copier(row.context, access, size);
    race(
        row, size, "memcpy", copier, [&] { copier.copy(); }, [&] { copier.plain_copy(); });
}

void many_threads(bench::Row &row, Access access, size_t full) {
    const size_t size = size_for(row, full);
    const uint32_t threads = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
    CpuCopier copier(row.context, access, size);
    race(
        row, size, "memcpy on as many threads", copier, [&] { copier.copy(0, threads); },
        [&] { copier.plain_copy(threads); });
    row.figures.emplace_back("threads", threads);
}

// Results are mostly read in place, which write-combined memory would make a hundred times slower.
void read_back(bench::Row &row) {
    const size_t size = size_for(row, 256 * mib);
    const size_t words = size / sizeof(uint64_t);
    const umsh_bind_options options{sizeof options, {.direction = UMSH_TO_CPU}};
    const auto binding = launch::bind(row.context, size, &options);
    std::vector<uint64_t> heap(words);
    const auto time_sum = [&](uint64_t *data, uint64_t &sum) {
        fill_pattern(data, size);
        return bench::measure(row.pick(9, 3), [&] {
            sum = std::accumulate(data, data + words, uint64_t{0});
            bench::keep(sum);
        });
    };
    uint64_t our_sum = 0;
    uint64_t their_sum = 1;
    row.unit = bench::gigabytes_per_second(size);
    row.result = time_sum(launch::host<uint64_t>(binding), our_sum);
    row.baseline = {"the same loop on heap memory", time_sum(heap.data(), their_sum)};
    bench::require(our_sum == their_sum, "the sums differ");
}

const bench::Rows rows([] {
    for (const Access access : {Access::read, Access::write}) {
        const std::string prefix = access == Access::read ? "cpu/read/" : "cpu/write/";
        for (const size_t size : {size_t{64}, size_t{4096}, mib, 64 * mib, 1024 * mib})
            bench::add(prefix + bench::size_name(size),
                       [=](bench::Row &row) { one_thread(row, access, size); });
        for (const size_t size : {64 * mib, 1024 * mib})
            bench::add(prefix + bench::size_name(size) + "/threads",
                       [=](bench::Row &row) { many_threads(row, access, size); });
    }
    bench::add("cpu/in-place", read_back);
});

} // namespace
} // namespace transfer
