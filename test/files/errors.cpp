// SPDX-License-Identifier: Apache-2.0
// Bad paths, ranges and options, files that change during a load, and cancelling one.
#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

#include "faults.h"
#include "fixture.h"

using namespace test;

namespace {

void only_regular_files_are_read(void **state) {
    const Target target(state, 4096);
    assert_int_equal(mkfifo("fifo", 0644), 0);
    const struct {
        const char *path;
        umsh_status status;
        const char *words;
    } cases[] = {{"missing %s", UMSH_SYSTEM_ERROR, "missing %s: No such file"},
                 {"", UMSH_SYSTEM_ERROR, "No such file"},
                 {".", UMSH_INVALID_ARGUMENT, "a directory"},
                 {"fifo", UMSH_INVALID_ARGUMENT, "a pipe"},
                 {"/dev/zero", UMSH_INVALID_ARGUMENT, "a device"},
                 {"/proc/version", UMSH_INVALID_ARGUMENT, "no size"},
                 {nullptr, UMSH_INVALID_ARGUMENT, "path is null"}};
    for (const auto &[path, status, words] : cases) {
        assert_fails(umsh_load_file(target.memory, 0, path, 0, UMSH_WHOLE, nullptr), status, words);
        umsh_memory *made = target.memory;
        assert_fails(umsh_map_file(context_of(state), path, 0, UMSH_WHOLE, nullptr, &made), status, words);
        assert_null(made);
        made = target.memory;
        const umsh_file_range range{sizeof range, nullptr, 0, path, 0, UMSH_WHOLE};
        assert_fails(umsh_bind_files(context_of(state), 4096, nullptr, &range, 1, nullptr, &made), status,
                     words);
        assert_null(made);
    }
    unlink("fifo");
    target.assert_untouched(0, target.size);
}

void ranges_must_lie_within_the_file_and_the_binding(void **state) {
    const File file("bounds", 1000);
    const Target target(state, 500);
    const auto refused = [&](size_t offset, uint64_t file_offset, size_t length, const char *words) {
        assert_fails(umsh_load_file(target.memory, offset, file.path, file_offset, length, nullptr),
                     UMSH_INVALID_ARGUMENT, words);
    };
    refused(0, 900, 101, "past the end of bounds, which has 1000 bytes");
    refused(0, 1001, 0, "past the end");
    refused(0, 1001, UMSH_WHOLE, "past the end");
    refused(0, UINT64_MAX, 2, "past the end");
    refused(0, 2, SIZE_MAX - 1, "past the end");
    refused(1, 0, 500, "outside the binding");
    refused(0, 0, UMSH_WHOLE, "outside the binding");
    refused(SIZE_MAX, 0, 2, "outside the binding");
    target.assert_untouched(0, target.size);

    umsh_memory *made = nullptr;
    umsh_file_range range{sizeof range, nullptr, 0, file.path, 0, UMSH_WHOLE};
    const auto bind = [&](size_t size) {
        return umsh_bind_files(context_of(state), size, nullptr, &range, 1, nullptr, &made);
    };
    assert_fails(bind(999), UMSH_INVALID_ARGUMENT, "outside the binding");
    range.offset = SIZE_MAX - 5;
    assert_fails(bind(UMSH_WHOLE), UMSH_INVALID_ARGUMENT, "outside the binding");
    range.memory = target.memory;
    assert_fails(bind(1000), UMSH_INVALID_ARGUMENT, "makes its own");
}

void a_file_too_large_for_memory_is_refused_before_it_is_read(void **state) {
    const File file("vast", 4096 * GiB, File::holes);
    const umsh_file_range range{sizeof range, nullptr, 0, file.path, 0, UMSH_WHOLE};
    Options options;
    bool began = false;
    options.progress = [&](uint64_t, uint64_t) { return began = true; };
    umsh_memory *made = nullptr;
    assert_fails(umsh_bind_files(context_of(state), UMSH_WHOLE, nullptr, &range, 1, &options.options, &made),
                 UMSH_OUT_OF_MEMORY, "4398046511104");
    assert_false(began);
}

void bad_options_are_named(void **state) {
    const File file("options", 100);
    const Target target(state, 100);
    assert_fails(umsh_load_file(nullptr, 0, file.path, 0, 1, nullptr), UMSH_INVALID_ARGUMENT, "memory");
    assert_fails(umsh_load_files(nullptr, 1, nullptr), UMSH_INVALID_ARGUMENT, "ranges is null");
    assert_fails(load(target, file, Options(umsh_load_method{4})), UMSH_INVALID_ARGUMENT, "method");
    assert_fails(load(target, file, Options(UMSH_LOAD_DEFAULT, 65)), UMSH_INVALID_ARGUMENT, "at most 64");
    Options options;
    options.report.struct_size = 0;
    assert_fails(load(target, file, options), UMSH_INVALID_ARGUMENT, "report->struct_size");
    options.options.struct_size = 0;
    assert_fails(load(target, file, options), UMSH_INVALID_ARGUMENT, "options->struct_size");
    target.assert_untouched(0, target.size);
}

void a_batch_with_one_bad_range_writes_nothing(void **state) {
    const File file("batch", 100);
    const Target target(state, 300);
    umsh_file_range ranges[] = {{sizeof ranges[0], target.memory, 100, file.path, 0, 100},
                                {sizeof ranges[0], target.memory, 1, file.path, 0, 100}};
    assert_fails(umsh_load_files(ranges, 2, nullptr), UMSH_INVALID_ARGUMENT, "ranges 1 and 0 overlap");
    ranges[1].offset = 0;
    ranges[1].path = "missing";
    assert_fails(umsh_load_files(ranges, 2, nullptr), UMSH_SYSTEM_ERROR, "missing");
    ranges[1].struct_size = 0;
    assert_fails(umsh_load_files(ranges, 2, nullptr), UMSH_INVALID_ARGUMENT, "ranges[1].struct_size");

    const File secret("secret", 100);
    assert_int_equal(chmod(secret.path, 0), 0);
    ranges[1] = {sizeof ranges[0], target.memory, 0, secret.path, 0, 100};
    as_another_user = geteuid() == 0;
    const umsh_status status = as_reader([&] { return umsh_load_files(ranges, 2, nullptr); });
    as_another_user = false;
    assert_fails(status, UMSH_SYSTEM_ERROR, "secret: Permission denied");
    target.assert_untouched(0, target.size);
}

void ranges_of_a_later_version_are_read_at_their_own_stride(void **state) {
    const File file("later", 200);
    const Target target(state, 200);
    struct {
        umsh_file_range range;
        uint64_t added;
    } later[] = {{{sizeof later[0], target.memory, 0, file.path, 0, 100}},
                 {{sizeof later[0], target.memory, 100, file.path, 100, 100}}};
    assert_ok(umsh_load_files(&later[0].range, 2, nullptr));
    file.assert_holds(0, target.host, 200);
    later[1].added = 1;
    assert_fails(umsh_load_files(&later[0].range, 2, nullptr), UMSH_UNSUPPORTED, "struct_size");
}

void truncation_during_a_load_is_an_error(void **state) {
    const Target target(state, 7 * MiB);
    for (const umsh_load_method method : all_methods)
        for (const uint64_t left : {size_t{0}, 3 * MiB + 17, 6 * MiB + 99}) {
            const File file("shrinking", 6 * MiB + 100);
            if (method == UMSH_LOAD_DIRECT && !file.takes_direct_io())
                continue;
            Options options(method, 1);
            options.progress = [&](uint64_t done, uint64_t) {
                if (done != 0)
                    file.truncate(left);
                return false;
            };
            assert_fails(load(target, file, options), UMSH_SYSTEM_ERROR,
                         "shrinking was truncated from 6291556");
            target.assert_untouched(file.size, target.size);
        }
}

// The cut may come in the middle of a read, where a plain copy from a mapping would raise SIGBUS.
void truncation_at_any_moment_gives_an_error_or_all_the_bytes(void **state) {
    const Target target(state, 8 * MiB);
    for (unsigned round = 0; round < 24; ++round) {
        const File file("racing", target.size);
        Options options(all_methods[round % 3]);
        std::atomic<bool> begun = false;
        options.progress = [&](uint64_t, uint64_t) { return !(begun = true); };
        std::thread cutter([&] {
            while (!begun)
                std::this_thread::yield();
            usleep(round * 60);
            file.truncate(MiB + 1);
        });
        const umsh_status status = load(target, file, options);
        begun = true;
        cutter.join();
        if (status == UMSH_OK)
            file.assert_holds(0, target.host, file.size);
        else
            assert_fails(status, UMSH_SYSTEM_ERROR, "truncated");
    }
}

void a_load_never_mixes_two_files(void **state) {
    const File file("model", 6 * MiB);
    const File newer("newer", 6 * MiB);
    const Target target(state, file.size);
    Options options(UMSH_LOAD_DEFAULT, 1);
    options.progress = [&](uint64_t done, uint64_t) {
        return done != 0 && rename(newer.path, file.path) != 0;
    };
    assert_fails(load(target, file, options), UMSH_SYSTEM_ERROR, "model was replaced");
}

void a_failed_read_is_named(void **state) {
    const File file("faulty", 5 * MiB);
    const Target target(state, file.size);
    Faults faults;
    faults.read_error = EIO;
    assert_fails(load(target, file, Options()), UMSH_SYSTEM_ERROR, "Input/output error");
}

void progress_rises_to_the_total_on_one_thread_at_a_time(void **state) {
    const File file("progress", 21 * MiB + 1);
    const Target target(state, file.size);
    Options options(UMSH_LOAD_DEFAULT, 4);
    std::vector<uint64_t> seen;
    std::atomic<int> inside = 0;
    options.progress = [&](uint64_t done, uint64_t total) {
        const bool alone = ++inside == 1;
        seen.push_back(done);
        usleep(1000);
        --inside;
        return !alone || total != file.size;
    };
    assert_ok(load(target, file, options));
    assert_int_equal(options.report.threads, 4);
    assert_true(seen.size() > 10 && std::is_sorted(seen.begin(), seen.end()));
    assert_int_equal(seen.front(), 0);
    assert_int_equal(seen.back(), file.size);
}

void cancelling_stops_the_load_and_leaves_no_binding(void **state) {
    const File file("cancelled", 24 * MiB);
    const Target target(state, file.size);
    Options options(UMSH_LOAD_DEFAULT, 2);
    options.progress = [](uint64_t done, uint64_t) { return done != 0; };
    assert_fails(load(target, file, options), UMSH_CANCELLED, "cancelled");
    assert_in_range(options.report.buffered_bytes + options.report.direct_bytes, 1, 4 * MiB);
    target.assert_untouched(4 * MiB, target.size);

    const umsh_file_range range{sizeof range, nullptr, 0, file.path, 0, UMSH_WHOLE};
    umsh_memory *made = nullptr;
    assert_fails(umsh_bind_files(context_of(state), UMSH_WHOLE, nullptr, &range, 1, &options.options, &made),
                 UMSH_CANCELLED, "cancelled");
    umsh_usage_report usage{sizeof usage};
    assert_ok(umsh_usage_info(context_of(state), &usage));
    assert_int_equal(usage.bindings, 1);
}

void no_signal_handler_is_installed(void **state) {
    const File file("signals", 3 * MiB);
    const Target target(state, file.size);
    const auto handlers = [] {
        struct sigaction bus {
        }, segv{};
        sigaction(SIGBUS, nullptr, &bus);
        sigaction(SIGSEGV, nullptr, &segv);
        return std::pair{bus.sa_handler, segv.sa_handler};
    };
    const auto before = handlers();
    Options options(UMSH_LOAD_MAPPED);
    options.progress = [&](uint64_t, uint64_t) { return handlers() != before; };
    assert_ok(load(target, file, options));
    assert_true(handlers() == before);
}

const CMUnitTest tests[] = {
    cmocka_unit_test(only_regular_files_are_read),
    cmocka_unit_test(ranges_must_lie_within_the_file_and_the_binding),
    cmocka_unit_test(a_file_too_large_for_memory_is_refused_before_it_is_read),
    cmocka_unit_test(bad_options_are_named),
    cmocka_unit_test(a_batch_with_one_bad_range_writes_nothing),
    cmocka_unit_test(ranges_of_a_later_version_are_read_at_their_own_stride),
    cmocka_unit_test(truncation_during_a_load_is_an_error),
    cmocka_unit_test(truncation_at_any_moment_gives_an_error_or_all_the_bytes),
    cmocka_unit_test(a_load_never_mixes_two_files),
    cmocka_unit_test(a_failed_read_is_named),
    cmocka_unit_test(progress_rises_to_the_total_on_one_thread_at_a_time),
    cmocka_unit_test(cancelling_stops_the_load_and_leaves_no_binding),
    cmocka_unit_test(no_signal_handler_is_installed),
};

} // namespace

const Tests test::error_tests = tests;
