// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <sys/stat.h>

#include "fixture.h"

namespace test {
namespace {

size_t size_of(const Descriptor &descriptor) {
    struct stat status {};
    assert_int_equal(fstat(descriptor.get(), &status), 0);
    return status.st_size;
}

umsh_status try_bind(size_t size, umsh_bind_options options, Memory *memory = nullptr) {
    options.struct_size = sizeof options;
    umsh_memory *bound = nullptr;
    const umsh_status status = umsh_bind(context(), size, &options, &bound);
    Memory owner(bound);
    if (memory != nullptr)
        *memory = std::move(owner);
    return status;
}

void the_memfd_is_the_binding_and_outlives_it(void ** /*state*/) {
    Memory memory = bind(page + 4, UMSH_EXPORT_MEMFD);
    const Descriptor memfd = export_of(memory.get());
    assert_int_equal(size_of(memfd), 2 * page);
    const View view(2 * page, memfd.get());
    assert_shared(memory, view.bytes);
    memory = nullptr;
    assert_ok(umsh_trim(context(), 0));
    assert_int_equal(view.bytes[4], 8);
}

void no_old_data_is_revealed_and_no_later_data_either(void ** /*state*/) {
    for (const size_t size : {size_t{1}, size_t{200}, page + 1, size_t{3} << 20U}) {
        for (const umsh_export_kind kind : {UMSH_EXPORT_NONE, UMSH_EXPORT_MEMFD})
            std::memset(umsh_host_pointer(bind(size, kind).get()), 0xaa, size);
        Memory memory = bind(size, UMSH_EXPORT_MEMFD);
        assert_int_equal(info(memory).zeroed, 1);
        const Descriptor memfd = export_of(memory.get());
        memory = nullptr;
        for (const umsh_export_kind kind : {UMSH_EXPORT_NONE, UMSH_EXPORT_MEMFD})
            std::memset(umsh_host_pointer(bind(size, kind).get()), 0xbb, size);
        const View view(size_of(memfd), memfd.get());
        assert_int_equal(std::count(view.bytes, view.bytes + size_of(memfd), 0), size_of(memfd));
    }
}

void a_peer_can_neither_resize_nor_seal_it(void ** /*state*/) {
    for (const Descriptor &memfd :
         {export_of(bind(page, UMSH_EXPORT_MEMFD).get()), export_of(make_channel(UMSH_TO_GPU).get())}) {
        assert_int_equal(ftruncate(memfd.get(), 0), -1);
        assert_int_equal(ftruncate(memfd.get(), 1U << 30U), -1);
        assert_int_equal(fcntl(memfd.get(), F_ADD_SEALS, F_SEAL_FUTURE_WRITE), -1);
    }
}

void options_are_met(void ** /*state*/) {
    constexpr size_t alignment = size_t{8} << 20U;
    uint64_t done = 0;
    const auto note = [](void *last, uint64_t bytes, uint64_t /*total*/) {
        *static_cast<uint64_t *>(last) = bytes;
        return 0;
    };
    const umsh_bind_options options{.struct_size = sizeof options,
                                    .alignment = alignment,
                                    .exportable = UMSH_EXPORT_MEMFD,
                                    .progress = note,
                                    .progress_data = &done};
    const Memory memory = launch::bind(context(), 100, &options);
    assert_int_equal(reinterpret_cast<uintptr_t>(umsh_host_pointer(memory.get())) % alignment, 0);
    assert_int_equal(done, 100);
    umsh_plan_report plan{sizeof plan};
    assert_ok(umsh_plan(context(), &options, &plan));
    assert_int_equal(plan.route, info(memory).route);

    Memory huge;
    const umsh_status status =
        try_bind(1, {.attributes = {UMSH_PAGES_2M}, .exportable = UMSH_EXPORT_MEMFD}, &huge);
    if (status == UMSH_OK)
        assert_int_equal(info(huge).effective.page_size, UMSH_PAGES_2M);
    else
        assert_fails(status, UMSH_UNSUPPORTED, "/sys/kernel/mm/hugepages");
}

void what_cannot_be_exported_is_refused(void ** /*state*/) {
    int fd = 0;
    const Descriptor memfd = make_memfd(page);
    const auto token = launch::make<umsh_token>(umsh_token_create, context(), UMSH_CPU, nullptr);
    assert_fails(umsh_export(bind(page).get(), &fd), UMSH_INVALID_STATE, "exportable");
    assert_int_equal(fd, -1);
    assert_fails(umsh_export(import(from_descriptor(memfd)).get(), &fd), UMSH_INVALID_STATE, "exportable");
    assert_fails(umsh_export(token.get(), &fd), UMSH_INVALID_STATE, "exportable");
    assert_fails(umsh_export(nullptr, &fd), UMSH_INVALID_ARGUMENT, "null");

    const umsh_bind_options options{.struct_size = sizeof options, .exportable = UMSH_EXPORT_MEMFD};
    assert_fails(umsh_reserve(context(), page, 1, &options), UMSH_UNSUPPORTED, "never pooled");
    assert_fails(try_bind(0, options), UMSH_INVALID_ARGUMENT, "size is 0");
    assert_fails(try_bind(size_t{1} << 44U, options), UMSH_OUT_OF_MEMORY, "");
    assert_fails(try_bind(page, {.exportable = static_cast<umsh_export_kind>(3)}), UMSH_INVALID_ARGUMENT,
                 "exportable");
    assert_fails(try_bind(page, {.route = UMSH_ROUTE_PINNED, .exportable = UMSH_EXPORT_MEMFD}),
                 UMSH_UNSUPPORTED, "exportable pages");
    assert_fails(try_bind(page, {.exportable = UMSH_EXPORT_MEMFD,
                                 .progress = [](void *, uint64_t, uint64_t) { return 1; }}),
                 UMSH_CANCELLED, "");
    if (access("/dev/udmabuf", F_OK) != 0 && access("/dev/umsh_pages", F_OK) != 0)
        assert_fails(try_bind(page, {.exportable = UMSH_EXPORT_DMA_BUF}), UMSH_UNSUPPORTED, "/dev/udmabuf");
}

// Otherwise the program's next print would land in shared memory.
void nothing_takes_the_place_of_a_closed_standard_stream(void ** /*state*/) {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        std::fflush(nullptr);
        const Descriptor saved(dup(stream));
        close(stream);
        const Memory memory = bind(page, UMSH_EXPORT_MEMFD);
        const Channel channel = make_channel(UMSH_TO_CPU);
        int watched = -1;
        const umsh_status status = umsh_watch(channel.get(), 0, &watched);
        const bool taken = fcntl(stream, F_GETFD) >= 0;
        dup2(saved.get(), stream);
        assert_ok(status);
        assert_false(taken);
    }
}

} // namespace

int run_export_tests() {
    const CMUnitTest tests[] = {leak_test(nothing_takes_the_place_of_a_closed_standard_stream),
                                leak_test(the_memfd_is_the_binding_and_outlives_it),
                                leak_test(no_old_data_is_revealed_and_no_later_data_either),
                                leak_test(a_peer_can_neither_resize_nor_seal_it),
                                leak_test(options_are_met),
                                leak_test(what_cannot_be_exported_is_refused)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

} // namespace test
