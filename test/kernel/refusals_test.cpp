// SPDX-License-Identifier: Apache-2.0
// What the library says when an extension cannot be used.
#include <cerrno>

#include "../../kernel/umsh_ioctl.h"
#include "check.h"
#include "stand_in.h"

namespace {

umsh_extension_report report_on(void **state, umsh_extension extension) {
    umsh_extension_report report{sizeof report};
    assert_ok(umsh_extension_info(test::context_of(state), extension, &report));
    return report;
}

// A module that knows its version and answers every other request with `error`.
test::Node module(int version, int error = EINVAL) {
    return {0, [=](unsigned long command, void *) { return command == UMSH_GET_VERSION ? version : -error; }};
}

umsh_status bind_uncached(void **state) {
    const umsh_bind_options options{.struct_size = sizeof options,
                                    .attributes = {.cpu_cache = UMSH_CPU_CACHE_UNCACHED}};
    umsh_memory *memory = nullptr;
    return umsh_bind(test::context_of(state), 4096, &options, &memory);
}

void each_cause_has_its_remedy(void **state) {
    umsh_memory *memory = nullptr;
    assert_ok(umsh_bind(test::context_of(state), 4096, nullptr, &memory));
    const std::pair<test::Node, const char *> causes[] = {
        {{ENOENT}, "modprobe umsh_"},
        {{EACCES}, "render group"},
        {module(UMSH_IOCTL_VERSION + 1), "version 2, and this library needs 1: rebuild"},
        {module(-ENOTTY), "is not the module's device"},
    };
    for (const auto &[node, remedy] : causes) {
        const test::StandInNodes nodes({{"/dev/umsh_pages", node}, {"/dev/umsh_cache", node}});
        assert_fails(bind_uncached(state), UMSH_UNSUPPORTED, remedy);
        assert_fails(umsh_invalidate_only(memory, 0, UMSH_WHOLE), UMSH_UNSUPPORTED, remedy);
        assert_fails(umsh_flush_all_cpu_caches(), UMSH_UNSUPPORTED, remedy);
        for (const umsh_extension extension : {UMSH_EXTENSION_PAGES, UMSH_EXTENSION_CACHE}) {
            const umsh_extension_report report = report_on(state, extension);
            assert_false(report.available);
            assert_non_null(std::strstr(report.refusal, report.name));
            assert_non_null(std::strstr(report.refusal, remedy));
        }
        assert_int_equal(test::StandInNodes::open_count(), 0);
    }
    umsh_unbind(memory);
}

void invalidating_names_the_range_and_explains_refusals(void **state) {
    umsh_memory *memory = nullptr;
    assert_ok(umsh_bind(test::context_of(state), 1000, nullptr, &memory));
    umsh_cache_range sent{};
    int error = 0;
    const test::StandInNodes nodes({{"/dev/umsh_cache", {0, [&](unsigned long command, void *argument) {
                                                             if (command != UMSH_CACHE_RANGE)
                                                                 return UMSH_IOCTL_VERSION;
                                                             sent =
                                                                 *static_cast<umsh_cache_range *>(argument);
                                                             return -error;
                                                         }}}});
    assert_ok(umsh_invalidate_only(memory, 10, UMSH_WHOLE));
    assert_int_equal(sent.operation, UMSH_CACHE_INVALIDATE);
    assert_int_equal(sent.address, reinterpret_cast<uintptr_t>(umsh_host_pointer(memory)) + 10);
    assert_int_equal(sent.length, 990);

    assert_fails(umsh_invalidate_only(memory, 10, 991), UMSH_INVALID_ARGUMENT, "outside");
    error = EACCES;
    assert_fails(umsh_invalidate_only(memory, 0, 1), UMSH_UNSUPPORTED, "writable pages of umsh_pages");
    umsh_unbind(memory);
}

void ordinary_bindings_use_no_extension(void **state) {
    umsh_memory *memory = nullptr;
    umsh_binding_report report{.struct_size = sizeof report, .extension = UMSH_EXTENSION_PAGES};
    assert_ok(umsh_bind(test::context_of(state), 4096, nullptr, &memory));
    assert_ok(umsh_binding_info(memory, &report));
    assert_int_equal(report.extension, UMSH_EXTENSION_NONE);
    umsh_unbind(memory);
}

void other_devices_have_no_l2_operations(void **state) {
    const test::StandInNodes nodes({{"/dev/nvidiactl", module(0)}});
    umsh_gpu_l2 *l2 = nullptr;
    assert_fails(umsh_gpu_l2_open(test::context_of(state), &l2), UMSH_UNSUPPORTED, "Orin and GB10");
    assert_false(report_on(state, UMSH_EXTENSION_GPU_L2).available);
}

void bad_arguments_are_named(void **state) {
    umsh_context *context = test::context_of(state);
    umsh_extension_report report{sizeof report};
    assert_fails(umsh_extension_info(context, UMSH_EXTENSION_NONE, &report), UMSH_INVALID_ARGUMENT,
                 "extension");
    assert_fails(umsh_extension_info(context, umsh_extension(4), &report), UMSH_INVALID_ARGUMENT,
                 "extension");
    assert_fails(umsh_extension_info(context, UMSH_EXTENSION_PAGES, nullptr), UMSH_INVALID_ARGUMENT,
                 "report");
    assert_fails(umsh_invalidate_only(nullptr, 0, 0), UMSH_INVALID_ARGUMENT, "memory");
    assert_fails(umsh_gpu_l2_open(context, nullptr), UMSH_INVALID_ARGUMENT, "l2");
    assert_fails(umsh_gpu_l2_clean(nullptr), UMSH_INVALID_ARGUMENT, "l2");
    assert_fails(umsh_gpu_l2_clean_invalidate(reinterpret_cast<umsh_gpu_l2 *>(context)),
                 UMSH_INVALID_ARGUMENT, "kind");
    umsh_gpu_l2_close(nullptr);
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(each_cause_has_its_remedy),
        cmocka_unit_test(invalidating_names_the_range_and_explains_refusals),
        cmocka_unit_test(ordinary_bindings_use_no_extension),
        cmocka_unit_test(other_devices_have_no_l2_operations),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, test::open_context, test::close_context);
}
