// SPDX-License-Identifier: Apache-2.0
#include "budget.h"

#include <algorithm>
#include <atomic>
#include <cinttypes>
#include <pthread.h>
#include <vector>

#include "error.h"
#include "pages.h"
#include "text_file.h"
#include "wait.h"

namespace umsh {
namespace {

struct CgroupVersion {
    std::string_view file_system;
    std::string_view controller;        // as /proc/self/cgroup and the mount's options list it
    std::array<const char *, 2> limits; // the second may be null
    const char *usage;
    std::array<const char *, 2> file_pages; // in memory.stat; these leave out shared memory and locked pages
};

// Pinned pages cannot be reclaimed, so a process that holds more than memory.high is throttled for good.
constexpr std::array<CgroupVersion, 2> cgroup_versions{{
    {"cgroup2", "", {"/memory.max", "/memory.high"}, "/memory.current", {"active_file", "inactive_file"}},
    {"cgroup",
     "memory",
     {"/memory.limit_in_bytes"},
     "/memory.usage_in_bytes",
     {"total_active_file", "total_inactive_file"}},
}};

constexpr uint64_t no_limit = uint64_t{1} << 62U; // version 1 writes "none" as a number near 2^63

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (size_t begin = 0; begin <= text.size(); begin += parts.back().size() + 1)
        parts.push_back(text.substr(begin, text.find(separator, begin) - begin));
    return parts;
}

bool lists(std::string_view list, std::string_view name) {
    const auto names = split(list, ',');
    return std::find(names.begin(), names.end(), name) != names.end();
}

// mountinfo writes spaces and backslashes as three octal digits.
std::string unescape(std::string_view text) {
    std::string plain(text);
    for (size_t at = plain.find('\\'); at != std::string::npos; at = plain.find('\\', at + 1))
        plain.replace(at, 4, 1, static_cast<char>(std::stoi(plain.substr(at + 1, 3), nullptr, 8)));
    return plain;
}

// This process's cgroup and each ancestor that a mount shows.
std::vector<std::string> cgroup_directories(const std::string &root, const CgroupVersion &version) {
    std::string path;
    read_lines(root + "/proc/self/cgroup", [&](std::string_view line) {
        const auto parts = split(line, ':'); // id, controllers, path
        if (parts.size() >= 3 && lists(parts[1], version.controller))
            path = line.substr(parts[0].size() + parts[1].size() + 2);
        return path.empty();
    });
    std::vector<std::string> directories;
    if (path.empty())
        return directories;

    read_lines(root + "/proc/self/mountinfo", [&](std::string_view line) {
        const auto words = split(line, ' '); // id, parent, device, top, mount point ... type, source, options
        if (words.size() < 10 || words[words.size() - 3] != version.file_system ||
            !(version.controller.empty() || lists(words.back(), version.controller)))
            return true;
        // A container may mount only its own part of the hierarchy.
        const std::string top = words[3] == "/" ? "" : unescape(words[3]);
        if (!(path + "/").starts_with(top + "/"))
            return true;
        directories = {root + unescape(words[4])};
        for (const std::string_view name : split(std::string_view(path).substr(top.size()), '/'))
            if (!name.empty())
                directories.push_back(directories.back() + "/" + std::string(name));
        return !top.empty();
    });
    return directories;
}

uint64_t headroom(const std::string &directory, const CgroupVersion &version) {
    uint64_t limit = no_limit;
    for (const char *file : version.limits)
        if (file != nullptr)
            limit = std::min(limit, read_field(directory + file).value_or(no_limit));
    if (limit == no_limit)
        return UINT64_MAX;
    uint64_t used = read_field(directory + version.usage).value_or(0);
    read_lines(directory + "/memory.stat", [&](std::string_view line) {
        for (const char *key : version.file_pages)
            used -= std::min(used, field(line, key).value_or(0));
        return true;
    });
    return limit - std::min(limit, used);
}

std::atomic<uint64_t> claimed{0};

// A reading costs more than a small bind, so a small part of the last one may be spent for a short while.
constexpr uint64_t credit_lifetime_ns = 50'000'000;
constexpr uint64_t most_credit = 32 * mebibyte;
std::atomic<uint64_t> credit{0};
std::atomic<uint64_t> credit_expiry_ns{0};

bool spend_credit(uint64_t bytes) {
    if (now_ns() >= credit_expiry_ns)
        return false;
    uint64_t left = credit;
    while (left >= bytes && !credit.compare_exchange_weak(left, left - bytes)) {
    }
    return left >= bytes;
}

// The threads that made the claims do not exist in a child.
[[gnu::constructor]] void forget_claims_in_children() {
    pthread_atfork(nullptr, nullptr, [] { claimed = credit = 0; });
}

} // namespace

Budget read_budget(const std::string &root) {
    Budget budget{read_field(root + "/proc/meminfo", "MemAvailable").value_or(UINT64_MAX), "MemAvailable"};
    for (const CgroupVersion &version : cgroup_versions)
        for (const std::string &directory : cgroup_directories(root, version))
            if (const uint64_t bytes = headroom(directory, version); bytes < budget.bytes)
                budget = {bytes, "the cgroup " + directory};
    return budget;
}

uint64_t cost_of_pinning(uint64_t bytes) {
    constexpr uint64_t left_for_the_process = 4 * mebibyte;
    return bytes + bytes / 128 + left_for_the_process;
}

BudgetClaim::BudgetClaim(uint64_t bytes) : bytes_(bytes) {
    const uint64_t others = claimed.fetch_add(bytes);
    if (spend_credit(bytes))
        return;
    try {
        const Budget budget = read_budget();
        const uint64_t left = budget.bytes - std::min(budget.bytes, others);
        const uint64_t cost = cost_of_pinning(bytes);
        if (cost > left)
            fail(UMSH_OUT_OF_MEMORY,
                 "%" PRIu64 " bytes (%" PRIu64 " with overhead) would pass the budget of %" PRIu64
                 " bytes, set by %s%s",
                 bytes, cost, left, budget.limited_by.c_str(), others != 0 ? " and binds in progress" : "");
        credit = std::min((left - cost) / 16, most_credit);
        credit_expiry_ns = now_ns() + credit_lifetime_ns;
    } catch (...) {
        claimed -= bytes;
        throw;
    }
}

BudgetClaim::~BudgetClaim() {
    claimed -= bytes_;
}

} // namespace umsh
