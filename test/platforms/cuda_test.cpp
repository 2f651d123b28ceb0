// SPDX-License-Identifier: Apache-2.0
// The quirks of NVIDIA's driver.
#include <optional>

#include <sys/mman.h>

#include "groups.h"

namespace stand_in {
namespace {

constexpr umsh_bind_options registered{.route = UMSH_ROUTE_REGISTERED};
constexpr umsh_bind_options managed{.route = UMSH_ROUTE_MANAGED};

void use_every_control_object(const Context &context) {
    umsh_signal *signal = nullptr;
    umsh_token *token = nullptr;
    umsh_mutex *mutex = nullptr;
    umsh_channel *channel = nullptr;
    assert_ok(umsh_signal_create(context.get(), UMSH_TO_GPU, nullptr, &signal));
    assert_ok(umsh_token_create(context.get(), UMSH_CPU, nullptr, &token));
    assert_ok(umsh_mutex_create(context.get(), nullptr, &mutex));
    assert_ok(umsh_channel_create(context.get(), UMSH_TO_GPU, mebibyte, nullptr, &channel));
    umsh_signal_destroy(signal);
    umsh_token_destroy(token);
    umsh_mutex_destroy(mutex);
    umsh_channel_destroy(channel);
}

// The stand-in protects the pages as the driver does, so a wrong attachment is a segmentation fault here.
void managed_memory_never_locks_the_cpu_out(const Model & /*model*/) {
    const Context context = open_context();
    umsh_queue queue = queue_of(context);
    use_every_control_object(context);
    make_binding(context, 4096, {.purpose = {.access = UMSH_ACCESS_REREAD}});
    assert_int_equal(calls("cuMemAllocManaged"), 0);
    assert_fails(try_bind(context, 4096,
                          {.purpose = {.scope = UMSH_SCOPE_RUNNING_KERNEL}, .route = UMSH_ROUTE_MANAGED}),
                 UMSH_UNSUPPORTED, "between kernels");

    const Memory fresh = make_binding(context, 4096, managed);
    const Memory returned = make_binding(context, 4096, managed);
    Memory in_use = make_binding(context, 4096, managed);
    assert_fails(umsh_hand_to_gpu(in_use.get(), 0, 128, queue), UMSH_UNSUPPORTED, "whole binding");
    assert_ok(umsh_hand_to_gpu(returned.get(), 0, UMSH_WHOLE, queue));
    assert_ok(umsh_hand_to_cpu(returned.get(), 0, UMSH_WHOLE, queue, patience_ns));
    assert_ok(umsh_hand_to_gpu(in_use.get(), 0, UMSH_WHOLE, queue));
    const ResidentKernel kernel(queue);
    in_use.reset();
    *host_of(fresh) = *host_of(returned) = *host_of(make_binding(context, 4096, managed)) = std::byte{1};
    assert_int_equal(records().stalls, 0);
}

// After the timeout the attachment to the host is still queued, so the binding is not the CPU's.
void managed_memory_is_not_reused_after_a_timeout(const Model & /*model*/) {
    const Context context = open_context();
    umsh_queue queue = queue_of(context);
    Memory memory = make_binding(context, 4096, managed);
    assert_ok(umsh_hand_to_gpu(memory.get(), 0, UMSH_WHOLE, queue));
    const ResidentKernel kernel(queue);
    assert_fails(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, queue, 0), UMSH_TIMEOUT, "");
    assert_ok(umsh_destroy_after(memory.release(), queue));
    *host_of(make_binding(context, 4096, managed)) = std::byte{1};
}

void nothing_stalls_behind_a_resident_kernel(const Model & /*model*/) {
    const Context context = open_context({.pool_limit = UMSH_NO_POOL});
    std::optional<ResidentKernel> kernel(queue_of(context));
    const std::byte *address = host_of(make_binding(context, 4 * mebibyte, registered));
    assert_int_equal(usage_of(context).awaiting_release, 4 * mebibyte);
    assert_ptr_equal(host_of(make_binding(context, 4 * mebibyte, registered)), address);
    make_binding(context, 4 * mebibyte, {.route = UMSH_ROUTE_PINNED});
    make_binding(context, 4 * mebibyte);
    use_every_control_object(context);
    assert_int_equal(records().stalls, 0);

    kernel.reset();
    forget_calls();
    usage_of(context);
    assert_true(calls("cuMemHostUnregister") >= 1);
    assert_int_equal(calls("cuMemFreeHost"), 1);
}

// Asking would invalidate a graph capture. The stand-in has no second context, so each of these frees blocks.
void unbind_never_asks_whether_the_device_is_idle(const Model & /*model*/) {
    const Context context = open_context({.pool_limit = UMSH_NO_POOL});
    for (const umsh_route route : {UMSH_ROUTE_REGISTERED, UMSH_ROUTE_PINNED, UMSH_ROUTE_MANAGED}) {
        Memory memory = make_binding(context, 4 * mebibyte, {.route = route});
        forget_calls();
        memory.reset();
        assert_int_equal(calls(), 0);
        assert_int_equal(usage_of(context).awaiting_release, 0);
    }
}

void host_vmm_is_freed_beside_a_resident_kernel(const Model & /*model*/) {
    const Context context = open_context({.pool_limit = UMSH_NO_POOL});
    const ResidentKernel kernel(queue_of(context));
    make_binding(context, 2 * mebibyte);
    assert_int_equal(usage_of(context).awaiting_release, 0);
    assert_int_equal(calls("cuMemUnmap"), 1);
    assert_int_equal(records().stalls, 0);
}

// Loading the self-test would wait for a kernel that was there first. A later request tries again.
void a_busy_device_leaves_the_backing_unverified(const Model & /*model*/) {
    std::optional<ResidentKernel> kernel(nullptr);
    const Context context = open_context();
    assert_int_equal(report_of(make_binding(context, 4096).get()).same_backing, UMSH_BACKING_UNVERIFIED);
    assert_int_equal(records().stalls, 0);
    kernel.reset();
    assert_int_equal(report_of(make_binding(context, 4096, registered).get()).same_backing, UMSH_BACKING_YES);
}

void a_report_runs_the_test_that_was_put_off(const Model &model) {
    for (const Sharing sharing : {Sharing::coherent, Sharing::copied_at_launch}) {
        Model machine = model;
        machine.at_best = sharing;
        install(machine);
        std::optional<ResidentKernel> kernel(nullptr);
        const Context context = open_context();
        const Memory early = make_binding(context, 4096, registered);
        assert_int_equal(report_of(early.get()).same_backing, UMSH_BACKING_UNVERIFIED);
        kernel.reset();
        const bool sound = sharing == Sharing::coherent;
        assert_int_equal(report_of(early.get()).same_backing, sound ? UMSH_BACKING_YES : UMSH_BACKING_NO);
        assert_int_equal(try_bind(context, 4096, registered), sound ? UMSH_OK : UMSH_UNSUPPORTED);
    }
}

void a_registration_is_retried_with_the_pool_freed(const Model & /*model*/) {
    const Context context = open_context();
    make_binding(context, 2 * mebibyte, registered);
    forget_calls();
    inject([](std::string_view function) {
        return function == "cuMemHostRegister" ? Failure::out_of_memory : Failure::none;
    });
    assert_fails(try_bind(context, 4 * mebibyte, registered), UMSH_OUT_OF_MEMORY,
                 "CUDA_ERROR_OUT_OF_MEMORY (2)");
    assert_int_equal(calls("cuMemHostRegister"), 2);
    assert_int_equal(records().current_contexts, 0);
    const umsh_usage_report usage = usage_of(context);
    assert_int_equal(usage.bound + usage.pooled + usage.awaiting_release, 0);
}

void a_refused_import_is_reached_directly_or_fails(const Model &model) {
    const Context context = open_context();
    const ScratchFile file(65536);
    void *pages = mmap(nullptr, 65536, PROT_READ, MAP_SHARED, file.descriptor, 0);
    umsh_import_options options{.struct_size = sizeof options,
                                .kind = UMSH_IMPORT_ADDRESS,
                                .address = pages,
                                .size = 65536,
                                .read_only = 1};
    forget_calls();
    for (const bool mapped_by_library : {false, true}) {
        umsh_memory *bound = nullptr;
        const umsh_status status = mapped_by_library ? umsh_map_file(context.get(), file.path.c_str(), 0,
                                                                     UMSH_WHOLE, nullptr, &bound)
                                                     : umsh_import(context.get(), &options, &bound);
        const Memory memory(bound);
        assert_fails(status, is(model, "orin") ? UMSH_UNSUPPORTED : UMSH_OK, "read-only");
        if (status != UMSH_OK)
            continue;
        assert_int_equal(report_of(bound).route,
                         is(model, "pcie") ? UMSH_ROUTE_REGISTERED : UMSH_ROUTE_SYSTEM);
        assert_ptr_equal(view_of(context, bound).bytes, host_of(memory));
    }
    assert_int_equal(calls("cuMemAlloc") + calls("cuMemcpyHtoDAsync") + calls("cuMemHostAlloc"), 0);
    assert_ok(umsh_trim(context.get(), 0));
    munmap(pages, 65536);
}

void a_display_watchdog_limits_waits(const Model &model) {
    Model watched = model;
    watched.cuda.attributes[17] = 1;
    install(watched);
    umsh_control_report report{sizeof report};
    assert_ok(umsh_control_info(open_context().get(), UMSH_CONTROL_SIGNAL, &report));
    assert_in_range(report.kernel_wait_limit_ns, 1, 2 * UMSH_SECOND);
}

// Xavier is integrated like Orin, and Grace Hopper is coherent like Spark.
void near_relations_are_generic(const Model &model) {
    Model relation = model;
    relation.cuda.attributes[is(model, "orin") ? 76 : 18] = is(model, "orin") ? 2 : 0;
    install(relation);
    const Context context = open_context();
    assert_int_equal(report_of(context).platform, UMSH_PLATFORM_GENERIC_CUDA);
    assert_fails(try_bind(context, 1, {.attributes = {.coherency = UMSH_COHERENCY_ONE_WAY}}),
                 UMSH_UNSUPPORTED, "coherency");
}

void an_old_driver_frees_only_when_asked(const Model &model) {
    Model old = model;
    old.cuda.driver_version = 12020;
    install(old);
    const Context context = open_context({.pool_limit = UMSH_NO_POOL});
    assert_string_equal(report_of(context).driver, "CUDA 12.2");
    assert_int_equal(report_of(context).platform, UMSH_PLATFORM_ORIN);
    assert_fails(try_bind(context, 1, {.route = UMSH_ROUTE_HOST_VMM}), UMSH_UNSUPPORTED, "cuMemCreate");
    make_binding(context, 4 * mebibyte);
    assert_int_equal(usage_of(context).awaiting_release, 4 * mebibyte);
    assert_int_equal(calls("cuMemHostUnregister") + calls("cuCtxRecordEvent"), 0);
    assert_ok(umsh_trim(context.get(), 0));
    assert_int_equal(calls("cuMemHostUnregister"), 1);
}

} // namespace

