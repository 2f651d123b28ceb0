// SPDX-License-Identifier: Apache-2.0
// Fails each call that each operation makes, in turn, on a fresh context.
#include <array>
#include <cinttypes>

#include <unistd.h>

#include "groups.h"
#include "injector.h"
#include "operations.h"

namespace faults {
namespace {

using namespace stand_in;

struct Outcome {
    umsh_status status = UMSH_OK;
    unsigned digest = 0;
    const char *wrong = nullptr;
};

Outcome attempt(const Operation &operation, const Stage &stage) {
    try {
        return {.digest = operation.run(stage)};
    } catch (const Failed &failed) {
        return {failed.status};
    } catch (const Wrong &wrong) {
        return {.wrong = wrong.what};
    }
}

// A fault must not be blamed on the caller, or pass for a slow device.
bool explains_a_fault(umsh_status status, std::string_view function) {
    if (status == UMSH_RUNTIME_MISSING)
        return function == "cuInit";
    return status == UMSH_OUT_OF_MEMORY || status == UMSH_SYSTEM_ERROR || status == UMSH_DRIVER_ERROR ||
           status == UMSH_DEVICE_LOST || status == UMSH_UNSUPPORTED || status == UMSH_NO_DEVICE;
}

// Orin and Lunar Lake get every operation. The other two get those that take another route there.
bool is_swept(const Model &model, std::string_view operation) {
    if (is(model, "spark"))
        return operation.starts_with("import") || operation == "open" || operation == "bind-system" ||
               operation == "bind-host-vmm" || operation == "map-file" || operation == "dlpack";
    if (is(model, "raptor-lake"))
        return operation.ends_with("signal") || operation == "bind-host-buffer";
    return true;
}

class Sweep {
public:
    Sweep(const Model &model, const Operation &operation, const Stage &stage)
        : model_(model), operation_(operation), stage_(stage) {
        trial(Mode::shortage, INT64_MAX); // also lets the library make what it keeps for good
    }

    // The call that failed, if there was an Nth.
    Injected trial(Mode mode, uint64_t nth) {
        install(model_);
        Context context;
        if (operation_.needs_context) {
            context = open_context(open_options);
            stage_.context = context.get();
            stage_.queue = queue_of(context);
            stage_.event = record_event(stage_.queue);
        }

        arm(mode, nth);
        const Outcome faulty = attempt(operation_, stage_);
        const Injected injected = disarm();
        where_ = {mode, nth, injected.function};
        require(faulty.wrong == nullptr, faulty.wrong);
        require(faulty.status == UMSH_OK ||
                    (injected.function != nullptr && explains_a_fault(faulty.status, injected.function)),
                umsh_error_message());
        require(records().current_contexts == 0, "a CUDA context was left current");
        if (nth == INT64_MAX)
            digest_ = faulty.digest;

        if (mode != Mode::device_lost) {
            const Outcome again = attempt(operation_, stage_);
            require(again.wrong == nullptr, again.wrong);
            require(again.status == UMSH_OK, umsh_error_message());
            // A default that went round the fault stays as it was reported.
            require(again.digest == digest_ || (faulty.status == UMSH_OK && again.digest == faulty.digest),
                    "the next call was given something else");
        }
        require(context == nullptr || usage_of(context).bindings == 0, "a binding is still counted");
        context.reset();
        const bool abandoned = page_abandoned.exchange(false);
        require(!abandoned || mode == Mode::exhaustion, "one fault cost a page");
        check_what_is_left(nth != INT64_MAX && !abandoned);
        return injected;
    }

    size_t violations = 0;

private:
    void require(bool holds, const char *what) {
        if (!holds && violations++ < 3)
            print_error("%s, mode %d, call %" PRIu64 " (%s): %s\n", operation_.name,
                        static_cast<int>(where_.mode), where_.nth,
                        where_.function != nullptr ? where_.function : "none", what);
    }

    void check_what_is_left(bool compare) {
        const Records left = records();
        require(left.misuse.empty(), left.misuse.c_str());
        require(!compare || left.objects == 0, "a driver's object leaked");
        require(left.open_cpu_accesses == 0, "the CPU's access to a dma-buf was not ended");
        install(model_);
        const Holdings after = holdings();
        require(!compare || after.heap_blocks <= before_.heap_blocks, "heap leaked");
        require(!compare || after.mapped_pages == before_.mapped_pages, "a mapping leaked");
        require(!compare || after.descriptors == before_.descriptors, "a descriptor leaked");
        before_ = {std::max(before_.heap_blocks, after.heap_blocks), after.mapped_pages, after.descriptors};
    }

    const Model &model_;
    const Operation &operation_;
    Stage stage_;
    Holdings before_{};
    unsigned digest_ = 0;
    struct {
        Mode mode;
        uint64_t nth;
        const char *function;
    } where_{};
};

void every_fault_gives_a_status_and_leaks_nothing(const Model &model) {
    const ScratchFile file(file_size);
    alignas(file_size) static std::array<std::byte, file_size> pages;
    const Stage stage{.path = file.path.c_str(), .pages = pages.data(), .dma_buf = make_dma_buf(file_size)};
    std::array<size_t, point_kinds> injected{};
    size_t violations = 0;
    for (const Operation &operation : operations()) {
        if (!is_swept(model, operation.name))
            continue;
        Sweep sweep(model, operation, stage);
        for (const Mode mode : {Mode::shortage, Mode::error, Mode::exhaustion, Mode::device_lost})
            for (uint64_t nth = 1;; ++nth) {
                const Injected fault = sweep.trial(mode, nth);
                if (fault.function == nullptr)
                    break;
                ++injected.at(fault.point);
            }
        violations += sweep.violations;
    }
    close(stage.dma_buf);
    print_message("Failed in turn: %zu allocations, %zu mappings, %zu system calls, %zu driver calls\n",
                  injected[allocation], injected[mapping], injected[system_call], injected[driver_call]);
    assert_int_equal(violations, 0);
    for (const size_t count : injected)
        assert_int_not_equal(count, 0);
}

void unbinding_needs_nothing(const Model & /*model*/) {
    const Context context = open_context();
    std::array memories{make_binding(context, 64), make_binding(context, mebibyte),
                        make_binding(context, 10 * mebibyte)};
    arm(Mode::shortage, 1);
    memories = {};
    assert_null(disarm().function);
}

} // namespace

std::vector<Case> sweep_cases(const char *model) {
    return {STAND_IN_CASE(every_fault_gives_a_status_and_leaks_nothing, {model}),
            STAND_IN_CASE(unbinding_needs_nothing, {model})};
}

} // namespace faults
