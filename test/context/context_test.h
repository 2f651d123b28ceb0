// SPDX-License-Identifier: Apache-2.0
// What the groups of context tests share. Each test's state is the context under test.
#pragma once

#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include <umsh/cuda.h>
#include <umsh/names.h>
#include <umsh/opencl.h>

#include "launch/owners.h"

#include "check.h"

extern const launch::Kernels context_kernels;

namespace test {

// Each returns its count of failures.
int run_open_tests();
int run_no_device_tests();
int run_route_tests();
int run_opencl_tests();
int run_cuda_tests();

constexpr uint64_t patience_ns = 30 * UMSH_SECOND;

template <typename Report, typename Handle>
Report report_of(umsh_status (*describe)(const Handle *, Report *), const Handle *handle) {
    Report report{sizeof report};
    assert_ok(describe(handle, &report));
    return report;
}

inline umsh_device_report device_of(const umsh_context *context) {
    return report_of(umsh_context_info, context);
}

inline launch::Owner<umsh_context> open_with(const umsh_open_options &options) {
    umsh_context *context = nullptr;
    assert_ok(umsh_open(&options, &context));
    return launch::Owner<umsh_context>(context);
}

// The status of an open that is expected to fail.
inline umsh_status try_open(const umsh_open_options &options) {
    auto *context = reinterpret_cast<umsh_context *>(&errno);
    const umsh_status status = umsh_open(&options, &context);
    assert_true((status == UMSH_OK) == (context != nullptr));
    umsh_close(context);
    return status;
}

// Has a kernel add 1 to each word of a binding, and checks the result.
void assert_increments(launch::Program &program, const umsh_memory *memory, size_t size);

// Likewise on a new default binding.
void assert_works(umsh_context *context);

} // namespace test
