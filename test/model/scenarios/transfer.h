// SPDX-License-Identifier: Apache-2.0
// Programs that move data through a binding with both sides' real policy code.
#pragma once

#include <umsh/plan_rules.h>

namespace model {

// From one side to the other while a kernel runs, told by signals.
void stream(const umsh::plan::Plan &plan, umsh_side from, umsh_write_mode write_mode,
            umsh_read_mode read_mode);

// The same for a kernel's word-sized calls, each in turn, against the CPU's planned modes.
void exchange_words(const umsh::plan::Plan &plan, umsh::plan::Modes gpu);

// Back and forth under a token that guards the range, so the CPU's accesses are ordinary.
void share_under_token(const umsh::plan::Plan &plan);

// Back and forth at kernel boundaries, with ordinary accesses on the CPU.
void hand_over_at_boundaries(const umsh::plan::Plan &plan);

} // namespace model
