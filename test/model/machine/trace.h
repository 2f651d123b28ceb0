// SPDX-License-Identifier: Apache-2.0
// The steps of a replayed schedule.
#pragma once

#include <string>

namespace model {

extern bool tracing;

// Records a step of the current thread.
[[gnu::format(printf, 2, 3)]] void trace(const void *caller, const char *format, ...);

// A line for each step recorded since the last call. Naming their places in the source takes a new process.
std::string take_trace(bool with_places);

} // namespace model
