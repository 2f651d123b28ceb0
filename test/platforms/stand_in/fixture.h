// SPDX-License-Identifier: Apache-2.0
// Runs each test on several stand-in machines, and checks that it left the runtime as it found it.
#pragma once

#include <memory>
#include <vector>

#include <umsh/cuda.h>
#include <umsh/opencl.h>

#include "machine.h"

#include "check.h"

#define fail_with(format, ...) (print_error(format "\n", __VA_ARGS__), _fail(__FILE__, __LINE__))

namespace stand_in {

using Names = std::vector<const char *>;
inline const Names intel_models{"raptor-lake", "meteor-lake", "arrow-lake", "lunar-lake"};
inline const Names cuda_models{"orin", "spark", "thor", "pcie"};
inline const Names every_model{"raptor-lake",    "meteor-lake", "arrow-lake", "lunar-lake", "unknown-intel",
                               "unknown-opencl", "orin",        "spark",      "thor",       "pcie"};

constexpr size_t mebibyte = size_t{1} << 20U;
constexpr uint64_t patience_ns = 60 * UMSH_SECOND;

// Puts the stand-ins in the real runtimes' place. Call it before any call to the library.
void load_runtimes();

struct Case {
    const char *name;
    void (*run)(const Model &model); // which is installed
    Names models;                    // those of a backend that was not built are left out
};

#define STAND_IN_CASE(function, ...) (stand_in::Case{#function, function, __VA_ARGS__})

int run_cases(const char *group, const std::vector<Case> &cases);

// No object, current context or CPU access is left, and no call was a misuse.
void assert_runtime_is_clean();

template <auto release>
struct Releaser {
    void operator()(auto *handle) const { release(handle); }
};

using Context = std::unique_ptr<umsh_context, Releaser<umsh_close>>;
using Memory = std::unique_ptr<umsh_memory, Releaser<umsh_unbind>>;
using Signal = std::unique_ptr<umsh_signal, Releaser<umsh_signal_destroy>>;
using Token = std::unique_ptr<umsh_token, Releaser<umsh_token_destroy>>;
using Mutex = std::unique_ptr<umsh_mutex, Releaser<umsh_mutex_destroy>>;
using Channel = std::unique_ptr<umsh_channel, Releaser<umsh_channel_destroy>>;

// These fill in struct_size, and those that return no status assert success.
Context open_context(umsh_open_options options = {});
Memory make_binding(const Context &context, size_t size, umsh_bind_options options = {});
umsh_status try_bind(const Context &context, size_t size, umsh_bind_options options = {});
umsh_binding_report report_of(const umsh_memory *memory);
umsh_device_report report_of(const Context &context);
umsh_usage_report usage_of(const Context &context);

// The caller's stream or queue.
umsh_queue queue_of(const Context &context);

// The binding as a kernel gets it.
DeviceView view_of(const Context &context, const umsh_memory *memory);

inline std::byte *host_of(const Memory &memory) {
    return static_cast<std::byte *>(umsh_host_pointer(memory.get()));
}

inline bool is(const Model &model, std::string_view name) {
    return model.name == name;
}

// A file of `size` bytes, each the low byte of its offset. It has no name but `path`.
struct ScratchFile {
    explicit ScratchFile(size_t size);
    ScratchFile(const ScratchFile &) = delete;
    ScratchFile &operator=(const ScratchFile &) = delete;
    ~ScratchFile();

    int descriptor;
    std::string path;
};

} // namespace stand_in
