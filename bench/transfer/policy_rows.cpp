// SPDX-License-Identifier: Apache-2.0
// policy/... and contention/...: every policy on each side, alone and while the other side streams.
#include "harness/background.h"
#include "transfer/copiers.h"

namespace transfer {
namespace {

struct Case {
    umsh_side side;
    Access access;
    Mode mode;
    bool contended;

    std::string name() const {
        return std::string(contended ? "contention/" : "policy/") + (side == UMSH_CPU ? "cpu/" : "gpu/") +
               (access == Access::read
                    ? std::string("read/") + umsh_read_mode_name(static_cast<umsh_read_mode>(mode))
                    : std::string("write/") + umsh_write_mode_name(static_cast<umsh_write_mode>(mode)));
    }

    std::string implementation(umsh_context *context) const {
        const auto memory = launch::bind(context, 1);
        umsh_policy_report policy{sizeof policy};
        bench::check(
            access == Access::read
                ? umsh_read_policy(memory.get(), side, static_cast<umsh_read_mode>(mode), &policy)
                : umsh_write_policy(memory.get(), side, static_cast<umsh_write_mode>(mode), &policy));
        return std::string(policy.implementation) + " (" + umsh_evidence_name(policy.evidence) + ", " +
               umsh_scope_name(policy.scope) + ")";
    }
};

// Runs `measure` while another thread has `other` copy without pause.
template <typename Copier, typename Measure>
void while_streaming(Copier &other, Measure measure) {
    other.plain_copy(); // warm, so that the stream is there from the first sample
    bench::Background stream(1, [&] { other.plain_copy(); });
    measure();
    stream.finish();
    other.verify();
}

template <typename Copier, typename Copy>
void time_beside_plain(bench::Row &row, Copier &copier, Copy copy, const char *plain) {
    const size_t samples = row.pick(7, 2);
    row.result = bench::measure(samples, copy);
    copier.verify();
    row.baseline = {plain, bench::measure(samples, [&] { copier.plain_copy(); })};
    copier.verify();
}

void run(bench::Row &row, const Case &policy) {
    const size_t size = row.pick(64, 1) * mib;
    const Access opposite = policy.access == Access::read ? Access::write : Access::read;
    row.unit = bench::gigabytes_per_second(size);
    row.note = policy.implementation(row.context);
    if (policy.side == UMSH_CPU) {
        CpuCopier cpu(row.context, policy.access, size);
        const auto measure = [&] {
            time_beside_plain(
                row, cpu, [&] { cpu.copy(policy.mode, 1); }, "memcpy");
        };
        if (!policy.contended)
            return measure();
        GpuCopier gpu(row, opposite, size);
        while_streaming(gpu, measure);
    } else {
        GpuCopier gpu(row, policy.access, size);
        const auto measure = [&] {
            time_beside_plain(
                row, gpu, [&] { gpu.copy(policy.mode); }, "a plain copy kernel");
        };
        if (!policy.contended)
            return measure();
        CpuCopier cpu(row.context, opposite, size);
        while_streaming(cpu, measure);
    }
}

const bench::Rows rows([] {
    static_assert(Mode{UMSH_READ_BYPASS} == Mode{UMSH_WRITE_BYPASS});
    for (const bool contended : {false, true})
        for (const umsh_side side : {UMSH_CPU, UMSH_GPU})
            for (const Access access : {Access::read, Access::write})
                for (Mode mode = 1; mode <= UMSH_READ_BYPASS; ++mode) {
                    const Case policy{side, access, mode, contended};
                    bench::add(policy.name(), [=](bench::Row &row) { run(row, policy); });
                }
});

} // namespace
} // namespace transfer
