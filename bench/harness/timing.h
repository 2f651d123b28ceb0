// SPDX-License-Identifier: Apache-2.0
// Times code. Each function first runs its body untimed, once or a tenth as often, to warm it up.
#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <vector>

namespace bench {

// Seconds for one operation.
struct Timing {
    double median = 0;
    double p99 = 0;
    double p999 = 0;
    double cpu = 0; // The mean, over all of the process's threads.
    double mean = 0;
    double worst = 0;
    size_t samples = 0;
};

inline double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double cpu_seconds();

inline void spin_for(double seconds) {
    for (const double end = now() + seconds; now() < end;) {
    }
}

// For samples taken by other means. `cpu` is the CPU time that all of them took together.
Timing summarize(std::vector<double> seconds, double cpu);

// For a body that did `operations` operations a call.
Timing per_operation(Timing timing, double operations);

// Samples that are taken one by one, with other work between them.
struct Samples {
    template <typename Body>
    void take(Body &&body) {
        const double cpu_start = cpu_seconds();
        const double start = now();
        body();
        const double end = now();
        cpu += cpu_seconds() - cpu_start;
        seconds.push_back(end - start);
    }

    Timing timing() const { return summarize(seconds, cpu); }

    std::vector<double> seconds;
    double cpu = 0;
};

// Keeps the compiler from dropping the work behind `value`.
template <typename T>
void keep(const T &value) {
    asm volatile("" : : "r"(&value) : "memory");
}

// How often a body is called for `samples` samples, for a kernel that must be told.
inline size_t calls_for(size_t samples) {
    return samples + samples / 10 + 1;
}

// Times `body` back to back.
template <typename Body>
Timing measure(size_t samples, Body &&body) {
    std::vector<double> seconds(samples);
    for (size_t call = samples; call < calls_for(samples); ++call)
        body();
    const double cpu_start = cpu_seconds();
    double start = now();
    for (double &sample : seconds) {
        body();
        const double end = now();
        sample = end - start;
        start = end;
    }
    return summarize(std::move(seconds), cpu_seconds() - cpu_start);
}

// Times `body` back to back until `duration` seconds have passed.
template <typename Body>
Timing measure_for(double duration, Body &&body) {
    std::deque<double> seconds; // grows without a pause to copy
    body();
    const double cpu_start = cpu_seconds();
    for (double start = now(), last = start + duration; start < last;) {
        body();
        const double end = now();
        seconds.push_back(end - start);
        start = end;
    }
    const double cpu = cpu_seconds() - cpu_start;
    return summarize({seconds.begin(), seconds.end()}, cpu);
}

// For a body too short for the clock: each sample is the mean of `batch` calls.
template <typename Body>
Timing measure_batches(size_t samples, size_t batch, Body &&body) {
    const auto run_batch = [&] {
        for (size_t call = 0; call < batch; ++call)
            body();
    };
    return per_operation(measure(samples, run_batch), static_cast<double>(batch));
}

// Runs `prepare`, untimed, before each `body`: a pause, a check of the last result, or dropping a cache.
template <typename Prepare, typename Body>
Timing measure_prepared(size_t samples, Prepare &&prepare, Body &&body) {
    for (size_t call = samples; call < calls_for(samples); ++call) {
        prepare();
        body();
    }
    Samples taken;
    taken.seconds.reserve(samples);
    while (taken.seconds.size() < samples) {
        prepare();
        taken.take(body);
    }
    return taken.timing();
}

} // namespace bench
