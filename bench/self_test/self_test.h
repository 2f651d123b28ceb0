// SPDX-License-Identifier: Apache-2.0
// Tries on this machine what the library claims for it, through the public interface.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <umsh/umsh.h>

namespace self_test {

enum class Verdict {
    passed,
    inconclusive, // Nothing went wrong, but nothing did in the unordered twin either.
    skipped,      // The library makes no such claim here.
    failed,
};

struct Tally {
    uint64_t rounds = 0;
    uint64_t violations = 0;
};

struct Check {
    std::string name;
    Verdict verdict = Verdict::passed;
    Tally tally;
    std::optional<Tally> twin; // The same test without its ordering, where violations are allowed.
    std::string detail;
};

// Runs the checks whose names begin with `prefix`, each for about `seconds`.
std::vector<Check> run(umsh_context *context, double seconds, const std::string &prefix = "");

} // namespace self_test
