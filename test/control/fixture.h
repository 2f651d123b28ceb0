// SPDX-License-Identifier: Apache-2.0
// What the control-plane tests share: a device with their kernels, and short ways to make objects.
#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <random>
#include <thread>
#include <vector>

#include "launch/owners.h"
#include "work.h"

#include "check.h"

extern const launch::Kernels test_kernels;

namespace test {

using launch::Owner;

// A stress test's length. At a scale of 1000 they are 10 million round trips, 100 million messages and a
// million sections.
inline size_t scaled(size_t count) {
    const char *scale = std::getenv("UMSH_TEST_SCALE");
    return count * (scale != nullptr ? std::stoul(scale) : 1);
}

struct Device {
    Owner<umsh_context> owner{open_or_skip()};
    umsh_context *context = owner.get();
    Owner<umsh_memory> results = launch::bind(context, RESULT_WORDS * sizeof(uint64_t));
    launch::Program program{context, test_kernels};

    bool is_cuda() const {
        umsh_device_report report{sizeof report};
        launch::check(umsh_context_info(context, &report));
        return report.backend == UMSH_BACKEND_CUDA;
    }

    uint64_t result(size_t word) const { return launch::host<uint64_t>(results)[word]; }

    template <typename Handle>
    void start_call(const Owner<Handle> &object, uint32_t call, uint64_t value, uint64_t timeout_ns) {
        program.launch("call_once", 1, 1, object, call, value, timeout_ns, results);
    }

    umsh_status finish() {
        program.finish();
        return static_cast<umsh_status>(result(RESULT_STATUS));
    }

    // Makes one call from a kernel.
    template <typename Handle>
    umsh_status call(const Owner<Handle> &object, uint32_t call, uint64_t value = 0,
                     uint64_t timeout_ns = 0) {
        start_call(object, call, value, timeout_ns);
        return finish();
    }

    Owner<umsh_signal> signal(umsh_direction direction, uint64_t initial_value = 0,
                              umsh_scope scope = UMSH_SCOPE_DEFAULT) const {
        const umsh_signal_options options{sizeof options, scope, 0, initial_value};
        return launch::make<umsh_signal>(umsh_signal_create, context, direction, &options);
    }

    Owner<umsh_token> token(umsh_side first, umsh_memory *guarded = nullptr) const {
        const umsh_guard_options options{.struct_size = sizeof options, .memory = guarded};
        return launch::make<umsh_token>(umsh_token_create, context, first, &options);
    }

    Owner<umsh_mutex> mutex(umsh_memory *guarded = nullptr) const {
        const umsh_guard_options options{.struct_size = sizeof options, .memory = guarded};
        return launch::make<umsh_mutex>(umsh_mutex_create, context, &options);
    }

    Owner<umsh_channel> channel(umsh_direction direction, size_t size,
                                umsh_channel_options options = {}) const {
        options.struct_size = sizeof options;
        return launch::make<umsh_channel>(umsh_channel_create, context, direction, size, &options);
    }

    Owner<umsh_memory> zeroed_words(size_t count) const {
        const umsh_bind_options options{.struct_size = sizeof options, .zeroed = 1};
        return launch::bind(context, count * sizeof(uint64_t), &options);
    }
};

inline Device &device_of(void **state) {
    return *static_cast<Device *>(*state);
}

// Kept from group to group, with its built kernels. main() closes it.
inline std::unique_ptr<Device> kept_device;

inline int open_device(void **state) {
    if (!kept_device)
        kept_device = std::make_unique<Device>();
    *state = kept_device.get();
    return 0;
}

// The first word of one of the lines in umsh/device/layout.h.
inline uint64_t *line_of(const umsh_object *object, unsigned line) {
    return static_cast<uint64_t *>(umsh_host_pointer(umsh_control_memory(object))) + size_t{line} * 16;
}

// Cancels and resumes objects at random moments for as long as it lives.
class Heckler {
public:
    explicit Heckler(std::vector<umsh_object *> objects)
        : thread_([objects = std::move(objects)](const std::stop_token &stop) {
              std::minstd_rand random(objects.size());
              while (!stop.stop_requested() && !objects.empty()) {
                  umsh_object *object = objects[random() % objects.size()];
                  umsh_cancel(object);
                  std::this_thread::sleep_for(std::chrono::microseconds(random() % 100));
                  umsh_resume(object);
                  std::this_thread::sleep_for(std::chrono::microseconds(random() % 300));
              }
          }) {}

private:
    std::jthread thread_;
};

// Repeats `call(timeout_ns)`, with short random timeouts if `impatient`, while it is only interrupted.
template <typename Call>
umsh_status persist(bool impatient, Call &&call) {
    thread_local std::minstd_rand random(1);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::nanoseconds(PATIENCE);
    for (unsigned tries = 0;; ++tries) {
        const umsh_status status = call(impatient && tries < 8 ? random() % 4 * 2000 : PATIENCE);
        if ((status != UMSH_TIMEOUT && status != UMSH_CANCELLED) ||
            std::chrono::steady_clock::now() > deadline)
            return status;
    }
}

} // namespace test
