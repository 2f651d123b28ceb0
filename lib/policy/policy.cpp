// SPDX-License-Identifier: Apache-2.0
#include <umsh/policy.h>

#include <algorithm>

#include "arguments.h"
#include "memory/memory.h"
#include "parallel.h"
#include "policy/modes.h"

namespace umsh {
namespace {

void check_mode(umsh_read_mode mode) {
    check_value(mode, 0, UMSH_READ_BYPASS, "mode");
}

void check_mode(umsh_write_mode mode) {
    check_value(mode, 0, UMSH_WRITE_BYPASS, "mode");
}

template <typename Mode>
void report_policy(const umsh_memory *memory, umsh_side side, Mode mode, umsh_policy_report *report) {
    const plan::Plan &plan = checked(memory, "memory").choice->plan;
    check_value(side, UMSH_CPU, UMSH_GPU, "side");
    check_mode(mode);
    const plan::Policy policy =
        side == UMSH_CPU ? plan::cpu_policy(plan, arch::instructions(), mode) : plan::gpu_policy(plan, mode);
    write_report(report, {sizeof *report, policy.evidence, policy.scope, policy.implementation});
}

template <typename Mode>
void require_policy(const plan::Plan &plan, Mode mode) {
    check_mode(mode);
    const plan::Policy policy = plan::cpu_policy(plan, arch::instructions(), mode);
    if (policy.evidence == UMSH_EVIDENCE_UNSUPPORTED)
        fail(UMSH_UNSUPPORTED,
             "the CPU cannot bypass its cache in this binding: %s is only a hint in write-back memory, and "
             "the "
             "GPU does not snoop it; use the default mode",
             policy.implementation);
}

// One share for each thread, since memcpy picks its method by the length. Each thread does its own fences.
template <typename Mode>
[[gnu::noinline]] void copy_on_threads(const plan::Plan &plan, Mode mode, std::byte *to,
                                       const std::byte *from, size_t length, uint32_t most_threads) {
    constexpr size_t least_share = size_t{1} << 20U; // starting a thread costs about a quarter of this
    constexpr size_t page = 4096;
    const size_t threads = std::min<size_t>(most_threads, length / least_share);
    if (threads < 2)
        return copy(plan, mode, to, from, length);
    const size_t shares = std::min<size_t>(threads, usable_cpus());
    const size_t share = length / shares / page * page;
    parallel_for(shares, static_cast<unsigned>(shares), [&](size_t index) {
        const size_t at = index * share;
        copy(plan, mode, to + at, from + at, index + 1 == shares ? length - at : share);
    });
}

template <typename Options, typename Mode>
void transfer(const plan::Plan &plan, const Options *given, Mode planned, void *to, const void *from,
              size_t length) {
    const Options options = read_options(given);
    if (options.mode != Mode{})
        require_policy(plan, options.mode);
    const Mode mode = options.mode == Mode{} ? planned : options.mode;
    if (length == 0)
        return;
    auto *target = static_cast<std::byte *>(to);
    const auto *source = static_cast<const std::byte *>(from);
    if (options.threads > 1)
        copy_on_threads(plan, mode, target, source, length, options.threads);
    else
        copy(plan, mode, target, source, length);
}

// The binding's side of a copy. A buffer's length is the caller's to know, so UMSH_WHOLE has no meaning here.
std::byte *checked_range(const umsh_memory &memory, size_t offset, const void *buffer, size_t length) {
    if (length == UMSH_WHOLE)
        fail(UMSH_INVALID_ARGUMENT, "a copy takes the buffer's length, not UMSH_WHOLE");
    check_range(offset, length, memory.size);
    if (buffer == nullptr && length != 0)
        fail(UMSH_INVALID_ARGUMENT, "buffer is null");
    std::byte *shared = memory.host + offset;
    const auto [low, high] =
        std::minmax({reinterpret_cast<uintptr_t>(buffer), reinterpret_cast<uintptr_t>(shared)});
    if (high - low < length)
        fail(UMSH_INVALID_ARGUMENT, "buffer overlaps the %zu bytes at offset %zu", length, offset);
    return shared;
}

} // namespace
} // namespace umsh

umsh_status umsh_read_policy(const umsh_memory *memory, umsh_side side, umsh_read_mode mode,
                             umsh_policy_report *report) {
    return umsh::guard([&] { umsh::report_policy(memory, side, mode, report); });
}

umsh_status umsh_write_policy(const umsh_memory *memory, umsh_side side, umsh_write_mode mode,
                              umsh_policy_report *report) {
    return umsh::guard([&] { umsh::report_policy(memory, side, mode, report); });
}

umsh_status umsh_read(const umsh_memory *memory, size_t offset, void *buffer, size_t length,
                      const umsh_read_options *options) {
    return umsh::guard([&] {
        const umsh::plan::Plan &plan = umsh::checked(memory, "memory").choice->plan;
        const std::byte *shared = umsh::checked_range(*memory, offset, buffer, length);
        umsh::transfer(plan, options, plan.cpu.read, buffer, shared, length);
    });
}

umsh_status umsh_write(umsh_memory *memory, size_t offset, const void *buffer, size_t length,
                       const umsh_write_options *options) {
    return umsh::guard([&] {
        const umsh::plan::Plan &plan = umsh::checked(memory, "memory").choice->plan;
        if (memory->read_only)
            umsh::fail(UMSH_INVALID_STATE, "the binding is read-only");
        std::byte *shared = umsh::checked_range(*memory, offset, buffer, length);
        umsh::transfer(plan, options, plan.cpu.write, shared, buffer, length);
    });
}

umsh_status umsh_flush(const umsh_memory *memory, size_t offset, size_t length) {
    return umsh::guard([&] {
        length = umsh::check_range(offset, length, umsh::checked(memory, "memory").size);
        umsh::flush_range(memory->choice->plan, memory->host + offset, length);
    });
}

umsh_status umsh_invalidate(const umsh_memory *memory, size_t offset, size_t length) {
    return umsh::guard([&] {
        length = umsh::check_range(offset, length, umsh::checked(memory, "memory").size);
        umsh::invalidate_range(memory->choice->plan, memory->host + offset, length);
    });
}
