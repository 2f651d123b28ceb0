// SPDX-License-Identifier: Apache-2.0
#include "wait.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "context.h"

namespace umsh {
namespace {

constexpr uint32_t spins_per_clock_read = 32;
constexpr uint32_t eager_spins = 256; // a pause takes 50 ns on some CPUs, which a quick answer would notice
constexpr uint64_t shortest_nap_ns = 10'000;
constexpr uint64_t longest_nap_ns = 4'000'000; // a wake-up costs up to 30 us in a virtual machine
constexpr uint64_t first_device_poll_ns = 100'000;
constexpr uint64_t longest_device_poll_gap_ns = 20'000'000;

void relax_cpu() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#else
#error "libumsh supports x86-64 and arm64"
#endif
}

} // namespace

uint64_t nap_ns(uint64_t waited_ns) {
    return std::clamp(waited_ns / 16, shortest_nap_ns, longest_nap_ns);
}

bool Wait::pause() {
    if (timeout_ns_ == 0)
        return false;
    if (!sleeping_ && spins_++ % spins_per_clock_read != 0) {
        if (spins_ > eager_spins)
            relax_cpu();
        return true;
    }
    if (began_ns_ == 0) {
        began_ns_ = now_ns();
        next_device_poll_ns_ = first_device_poll_ns;
        return true;
    }
    const uint64_t waited = now_ns() - began_ns_;
    // Also before giving up, so that a faulted kernel is not reported as a slow one.
    if (waited >= std::min(next_device_poll_ns_, timeout_ns_)) {
        context_.device->poll();
        next_device_poll_ns_ = waited + std::min(waited, longest_device_poll_gap_ns);
    }
    if (waited >= timeout_ns_)
        return false;
    if (const uint64_t seen = followed_ != nullptr ? __atomic_load_n(followed_, __ATOMIC_RELAXED) : 0;
        seen != last_seen_) {
        last_seen_ = seen;
        last_news_ns_ = waited;
    }
    const uint64_t idle = waited - last_news_ns_;
    sleeping_ = idle >= context_.options.spin_ns;
    if (sleeping_)
        std::this_thread::sleep_for(std::chrono::nanoseconds(std::min(nap_ns(idle), timeout_ns_ - waited)));
    return true;
}

} // namespace umsh
