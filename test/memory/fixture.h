// SPDX-License-Identifier: Apache-2.0
// What the tests of bindings share.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "launch/owners.h"

#include "check.h"

extern const launch::Kernels memory_kernels;

namespace test {

using Context = launch::Owner<umsh_context>;
using Memory = launch::Owner<umsh_memory>;

constexpr size_t kib = 1024;
constexpr size_t mib = 1024 * kib;
constexpr size_t gib = 1024 * mib;
constexpr uint64_t patience = 60 * UMSH_SECOND;

int run_bind_tests();
int run_hand_over_tests();
int run_pool_tests();
int run_release_tests();
int run_scale_tests();

inline Context open_with_pool(uint64_t pool_limit = 0) {
    const umsh_open_options options{.struct_size = sizeof options, .pool_limit = pool_limit};
    return Context(open_or_skip(&options));
}

inline umsh_bind_options defaults() {
    return {sizeof(umsh_bind_options)};
}

inline Memory bind(const Context &context, size_t size, const umsh_bind_options &options = defaults()) {
    umsh_memory *memory = nullptr;
    assert_ok(umsh_bind(context.get(), size, &options, &memory));
    return Memory(memory);
}

// Null if the device refuses the options.
inline Memory bind_if_supported(const Context &context, size_t size, const umsh_bind_options &options) {
    umsh_memory *memory = nullptr;
    const umsh_status status = umsh_bind(context.get(), size, &options, &memory);
    if (status != UMSH_UNSUPPORTED)
        assert_ok(status);
    return Memory(memory);
}

inline umsh_binding_report info(const umsh_memory *memory) {
    umsh_binding_report report{sizeof report};
    assert_ok(umsh_binding_info(memory, &report));
    return report;
}

inline umsh_usage_report usage(const Context &context) {
    umsh_usage_report report{sizeof report};
    assert_ok(umsh_usage_info(context.get(), &report));
    return report;
}

inline uint64_t held(const Context &context) {
    const umsh_usage_report report = usage(context);
    return report.bound + report.pooled + report.awaiting_release;
}

inline uint8_t *bytes(const Memory &memory) {
    return launch::host<uint8_t>(memory);
}

inline bool all_equal(const uint8_t *begin, size_t size, uint8_t value) {
    return size == 0 || (*begin == value && std::memcmp(begin, begin + 1, size - 1) == 0);
}

// Whether this process has a page at `address`.
bool mapped(const void *address);

// Has a kernel add one to each word, and checks them all.
void check_with_kernel(launch::Program &program, const Memory &memory);

// The routes that the device can bind with, for kernel boundaries.
std::vector<umsh_bind_options> usable_routes(const Context &context);

} // namespace test
