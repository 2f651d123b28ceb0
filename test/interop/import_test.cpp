// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include "fixture.h"

namespace test {
namespace {

void count_releases(umsh_import_options &options, std::atomic<int> &releases) {
    options.release = [](void *count) { ++*static_cast<std::atomic<int> *>(count); };
    options.release_data = &releases;
}

void own_mapping_is_used_in_place(void ** /*state*/) {
    const View view(3 * page);
    const Memory memory = import(from_address(view.bytes, 2 * page + 100));
    assert_ptr_equal(umsh_host_pointer(memory.get()), view.bytes);
    assert_int_equal(info(memory).size, 2 * page + 100);
    assert_int_not_equal(info(memory).same_backing, UMSH_BACKING_NO);
    assert_int_equal(info(memory).zeroed, 0);
    view.bytes[2 * page + 100] = 0xee;
    assert_shared(memory, view.bytes);
    assert_int_equal(view.bytes[2 * page + 100], 0xee);
}

void any_range_of_a_memfd_is_shared(void ** /*state*/) {
    const size_t size = 5 * page + 1000;
    const Descriptor memfd = make_memfd(size);
    const View view(size, memfd.get());
    assert_int_equal(info(import(from_descriptor(memfd))).size, size);
    std::mt19937 random(24);
    for (int round = 0; round < 20; ++round) {
        umsh_import_options options = from_descriptor(memfd);
        options.offset = random() % (size - 4) / 128 * 128;
        options.size = 4 + random() % (size - options.offset - 3);
        std::memset(view.bytes, 0xee, size);
        assert_shared(import(options), view.bytes + options.offset);
        const size_t end = options.offset + options.size / 4 * 4;
        assert_int_equal(std::count(view.bytes, view.bytes + options.offset, 0xee), options.offset);
        assert_int_equal(std::count(view.bytes + end, view.bytes + size, 0xee), size - end);
    }
}

void an_odd_offset_is_exact_or_refused_at_once(void ** /*state*/) {
    const View view(page);
    umsh_import_options options = from_address(view.bytes, 64);
    options.offset = 4;
    if (info(import(from_address(view.bytes, page))).route == UMSH_ROUTE_HOST_BUFFER)
        return assert_refused(options, UMSH_UNSUPPORTED, "must begin at a multiple of");
    assert_ok(umsh_trim(context(), 0));
    assert_shared(import(options), view.bytes + 4);
}

void the_descriptor_may_be_closed_or_be_0(void ** /*state*/) {
    const Descriptor input(dup(STDIN_FILENO));
    assert_int_equal(dup2(make_memfd(page).get(), STDIN_FILENO), 0);
    const View view(page, 0);
    const Memory memory = import({sizeof(umsh_import_options), UMSH_IMPORT_DESCRIPTOR, 0});
    dup2(input.get(), STDIN_FILENO);
    assert_shared(memory, view.bytes);
}

void checksums_agree_over_many_rewrites(void ** /*state*/) {
    constexpr size_t size = 512;
    const View view(page);
    const Descriptor memfd = make_memfd(size);
    const Memory imports[] = {import(from_address(view.bytes, size)), import(from_descriptor(memfd))};
    std::mt19937 random(2);
    for (size_t round = 0; round < scaled(10'000); ++round) {
        const Memory &memory = imports[round % 2];
        auto *words = launch::host<uint32_t>(memory);
        std::generate_n(words, size / 4, std::ref(random));
        assert_int_equal(kernel_checksum(memory), checksum(words, size));
    }
}

void the_release_callback_runs_once_after_queued_work(void ** /*state*/) {
    const View view(page);
    std::atomic<int> releases = 0;
    umsh_import_options options = from_address(view.bytes, page);
    count_releases(options, releases);
    Memory memory = import(options);
    const Signal go = make_signal(UMSH_TO_GPU);
    launch::Queue queue(context());
    assert_ok(umsh_hand_to_gpu(memory.get(), 0, UMSH_WHOLE, queue.handle()));
    launch::Program &kernels = program();
    assert_ok(umsh_enqueue_wait(go.get(), 1, queue.handle(), patience));
    kernels.launch_on(queue, "increment", 1, 1, memory, uint64_t{1});
    assert_ok(umsh_destroy_after(memory.release(), queue.handle()));
    usleep(20'000);
    assert_int_equal(releases, 0);
    assert_ok(umsh_set(go.get(), 1));
    queue.finish();
    assert_true(eventually([&] { return umsh_trim(context(), 0) == UMSH_OK && releases != 0; }));
    assert_int_equal(releases, 1);
    assert_int_equal(view.bytes[0], 1);
}

void bad_mappings_are_refused_without_a_release(void ** /*state*/) {
    const View view(4 * page);
    std::atomic<int> releases = 0;
    const auto range = [&](size_t offset, size_t size) {
        umsh_import_options options = from_address(view.bytes + offset, size);
        count_releases(options, releases);
        return options;
    };
    assert_refused(range(64, 64), UMSH_UNSUPPORTED, "not aligned");
    assert_refused(range(0, 0), UMSH_INVALID_ARGUMENT, "size is 0");
    assert_refused(range(0, UMSH_WHOLE), UMSH_INVALID_ARGUMENT, "within a mapping");
    assert_refused(from_address(nullptr, page), UMSH_INVALID_ARGUMENT, "address is null");
    assert_refused(from_address(reinterpret_cast<void *>(page), page), UMSH_INVALID_ARGUMENT,
                   "nothing is mapped");
    mprotect(view.bytes + 3 * page, page, PROT_NONE);
    assert_refused(range(0, 3 * page + 1), UMSH_INVALID_ARGUMENT, "not readable");
    mprotect(view.bytes + 2 * page, page, PROT_READ);
    assert_refused(range(0, 3 * page), UMSH_INVALID_ARGUMENT, "not writable");
    munmap(view.bytes + page, page);
    assert_refused(range(0, 2 * page), UMSH_INVALID_ARGUMENT, "nothing is mapped");

    umsh_import_options options = range(0, page);
    options.route = UMSH_ROUTE_PINNED;
    assert_refused(options, UMSH_UNSUPPORTED, "without a copy");
    options.route = UMSH_ROUTE_DMA_BUF;
    assert_refused(options, UMSH_UNSUPPORTED, "only a dma-buf");
    assert_ok(umsh_trim(context(), 0));
    assert_int_equal(releases, 0);
}

void bad_descriptors_are_refused(void ** /*state*/) {
    assert_refused(from_descriptor(Descriptor()), UMSH_INVALID_ARGUMENT, "not an open descriptor");
    assert_refused(from_descriptor(Descriptor(open("/dev/null", O_RDWR))), UMSH_UNSUPPORTED,
                   "neither a memfd");
    assert_refused(from_descriptor(make_memfd(page, F_SEAL_GROW)), UMSH_UNSUPPORTED, "F_SEAL_SHRINK");
    assert_refused(from_descriptor(make_memfd(0)), UMSH_INVALID_ARGUMENT, "outside");
    assert_refused(from_descriptor(make_memfd(page, F_SEAL_SHRINK | F_SEAL_WRITE)), UMSH_UNSUPPORTED,
                   "read_only");
    assert_refused(from_descriptor(make_memfd(size_t{1} << 44U)), UMSH_OUT_OF_MEMORY, "");

    const Descriptor memfd = make_memfd(page);
    umsh_import_options options = from_descriptor(memfd);
    for (const auto &[offset, size] : {std::pair{size_t{0}, page + 1}, {page, 0}, {128, SIZE_MAX - 64}}) {
        options.offset = offset;
        options.size = size;
        assert_refused(options, UMSH_INVALID_ARGUMENT, "outside");
    }
    assert_refused({sizeof options}, UMSH_INVALID_ARGUMENT, "kind");
    umsh_memory *memory = nullptr;
    assert_fails(umsh_import(context(), nullptr, &memory), UMSH_INVALID_ARGUMENT, "options is null");
}

void read_only_pages_are_read_but_never_written(void ** /*state*/) {
    const Descriptor memfd = make_memfd(page);
    const std::vector<uint8_t> content(page, 9);
    assert_int_equal(write(memfd.get(), content.data(), page), page);
    assert_int_equal(fcntl(memfd.get(), F_ADD_SEALS, F_SEAL_FUTURE_WRITE), 0);
    umsh_import_options options = from_descriptor(memfd);
    options.read_only = 1;
    const Memory memory = import(options);
    assert_int_equal(kernel_checksum(memory), checksum(content.data(), page));
    assert_int_not_equal(umsh_write(memory.get(), 0, content.data(), 1, nullptr), UMSH_OK);
}

// A loader's usual mapping of a model. A copied page would stop following the file.
void a_private_file_mapping_is_never_copied(void ** /*state*/) {
    const Descriptor file = make_memfd(page);
    const View view(page, file.get(), PROT_READ | PROT_WRITE, MAP_PRIVATE);
    const umsh_import_options options = from_address(view.bytes, page);
    umsh_memory *imported = nullptr;
    const umsh_status status = umsh_import(context(), &options, &imported);
    const Memory memory(imported);
    assert_int_equal(write(file.get(), "new", 4), 4);
    assert_string_equal(reinterpret_cast<const char *>(view.bytes), "new");

    const umsh_bind_options direct{.struct_size = sizeof direct, .route = UMSH_ROUTE_SYSTEM};
    if (status != UMSH_OK)
        assert_fails(status, UMSH_UNSUPPORTED, "would copy it");
    umsh_plan_report plan{sizeof plan};
    assert_int_equal(umsh_plan(context(), &direct, &plan), status);
    if (memory) {
        assert_int_equal(info(memory).route, UMSH_ROUTE_SYSTEM);
        assert_int_equal(kernel_checksum(memory), checksum(view.bytes, page));
    }
}

void a_mapping_past_its_file_is_an_error(void ** /*state*/) {
    const Descriptor file = make_memfd(page);
    const View view(2 * page, file.get());
    umsh_import_options pinned = from_address(view.bytes, 2 * page);
    pinned.route = device().backend == UMSH_BACKEND_CUDA ? UMSH_ROUTE_REGISTERED : UMSH_ROUTE_HOST_BUFFER;
    assert_refused(pinned, UMSH_INVALID_ARGUMENT, "past the end");
}

void without_a_context_only_the_cpu_has_it(void ** /*state*/) {
    const Descriptor memfd = make_memfd(page);
    const Memory memory = import(from_descriptor(memfd), nullptr);
    assert_ok(umsh_write(memory.get(), 0, "text", 5, nullptr));
    assert_string_equal(reinterpret_cast<const char *>(View(page, memfd.get()).bytes), "text");
    assert_ok(umsh_hand_to_gpu(memory.get(), 0, UMSH_WHOLE, nullptr));
    assert_ok(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, nullptr, 0));
    assert_int_equal(info(memory).evidence, UMSH_EVIDENCE_UNSUPPORTED);
    void *on_device = nullptr;
    assert_fails(umsh_device_pointer(memory.get(), &on_device), UMSH_UNSUPPORTED, "without a context");
}

} // namespace

int run_import_tests() {
    const CMUnitTest tests[] = {leak_test(own_mapping_is_used_in_place),
                                leak_test(any_range_of_a_memfd_is_shared),
                                leak_test(an_odd_offset_is_exact_or_refused_at_once),
                                leak_test(the_descriptor_may_be_closed_or_be_0),
                                leak_test(checksums_agree_over_many_rewrites),
                                leak_test(the_release_callback_runs_once_after_queued_work),
                                leak_test(bad_mappings_are_refused_without_a_release),
                                leak_test(bad_descriptors_are_refused),
                                leak_test(read_only_pages_are_read_but_never_written),
                                leak_test(a_private_file_mapping_is_never_copied),
                                leak_test(a_mapping_past_its_file_is_an_error),
                                leak_test(without_a_context_only_the_cpu_has_it)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

} // namespace test
