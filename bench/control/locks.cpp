// SPDX-License-Identifier: Apache-2.0
// A counter that both sides raise under a mutex.
#include "resident.h"

namespace bench {
namespace {

void add_figures(Row &row, const std::string &prefix, const ContestResult &result) {
    row.figures.emplace_back(prefix + "cpu_share", result.cpu_share);
    row.figures.emplace_back(prefix + "cpu_worst_wait_us", result.cpu_worst_wait_us);
    if (row.on_cuda())
        row.figures.emplace_back(prefix + "gpu_worst_wait_us", result.gpu_worst_wait_us);
}

void time_contest(Row &row, uint32_t cpu_threads, uint32_t warps) {
    const Contest contest{cpu_threads, warps, static_cast<uint32_t>(row.pick(8192, 256) / warps),
                          row.pick(7, 2)};
    row.note = "time per GPU section, while the CPU competes";
    const auto mutex = launch::make<umsh_mutex>(umsh_mutex_create, row.context, nullptr);
    const auto words = launch::bind(row.context, LOCK_WORDS * sizeof(uint64_t));
    launch::Program program(row.context, control_kernels);
    const ContestResult ours = contest.time(
        launch::host<uint64_t>(words), [&] { check(umsh_lock(mutex.get(), PATIENCE_NS)); },
        [&] { check(umsh_unlock(mutex.get())); },
        [&] {
            program.launch("contend", warps, 1, mutex, words, contest.each);
            program.finish();
        });
    row.result = ours.gpu_section;
    add_figures(row, "", ours);
    const auto record_baseline = [&](const char *name, const ContestResult &theirs) {
        row.baseline = {name, theirs.gpu_section};
        add_figures(row, "baseline_", theirs);
    };
    if (svm_baseline::available(row))
        record_baseline("Peterson's lock on SVM seq_cst", svm_baseline::peterson(row, contest));
    ON_CUDA(row, record_baseline("Peterson's lock on libcu++ seq_cst", cuda_baseline::peterson(contest));)
}

const Rows rows([] {
    add("lock/1x1", [](Row &row) { time_contest(row, 1, 1); });
    add("lock/4x128", [](Row &row) { time_contest(row, 4, 128); });
});

} // namespace
} // namespace bench
