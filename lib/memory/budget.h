// SPDX-License-Identifier: Apache-2.0
// How much more memory this process can take without exhausting the machine or a cgroup.
#pragma once

#include <cstdint>
#include <string>

namespace umsh {

struct Budget {
    uint64_t bytes = UINT64_MAX;
    std::string limited_by; // "MemAvailable", or "the cgroup DIRECTORY"
};

// The least of MemAvailable and the headroom of this process's cgroup and its ancestors, with reclaimable
// file pages counted as free. `root` stands for "/".
Budget read_budget(const std::string &root = "");

// What pinning `bytes` takes from the budget: page tables and the driver's records come on top.
uint64_t cost_of_pinning(uint64_t bytes);

// Sets bytes aside from the moment that they are granted until they are resident and the kernel counts them,
// so that concurrent binds cannot spend the same memory.
class BudgetClaim {
public:
    // Fails with UMSH_OUT_OF_MEMORY, naming the bytes and the budget.
    explicit BudgetClaim(uint64_t bytes);
    BudgetClaim(const BudgetClaim &) = delete;
    BudgetClaim &operator=(const BudgetClaim &) = delete;
    ~BudgetClaim();

private:
    uint64_t bytes_;
};

} // namespace umsh
