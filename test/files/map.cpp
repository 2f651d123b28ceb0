// SPDX-License-Identifier: Apache-2.0
// What kernels see of mapped and loaded files.
#include <fstream>
#include <unistd.h>

#include "fixture.h"

extern const launch::Kernels copy_kernels;

using namespace test;

namespace {

void assert_kernel_reads(void **state, umsh_memory *memory, const File &file, uint64_t offset,
                         size_t length) {
    const Target copy(state, length);
    launch::Program(context_of(state), copy_kernels)
        .run("copy_bytes", 16, 64, copy.memory, memory, uint64_t{length});
    file.assert_holds(offset, copy.host, length);
}

launch::Owner<umsh_memory> map(void **state, const File &file, uint64_t offset, size_t length) {
    return launch::make<umsh_memory>(umsh_map_file, context_of(state), file.path, offset, length, nullptr);
}

// The lines of /proc/self/smaps for a file's mappings.
std::string mappings_of(const File &file) {
    std::ifstream smaps("/proc/self/smaps");
    std::string lines;
    bool ours = false;
    for (std::string line; std::getline(smaps, line);) {
        ours |= line.ends_with("/" + file.name);
        lines += ours ? line + "\n" : "";
        ours &= !line.starts_with("VmFlags:");
    }
    return lines;
}

void a_kernel_reads_what_each_method_loaded(void **state) {
    const Target target(state, 3 * MiB + 1);
    for (const umsh_load_method method : all_methods) {
        const File file(("loaded" + std::to_string(method)).c_str(), target.size);
        if (method == UMSH_LOAD_DIRECT && !file.takes_direct_io())
            continue;
        assert_ok(load(target, file, Options(method)));
        assert_kernel_reads(state, target.memory, file, 0, file.size);
    }
}

void both_sides_read_any_range_of_a_mapped_file(void **state) {
    const File file("mapped", 9 * MiB + 11);
    file.evict();
    for (const auto &[offset, length] : {std::pair{size_t{0}, file.size},
                                         {8 * KiB, 100},
                                         {MiB + 1024, 2 * MiB},
                                         {12 * KiB, 8 * MiB + 1},
                                         {9 * MiB, 11}}) {
        const auto memory = map(state, file, offset, offset == 0 ? UMSH_WHOLE : length);
        umsh_binding_report report{sizeof report};
        assert_ok(umsh_binding_info(memory.get(), &report));
        assert_int_equal(report.size, length);
        assert_int_equal(report.direct_io, 0);
        file.assert_holds(offset, launch::host<unsigned char>(memory), length);
        assert_kernel_reads(state, memory.get(), file, offset, length);
    }
}

void an_odd_offset_is_mapped_unless_kernels_get_a_cl_mem(void **state) {
    const File file("odd", 20000);
    void *address = nullptr;
    const bool has_address = umsh_device_pointer(map(state, file, 0, UMSH_WHOLE).get(), &address) == UMSH_OK;
    umsh_memory *memory = nullptr;
    const umsh_status status = umsh_map_file(context_of(state), file.path, 12345, 5000, nullptr, &memory);
    const launch::Owner<umsh_memory> owner(memory);
    if (!has_address)
        return assert_fails(status, UMSH_UNSUPPORTED, "file_offset is 12345");
    assert_ok(status);
    assert_kernel_reads(state, memory, file, 12345, 5000);
}

void a_mapped_file_is_not_copied(void **state) {
    File file("shared", 4 * MiB, File::holes);
    file.fill(0, MiB);
    auto memory = map(state, file, 0, UMSH_WHOLE);
    assert_kernel_reads(state, memory.get(), file, 0, file.size);
    const std::string lines = mappings_of(file);
    assert_true(lines.find(" r--s ") != std::string::npos);
    assert_true(lines.find("Anonymous:             0 kB") != std::string::npos);

    // A copy would miss this write.
    file.fill(2 * MiB, MiB);
    assert_kernel_reads(state, memory.get(), file, 0, file.size);

    memory.reset();
    assert_ok(umsh_trim(context_of(state), 0));
    assert_true(mappings_of(file).empty());
}

void a_mapped_file_cannot_be_written(void **state) {
    const File file("constant", 4096);
    const auto memory = map(state, file, 0, UMSH_WHOLE);
    assert_fails(umsh_load_file(memory.get(), 0, file.path, 1, 10, nullptr), UMSH_INVALID_STATE, "read-only");
    umsh_binding_report report{sizeof report};
    assert_ok(umsh_binding_info(memory.get(), &report));
    assert_int_equal(report.read_only, 1);
}

void bad_ranges_are_not_mapped(void **state) {
    const File file("short", 100);
    umsh_memory *memory = nullptr;
    assert_fails(umsh_map_file(context_of(state), file.path, 0, 101, nullptr, &memory), UMSH_INVALID_ARGUMENT,
                 "past the end");
    assert_fails(umsh_map_file(context_of(state), file.path, 100, UMSH_WHOLE, nullptr, &memory),
                 UMSH_INVALID_ARGUMENT, "empty");
    const File vast("vast", 4096 * GiB, File::holes);
    assert_fails(umsh_map_file(context_of(state), vast.path, 0, UMSH_WHOLE, nullptr, &memory),
                 UMSH_OUT_OF_MEMORY, "4398046511104");
}

void mapping_can_be_cancelled_and_notices_truncation(void **state) {
    const File file("interrupted", 20 * MiB);
    Options follower;
    const umsh_map_options options{sizeof options, follower.options.progress, &follower};
    umsh_memory *memory = nullptr;
    follower.progress = [](uint64_t, uint64_t) { return true; };
    assert_fails(umsh_map_file(context_of(state), file.path, 0, UMSH_WHOLE, &options, &memory),
                 UMSH_CANCELLED, "of 20971520 bytes");
    follower.progress = [&](uint64_t, uint64_t) { return ftruncate(file.descriptor(), MiB) != 0; };
    assert_fails(umsh_map_file(context_of(state), file.path, 0, UMSH_WHOLE, &options, &memory),
                 UMSH_SYSTEM_ERROR, "truncated");
    assert_true(mappings_of(file).empty());
}

const CMUnitTest tests[] = {
    cmocka_unit_test(a_kernel_reads_what_each_method_loaded),
    cmocka_unit_test(both_sides_read_any_range_of_a_mapped_file),
    cmocka_unit_test(an_odd_offset_is_mapped_unless_kernels_get_a_cl_mem),
    cmocka_unit_test(a_mapped_file_is_not_copied),
    cmocka_unit_test(a_mapped_file_cannot_be_written),
    cmocka_unit_test(bad_ranges_are_not_mapped),
    cmocka_unit_test(mapping_can_be_cancelled_and_notices_truncation),
};

} // namespace

const Tests test::map_tests = tests;
