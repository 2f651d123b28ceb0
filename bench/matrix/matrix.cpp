// SPDX-License-Identifier: Apache-2.0
#include "matrix/matrix.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "launch/owners.h"
#include "matrix/payload.h"

extern const launch::Kernels matrix_kernels;

namespace matrix {
namespace {

using launch::check;
using Payload = std::array<uint8_t, MATRIX_BYTES>;

constexpr uint64_t patience_ns = 20 * UMSH_SECOND;

Payload payload_of(uint32_t round) {
    Payload payload{};
    for (uint32_t at = 0; at < payload.size(); ++at)
        payload[at] = MATRIX_BYTE(round, at);
    return payload;
}

// One cell's kernel and the memory it works on.
class Trial {
public:
    Trial(umsh_context *context, launch::Program &program, const umsh_bind_options &options)
        : program_(program), shared_(launch::bind(context, 4096, &options)),
          stale_(launch::bind(context, sizeof(uint64_t))),
          cpu_turns_(launch::make<umsh_signal>(umsh_signal_create, context, UMSH_TO_GPU, nullptr)),
          gpu_turns_(launch::make<umsh_signal>(umsh_signal_create, context, UMSH_TO_CPU, nullptr)) {}

    Trial(const Trial &) = delete;
    Trial &operator=(const Trial &) = delete;

    // After a failure the kernel may still be running on what is about to be released.
    ~Trial() {
        umsh_cancel(cpu_turns_.get());
        umsh_hand_to_cpu(stale_.get(), 0, UMSH_WHOLE, program_.queue().handle(), patience_ns);
    }

    void fill(Cell &cell, uint32_t rounds) {
        const bool to_gpu = cell.direction == UMSH_TO_GPU;
        umsh_policy_report write{sizeof write};
        umsh_policy_report read{sizeof read};
        check(umsh_write_policy(shared_.get(), to_gpu ? UMSH_CPU : UMSH_GPU, cell.write, &write));
        check(umsh_read_policy(shared_.get(), to_gpu ? UMSH_GPU : UMSH_CPU, cell.read, &read));
        const umsh_evidence weaker = std::min(write.evidence, read.evidence);
        if (weaker == UMSH_EVIDENCE_UNSUPPORTED)
            return;
        if (std::min(write.scope, read.scope) == UMSH_SCOPE_RUNNING_KERNEL)
            cell.evidence = weaker;
        cell.rounds = rounds;
        cell.stale = to_gpu ? send(cell, rounds) : receive(cell, rounds);
    }

private:
    uint64_t send(const Cell &cell, uint32_t rounds) {
        umsh_queue queue = program_.queue().handle();
        check(umsh_hand_to_gpu(stale_.get(), 0, UMSH_WHOLE, queue));
        program_.launch("matrix_read", 1, 1, shared_, cpu_turns_, gpu_turns_, cell.read, rounds, stale_);
        const umsh_write_options options{sizeof options, cell.write};
        for (uint32_t round = 1; round <= rounds; ++round) {
            check(umsh_write(shared_.get(), MATRIX_OFFSET, payload_of(round).data(), MATRIX_BYTES, &options));
            check(umsh_set_relaxed(cpu_turns_.get(), round));
            check(umsh_wait_relaxed(gpu_turns_.get(), round, patience_ns));
        }
        check(umsh_hand_to_cpu(stale_.get(), 0, UMSH_WHOLE, queue, patience_ns));
        return *launch::host<uint64_t>(stale_);
    }

    uint64_t receive(const Cell &cell, uint32_t rounds) {
        program_.launch("matrix_write", 1, 1, shared_, cpu_turns_, gpu_turns_, cell.write, rounds);
        uint64_t stale = 0;
        for (uint32_t round = 1; round <= rounds; ++round) {
            check(umsh_wait_relaxed(gpu_turns_.get(), round, patience_ns));
            stale += arrives(payload_of(round), cell.read) ? 0 : 1;
            check(umsh_set_relaxed(cpu_turns_.get(), round));
        }
        program_.finish();
        return stale;
    }

    // The CPU's tries are far quicker than a trip over the link, so they also go on for a time.
    bool arrives(const Payload &expected, umsh_read_mode mode) const {
        using Clock = std::chrono::steady_clock;
        const umsh_read_options options{sizeof options, mode};
        const Clock::time_point deadline = Clock::now() + std::chrono::microseconds(100);
        for (unsigned late_tries = 0; late_tries<MATRIX_TRIES; late_tries += Clock::now()> deadline ? 1 : 0) {
            Payload got{};
            check(umsh_read(shared_.get(), MATRIX_OFFSET, got.data(), got.size(), &options));
            if (got == expected)
                return true;
        }
        return false;
    }

    launch::Program &program_;
    launch::Owner<umsh_memory> shared_;
    launch::Owner<umsh_memory> stale_;
    launch::Owner<umsh_signal> cpu_turns_;
    launch::Owner<umsh_signal> gpu_turns_;
};

} // namespace

std::vector<Cell> run(umsh_context *context, uint32_t rounds, umsh_bind_options options) {
    options.struct_size = sizeof options;
    options.purpose.scope = UMSH_SCOPE_RUNNING_KERNEL;
    options.zeroed = 1; // pooled lines may hold another cell's last round
    umsh_plan_report plan{sizeof plan};
    check(umsh_plan(context, &options, &plan)); // refuse before building anything

    launch::Program program(context, matrix_kernels);
    std::vector<Cell> cells;
    for (const umsh_direction direction : {UMSH_TO_GPU, UMSH_TO_CPU})
        for (const umsh_write_mode write : {UMSH_WRITE_ALONE, UMSH_WRITE_THEN_FLUSH, UMSH_WRITE_BYPASS})
            for (const umsh_read_mode read : {UMSH_READ_ALONE, UMSH_READ_AFTER_INVALIDATE, UMSH_READ_BYPASS})
                Trial(context, program, options)
                    .fill(cells.emplace_back(Cell{direction, write, read}), rounds);
    return cells;
}

bool caught_a_cached_read(const std::vector<Cell> &cells) {
    return std::any_of(cells.begin(), cells.end(), [](const Cell &cell) {
        return cell.direction == UMSH_TO_GPU && cell.read == UMSH_READ_ALONE && cell.stale != 0;
    });
}

} // namespace matrix
