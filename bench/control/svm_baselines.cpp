// SPDX-License-Identifier: Apache-2.0
// libumsh only allocates for these, with clSVMAlloc, and launches them.
#include "by_hand.h"
#include "resident.h"

namespace bench::svm_baseline {
namespace {

constexpr by_hand::Wait wait = by_hand::Wait::naps;
constexpr umsh_bind_options svm{.struct_size = sizeof svm,
                                .purpose = {.scope = UMSH_SCOPE_RUNNING_KERNEL},
                                .route = UMSH_ROUTE_FINE_SVM,
                                .zeroed = 1};

Memory words_of(const Row &row, size_t count) {
    return launch::bind(row.context, count * sizeof(uint64_t), &svm);
}

// Calls `time(flags, request, reply)` while a kernel answers requests of `size` bytes.
template <typename Time>
Timing served(const Row &row, size_t size, const Time &time) {
    const auto units = static_cast<uint32_t>((size + 15) / 16);
    const Memory words = words_of(row, 2 * LINE);
    const Memory request = words_of(row, 2 * units + 1);
    const Memory reply = words_of(row, 2 * units + 1);
    launch::Program program(row.context, control_kernels);
    by_hand::Flags<wait> flags{launch::host<uint64_t>(words)};
    program.launch("svm_serve", 1, 1, words, request, reply, units);
    return time(flags, launch::host<void>(request), launch::host<void>(reply));
}

} // namespace

bool available(const Row &row) {
    umsh_plan_report plan{sizeof plan};
    return umsh_plan(row.context, &svm, &plan) == UMSH_OK && plan.evidence == UMSH_EVIDENCE_GUARANTEED;
}

NamedTiming resident_kernel(const Row &row, const Exchanges &exchanges) {
    return {"resident kernel, SVM atomic flag and payload",
            served(row, exchanges.size, [&](by_hand::Flags<wait> &flags, void *request, const void *reply) {
                return exchanges.time_through(request, reply, [&] { flags.there_and_back(); });
            })};
}

NamedTiming flag_round_trip(const Row &row, const Exchanges &exchanges) {
    return {"resident kernel, SVM atomic flag",
            served(row, 0, [&](by_hand::Flags<wait> &flags, void *, const void *) {
                return exchanges.pace([&] { flags.there_and_back(); });
            })};
}

NamedTiming claiming_queue(const Row &row, const Flood &flood) {
    const Memory slots = words_of(row, 2 * RING_SLOTS);
    const Memory indexes = words_of(row, 2 * LINE);
    launch::Program program(row.context, control_kernels);
    program.launch("svm_push", flood.blocks(), flood.threads_per_block(), slots, indexes, flood.senders,
                   flood.each_in_all());
    return {"SVM queue, a release store a message",
            by_hand::take_flood<wait>(flood, launch::host<Message>(slots), *launch::host<uint64_t>(indexes))};
}

NamedTiming batched_ring(const Row &row, const Feed &feed) {
    const Memory slots = words_of(row, 2 * RING_SLOTS);
    const Memory indexes = words_of(row, 2 * LINE);
    const Memory sum = words_of(row, 1);
    launch::Program program(row.context, control_kernels);
    program.launch("svm_drain", 1, 1, slots, indexes, uint64_t{calls_for(feed.samples) * feed.per_sample()},
                   sum);
    return {"SVM ring, drained in batches", by_hand::feed_ring<wait>(feed, launch::host<Message>(slots),
                                                                     launch::host<uint64_t>(indexes), 1, [&] {
                                                                         program.finish();
                                                                         return launch::host<uint64_t>(sum);
                                                                     })};
}

ContestResult peterson(const Row &row, const Contest &contest) {
    const Memory flags = words_of(row, 3 * LINE);
    const Memory tickets = words_of(row, 2 * LINE);
    const Memory words = words_of(row, LOCK_WORDS);
    launch::Program program(row.context, control_kernels);
    return by_hand::peterson<wait>(
        contest, launch::host<uint64_t>(flags), launch::host<uint64_t>(words), [&] {
            program.launch("svm_contend", contest.warps, 1, flags, tickets, words, contest.each);
            program.finish();
        });
}

} // namespace bench::svm_baseline
