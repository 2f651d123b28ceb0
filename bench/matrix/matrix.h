// SPDX-License-Identifier: Apache-2.0
// Every write policy against every read policy, both ways, while a kernel runs.
//
// In each round one side writes new bytes and raises a flag that orders nothing, so only the policies can
// deliver them. The other side reads until it sees them or gives up, which counts as stale.
#pragma once

#include <cstdint>
#include <vector>

#include <umsh/umsh.h>

namespace matrix {

struct Cell {
    umsh_direction direction; // to the GPU, or to the CPU
    umsh_write_mode write;
    umsh_read_mode read;
    umsh_evidence evidence; // the weaker of the pair for a running kernel; unsupported if either has none
    uint64_t rounds;        // 0 if the binding refuses one of the pair
    uint64_t stale;

    // Whether the library claimed something that this machine disproved.
    bool contradicts() const { return stale != 0 && evidence >= UMSH_EVIDENCE_OBSERVED; }
};

// Binds with `options`, whatever their scope. Throws launch::Error: UMSH_UNSUPPORTED, with the reason, where
// the context shares nothing with a running kernel.
std::vector<Cell> run(umsh_context *context, uint32_t rounds, umsh_bind_options options = {});

// Whether a kernel's cached read was caught stale. On a GPU, a matrix without that proves nothing.
bool caught_a_cached_read(const std::vector<Cell> &cells);

} // namespace matrix
