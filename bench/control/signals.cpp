// SPDX-License-Identifier: Apache-2.0
// Taking turns with no payload: signals and tokens.
#include "resident.h"

namespace bench {
namespace {

launch::Owner<umsh_signal> make_signal(const Row &row, umsh_direction direction,
                                       umsh_scope scope = UMSH_SCOPE_DEFAULT) {
    const umsh_signal_options options{sizeof options, scope};
    return launch::make<umsh_signal>(umsh_signal_create, row.context, direction, &options);
}

Exchanges turns(const Row &row) {
    return {4, row.pick(20000, 1000)};
}

Timing signal_round_trip(const Row &row) {
    const auto ping = make_signal(row, UMSH_TO_GPU);
    const auto pong = make_signal(row, UMSH_TO_CPU);
    launch::Program program(row.context, control_kernels);
    const launch::KernelStopper stopper{ping.get(), program.queue()};
    program.launch("echo_signal", 1, 1, ping, pong);
    uint64_t round = 0;
    return turns(row).pace([&] {
        check(umsh_set(ping.get(), ++round));
        check(umsh_wait(pong.get(), round, PATIENCE_NS));
    });
}

void time_signal(Row &row) {
    row.result = signal_round_trip(row);
    if (!row.on_cuda())
        row.baseline = launch_and_finish(row, turns(row));
    if (svm_baseline::available(row))
        row.for_scale.push_back(svm_baseline::flag_round_trip(row, turns(row)));
    ON_CUDA(row, {
        NamedTiming spin{"libcu++ spin", flag_round_trip(turns(row), cuda_baseline::Flag::spin)};
        NamedTiming wait{"libcu++ wait/notify",
                         flag_round_trip(turns(row), cuda_baseline::Flag::wait_notify)};
        const bool spin_wins = spin.timing.median < wait.timing.median;
        row.baseline = spin_wins ? spin : wait;
        row.for_scale.push_back(spin_wins ? wait : spin);
        row.for_scale.push_back(
            {"bare unordered flag", flag_round_trip(turns(row), cuda_baseline::Flag::unordered)});
    })
}

void time_queue_signal(Row &row) {
    const auto ping = make_signal(row, UMSH_TO_GPU, UMSH_SCOPE_KERNEL_BOUNDARY);
    const auto pong = make_signal(row, UMSH_TO_CPU, UMSH_SCOPE_KERNEL_BOUNDARY);
    const launch::Queue queue(row.context);
    uint64_t round = 0;
    const auto enqueue = [&] {
        check(umsh_enqueue_wait(ping.get(), ++round, queue.handle(), PATIENCE_NS));
        check(umsh_enqueue_set(pong.get(), round, queue.handle()));
    };
    row.note = "a queue's wait and set, enqueued beforehand";
    row.result = measure_prepared(row.pick(2000, 100), enqueue, [&] {
        check(umsh_set(ping.get(), round));
        check(umsh_wait(pong.get(), round, PATIENCE_NS));
    });
}

void time_token(Row &row) {
    row.baseline = {"libumsh's signal", signal_round_trip(row)};
    const auto token = launch::make<umsh_token>(umsh_token_create, row.context, UMSH_CPU, nullptr);
    launch::Program program(row.context, control_kernels);
    const launch::KernelStopper stopper{token.get(), program.queue()};
    program.launch("return_token", 1, 1, token);
    check(umsh_acquire(token.get(), 0));
    row.result = turns(row).pace([&] {
        check(umsh_release(token.get()));
        check(umsh_acquire(token.get(), PATIENCE_NS));
    });
}

void time_idle_wait(Row &row) {
    const auto silent = make_signal(row, UMSH_TO_CPU, UMSH_SCOPE_KERNEL_BOUNDARY);
    const uint64_t timeout_ns = row.pick(500, 100) * UMSH_MILLISECOND;
    row.unit = milliseconds;
    row.result = measure(1, [&] {
        require(umsh_wait(silent.get(), 1, timeout_ns) == UMSH_TIMEOUT, "the wait did not time out");
    });
    row.figures.emplace_back("percent_of_a_core", 100 * row.result->cpu / row.result->median);
}

const Rows rows([] {
    add("signal", time_signal);
    add("signal/queue", time_queue_signal);
    add("signal/idle", time_idle_wait);
    add("token", time_token);
});

} // namespace
} // namespace bench
