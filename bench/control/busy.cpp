// SPDX-License-Identifier: Apache-2.0
// roundtrip/busy-...: the tail of the 64-byte round trip while something else takes the machine.
#include <thread>

#include "harness/background.h"
#include "resident.h"
#include "transfer/copiers.h"

namespace bench {
namespace {

// Back to back, a stall counts as one sample however long it is. So the mean and the worst are given too.
void add_tail(Row &row, const std::string &prefix, const Timing &timing) {
    row.figures.emplace_back(prefix + "samples", timing.samples);
    row.figures.emplace_back(prefix + "mean_us", timing.mean * 1e6);
    row.figures.emplace_back(prefix + "worst_us", timing.worst * 1e6);
}

// `disturbed(prefix, time)` calls `time` under the load.
template <typename Disturbed>
void time_round_trips(Row &row, const Disturbed &disturbed) {
    // For a time and not a count, which could be over within one slice of the scheduler's.
    const Exchanges exchanges{.size = 64, .seconds = row.quick ? 0.02 : 2};
    over_channels(row, {64, 1}, Calls::relaxed, true); // builds the kernel in peace
    row.note = "64 bytes, _relaxed calls, single_sender; the CPU time includes the load's";
    disturbed("", [&] { row.result = over_channels(row, exchanges, Calls::relaxed, true); });
    add_tail(row, "", *row.result);
    disturbed("baseline_", [&] {
        if (svm_baseline::available(row))
            row.baseline = svm_baseline::resident_kernel(row, exchanges);
        else if (!row.on_cuda())
            row.baseline = launch_and_finish(row, exchanges);
        ON_CUDA(row, row.baseline = cuda_baseline::resident_kernel(exchanges);)
    });
    add_tail(row, "baseline_", row.baseline->timing);
}

void busy_cpu(Row &row) {
    const unsigned threads = std::thread::hardware_concurrency();
    row.figures.emplace_back("busy_threads", threads);
    time_round_trips(row, [&](const std::string &, const auto &time) {
        const Background spinners(threads, [] { spin_for(1e-3); });
        time();
    });
}

// Short kernels, one after another, copy between two buffers that no cache holds. Each must end by itself,
// since the driver's frees and module loads wait for them.
void busy_device(Row &row) {
    const uint64_t size = row.pick(256, 1) * mib;
    const bool cpu = row.device.kind == UMSH_DEVICE_CPU;
    const uint32_t groups = cpu ? 16 : 1024;
    const uint32_t laps = cpu ? 1 : 8; // between waits, which leave a GPU idle
    transfer::GpuCopier copier(row, transfer::Access::write, size);
    const transfer::GpuBuffer other(row, size);
    launch::Queue queue(row.context);
    const launch::Argument buffers[] = {copier.own.argument(), other.argument()};
    for (const launch::Argument &buffer : buffers)
        if (buffer.memory != nullptr)
            check(umsh_hand_to_gpu(buffer.memory, 0, UMSH_WHOLE, queue.handle()));
    const auto pass = [&] {
        for (uint32_t copy = 0; copy < 2 * laps; ++copy)
            copier.program.launch_on(queue, "read_alone", groups, copier.threads, buffers[copy % 2],
                                     buffers[1 - copy % 2], size);
        queue.finish();
    };
    const double gigabytes = 4e-9 * laps * static_cast<double>(size); // read and written in a pass
    row.figures.emplace_back("load_alone_gb_per_s", gigabytes / measure(3, pass).median);

    time_round_trips(row, [&](const std::string &prefix, const auto &time) {
        const double start = now();
        Background load(1, pass);
        time();
        const auto passes = static_cast<double>(load.passes());
        row.figures.emplace_back(prefix + "load_gb_per_s", gigabytes * passes / (now() - start));
        load.finish();
        if (passes < 3)
            skip("a second kernel hardly ran beside the resident one, so there was no load");
    });
    copier.plain_copy();
    copier.verify();
}

const Rows rows([] {
    add("roundtrip/busy-cpu", busy_cpu);
    add("roundtrip/busy-device", busy_device);
});

} // namespace
} // namespace bench
