// SPDX-License-Identifier: Apache-2.0
// Where direct I/O fails, the default takes another route and says so, and a named method is refused.
#include <cerrno>

#include "faults.h"
#include "fixture.h"

using namespace test;

namespace {

// Returns the default's report.
umsh_load_report fall_back(const Target &target, const char *cause) {
    const File file("cold", 5 * MiB + 9);
    file.evict();
    const Options options;
    assert_loads(target, 0, file, 0, file.size, options);
    assert_non_null(std::strstr(options.report.fallback, cause));
    assert_int_equal(file.cached_bytes(), 0);
    assert_fails(load(target, file, Options(UMSH_LOAD_DIRECT)), UMSH_UNSUPPORTED, cause);
    return options.report;
}

void a_refusal_at_open_leads_to_buffered_reads(void **state) {
    const Target target(state, 6 * MiB);
    Faults faults;
    faults.direct_open_error = EINVAL;
    assert_int_equal(fall_back(target, "refuses to open cold for direct I/O (EINVAL)").direct_bytes, 0);
    target.assert_untouched(0, target.size);
}

void a_refusal_at_read_leads_to_buffered_reads(void **state) {
    const Target target(state, 6 * MiB);
    for (const auto &[error, name] : {std::pair{EINVAL, "(EINVAL)"}, std::pair{EFAULT, "(EFAULT)"}}) {
        Faults faults;
        faults.direct_read_error = error;
        assert_int_equal(fall_back(target, name).direct_bytes, 0);
    }
}

void direct_reads_that_never_finish_a_page_lead_to_buffered_reads(void **state) {
    const Target target(state, 6 * MiB);
    Faults faults;
    faults.longest_read = 4000;
    assert_int_equal(fall_back(target, "stopping short").method, UMSH_LOAD_BUFFERED);
}

void a_binding_that_cannot_be_pinned_gets_staged_reads(void **state) {
    const Target target(state, 6 * MiB);
    Faults faults;
    faults.unpinnable = target.host;
    faults.unpinnable_size = target.size;
    const umsh_load_report report = fall_back(target, "cannot take direct reads");
    assert_int_equal(report.method, UMSH_LOAD_DIRECT);
    assert_int_equal(report.staged_bytes, 5 * MiB + 9);
}

void only_unaligned_bytes_are_staged(void **state) {
    const File file("staged", 3 * MiB);
    const Target target(state, 4 * MiB);
    const Options options(UMSH_LOAD_DIRECT);
    assert_loads(target, 0, file, 0, file.size, options);
    assert_int_equal(options.report.staged_bytes, 0);
    assert_loads(target, 1, file, 1, file.size - 2, options);
    assert_int_equal(options.report.staged_bytes, 2 * (page_size() - 1));
    assert_loads(target, 1, file, 0, file.size, options);
    assert_int_equal(options.report.staged_bytes, file.size);
}

void the_mapped_method_is_refused_where_it_could_not_be_safe(void **state) {
    const File file("sandboxed", MiB);
    const Target target(state, MiB);
    Faults faults;
    faults.copy_error = EPERM;
    assert_fails(load(target, file, Options(UMSH_LOAD_MAPPED)), UMSH_UNSUPPORTED, "process_vm_readv");
    assert_loads(target, 0, file, 0, file.size, Options());
}

const CMUnitTest tests[] = {
    cmocka_unit_test(a_refusal_at_open_leads_to_buffered_reads),
    cmocka_unit_test(a_refusal_at_read_leads_to_buffered_reads),
    cmocka_unit_test(direct_reads_that_never_finish_a_page_lead_to_buffered_reads),
    cmocka_unit_test(a_binding_that_cannot_be_pinned_gets_staged_reads),
    cmocka_unit_test(only_unaligned_bytes_are_staged),
    cmocka_unit_test(the_mapped_method_is_refused_where_it_could_not_be_safe),
};

} // namespace

const Tests test::fallback_tests = tests;
