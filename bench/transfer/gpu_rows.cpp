// SPDX-License-Identifier: Apache-2.0
// gpu/...: a kernel's reads and writes under the default plan.
#include <numeric>

#include "launch/vendor.h"
#include "transfer/copiers.h"

namespace transfer {
namespace {

#ifdef HAVE_CUDA
bench::Timing time_copy_engine(GpuCopier &copier, Access access, size_t size, size_t samples) {
    const std::shared_ptr<void> owner = launch::cuda_pinned(size, 0);
    void *pinned = owner.get();
    if (access == Access::read)
        fill_pattern(pinned, size);
    auto *stream = static_cast<CUstream>(copier.program.queue().handle());
    const bench::Timing timing = bench::measure(samples, [&] {
        if (access == Access::read)
            CUDA_CALL(cuMemcpyHtoDAsync, copier.own.address, pinned, size, stream);
        else
            CUDA_CALL(cuMemcpyDtoHAsync, pinned, copier.own.address, size, stream);
        copier.program.finish();
    });
    bench::require(holds_pattern(pinned, size), "the driver's copy differs from its source");
    return timing;
}
#endif

void stream(bench::Row &row, Access access, size_t full) {
    const size_t size = row.pick(full, mib);
    const size_t samples = row.pick(size > mib ? 11 : 201, 3);
    GpuCopier copier(row, access, size);
    row.unit = bench::gigabytes_per_second(size);
    row.note = bench::size_name(size) + ", " +
               (access == Access::read ? umsh_read_mode_name(copier.plan.gpu_read)
                                       : umsh_write_mode_name(copier.plan.gpu_write));
    row.result = bench::measure(samples, [&] { copier.copy(copier.planned_mode()); });
    copier.verify();
    row.baseline = {"a plain copy kernel", bench::measure(samples, [&] { copier.plain_copy(); })};
    copier.verify();
#ifdef HAVE_CUDA
    if (row.on_cuda()) {
        row.for_scale.push_back(*row.baseline);
        copier.hand_over = true;
        row.for_scale.push_back({"between the hand-over calls, which sleep",
                                 bench::measure(samples, [&] { copier.copy(copier.planned_mode()); })});
        row.baseline = {"pinned cudaMemcpy", time_copy_engine(copier, access, size, samples)};
    }
#endif
}

// Shows what the plan's advice is about: where the GPU cannot cache a binding, staging wins by far.
void reread(bench::Row &row) {
    const uint64_t size = mib;
    const auto passes = static_cast<uint32_t>(row.pick(64, 4));
    GpuCopier copier(row, Access::read, size, UMSH_ACCESS_REREAD);
    const size_t threads = size_t{copier.groups} * copier.threads;
    const auto sums = launch::bind(row.context, threads * sizeof(uint64_t));
    const auto *words = launch::host<uint64_t>(copier.shared);
    const uint64_t expected = passes * std::accumulate(words, words + size / sizeof *words, uint64_t{0});

    const auto time_passes = [&](const launch::Argument &data, bool staged) {
        auto *parts = launch::host<uint64_t>(sums);
        std::fill_n(parts, threads, 0);
        const bench::Timing timing = bench::measure(row.pick(21, 3), [&] {
            if (staged)
                copier.plain_copy();
            copier.program.run("sum_passes", copier.groups, copier.threads, data, size, passes, sums);
        });
        bench::require(std::accumulate(parts, parts + threads, uint64_t{0}) == expected, "the sum is wrong");
        return timing;
    };
    row.unit = bench::gigabytes_per_second(size * passes);
    row.result = time_passes(copier.shared, false);
    row.baseline = {"one copy to device memory, then the same passes",
                    time_passes(copier.own.argument(), true)};
    row.note = *copier.plan.advice != '\0' ? "the plan advises staging" : "the plan advises sharing";
}

const bench::Rows rows([] {
    for (const Access access : {Access::read, Access::write}) {
        const std::string name = access == Access::read ? "gpu/read" : "gpu/write";
        bench::add(name, [=](bench::Row &row) { stream(row, access, 256 * mib); });
        bench::add(name + "/1M", [=](bench::Row &row) { stream(row, access, mib); });
    }
    bench::add("gpu/reread", reread);
});

} // namespace
} // namespace transfer
