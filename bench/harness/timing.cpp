// SPDX-License-Identifier: Apache-2.0
#include "harness/timing.h"

#include <algorithm>
#include <ctime>
#include <numeric>
#include <stdexcept>

namespace bench {

double cpu_seconds() {
    timespec time{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

Timing summarize(std::vector<double> seconds, double cpu) {
    if (seconds.empty())
        throw std::logic_error("a timing needs at least one sample");
    std::sort(seconds.begin(), seconds.end());
    const size_t count = seconds.size();
    const auto nearest_rank = [&](size_t per_mille) { return seconds[(count * per_mille + 999) / 1000 - 1]; };
    const double median = (seconds[(count - 1) / 2] + seconds[count / 2]) / 2;
    const auto samples = static_cast<double>(count);
    const double mean = std::accumulate(seconds.begin(), seconds.end(), 0.0) / samples;
    return {median, nearest_rank(990), nearest_rank(999), cpu / samples, mean, seconds.back(), count};
}

Timing per_operation(Timing timing, double operations) {
    for (double *time : {&timing.median, &timing.p99, &timing.p999, &timing.cpu, &timing.mean, &timing.worst})
        *time /= operations;
    return timing;
}

} // namespace bench