std::vector<Case> cuda_cases() {
    return {STAND_IN_CASE(managed_memory_never_locks_the_cpu_out, {"orin"}),
            STAND_IN_CASE(managed_memory_is_not_reused_after_a_timeout, {"orin"}),
            STAND_IN_CASE(nothing_stalls_behind_a_resident_kernel, cuda_models),
            STAND_IN_CASE(unbind_never_asks_whether_the_device_is_idle, {"orin"}),
            STAND_IN_CASE(host_vmm_is_freed_beside_a_resident_kernel, {"spark"}),
            STAND_IN_CASE(a_busy_device_leaves_the_backing_unverified, {"orin"}),
            STAND_IN_CASE(a_report_runs_the_test_that_was_put_off, {"orin"}),
            STAND_IN_CASE(a_registration_is_retried_with_the_pool_freed, {"orin", "spark"}),
            STAND_IN_CASE(a_refused_import_is_reached_directly_or_fails, cuda_models),
            STAND_IN_CASE(a_display_watchdog_limits_waits, {"spark"}),
            STAND_IN_CASE(near_relations_are_generic, {"orin", "spark"})};
}

std::vector<Case> old_cuda_cases() {
    return {STAND_IN_CASE(an_old_driver_frees_only_when_asked, {"orin"})};
}

} // namespace stand_in
