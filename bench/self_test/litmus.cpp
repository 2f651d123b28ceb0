// SPDX-License-Identifier: Apache-2.0
// Whether writes cross, and in which order.
#include <algorithm>
#include <random>

#include <umsh/device/port.h>
#include <umsh/policy.h>

#include "self_test/burst.h"

namespace self_test {

Tally cross_boundaries(const Burst &burst, umsh_route route) {
    const auto memory = burst.bind(UMSH_SCOPE_KERNEL_BOUNDARY, route);
    return burst.repeat([&](uint64_t round) {
        *launch::host<Payload>(memory) = payload_of(round);
        burst.program.run("answer_once", 1, 1, memory);
        return is_answer(launch::host<Payload>(memory)[1], round);
    });
}

// Whoever sees the signal must see the payload that was written before it.
Tally pass_messages(const Burst &burst, umsh_route route, bool ordered) {
    const auto asked = burst.signal(UMSH_TO_GPU);
    const auto answered = burst.signal(UMSH_TO_CPU);
    const auto memory = burst.bind(UMSH_SCOPE_RUNNING_KERNEL, route);
    const KernelStopper stopper{asked.get(), burst.program.queue()};
    burst.program.launch("pass_messages", 1, 1, asked, answered, memory, uint32_t{ordered});
    return burst.repeat([&](uint64_t round) {
        Payload payload = payload_of(round);
        check(umsh_write(memory.get(), 0, payload.data(), sizeof payload, nullptr));
        check((ordered ? umsh_set : umsh_set_relaxed)(asked.get(), round));
        check((ordered ? umsh_wait : umsh_wait_relaxed)(answered.get(), round, PATIENCE));
        check(umsh_read(memory.get(), sizeof payload, payload.data(), sizeof payload, nullptr));
        return is_answer(payload, round);
    });
}

// Each side stores its word, then loads the other's. The mutex relies on at least one seeing the other.
Tally buffer_stores(const Burst &burst, bool ordered) {
    launch::make<umsh_mutex>(umsh_mutex_create, burst.context, nullptr); // Without one there is no claim.
    const auto go = burst.signal(UMSH_TO_GPU);
    const auto cpu_word = burst.signal(UMSH_TO_GPU);
    const auto gpu_word = burst.signal(UMSH_TO_CPU);
    const auto report = burst.signal(UMSH_TO_CPU);
    const KernelStopper stopper{go.get(), burst.program.queue()};
    burst.program.launch("buffer_stores", 1, 1, go, cpu_word, gpu_word, report, uint32_t{ordered});

    std::minstd_rand random;
    double fastest_round = 20e-6;
    return burst.repeat([&](uint64_t round) {
        // The kernel's store comes at some point of a round. Random delays make the two meet.
        const double start = bench::now();
        const double store_at = start + std::uniform_real_distribution<>(0, fastest_round)(random);
        check(umsh_set(go.get(), round));
        while (bench::now() < store_at) {
        }
        check(umsh_set_relaxed(cpu_word.get(), round));
        if (ordered)
            umsh_port_seq_cst();
        uint64_t seen = 0;
        check(umsh_signal_value(gpu_word.get(), &seen));

        uint64_t reported = 0;
        check(umsh_wait(report.get(), 2 * round, PATIENCE));
        check(umsh_signal_value(report.get(), &reported));
        fastest_round = std::min(fastest_round, bench::now() - start);
        return seen == round || reported % 2 == 1;
    });
}

} // namespace self_test
