// SPDX-License-Identifier: Apache-2.0
// Contexts, bindings, files and sharing.
#pragma once

#include "fixture.h"

namespace test::memory {

constexpr size_t page = 65536; // a whole number of pages everywhere

inline uint64_t live_bindings(const Context &context) {
    return context.usage()->bindings;
}

inline void a_context_describes_its_device(void **state) {
    const DeviceReport report = *device(state).info();
    size_t matches = 0;
    for (const DeviceReport &listed : *devices())
        matches += listed.id == report.id && listed.name == report.name && listed.backend == report.backend;
    assert_int_equal(matches, 1);
    assert_int_equal(static_cast<bool>(cuda_info(device(state))), report.backend == Backend::cuda);
    assert_int_equal(static_cast<bool>(opencl_info(device(state))), report.backend == Backend::opencl);
    assert_refused(Context::open({report.id + "99"}), no_device, "99");
    assert_refused(Context().info(), invalid_argument, "context is null");
}

inline void zero_in_the_options_means_zero(void **) {
    OpenOptions options;
    assert_int_equal(detail::c_options(options).spin_ns, 0);
    options.spin = 0s;
    assert_int_equal(detail::c_options(options).spin_ns, UMSH_NO_SPIN);
    options.pool_limit = 0;
    std::string logged;
    const Log log = [&](LogLevel level, const char *message) {
        logged += level == LogLevel::info ? message : "";
    };
    options.log = &log;
    const auto context = UMSH_CHECK(Context::open(options));
    UMSH_CHECK(Memory::bind(context, 64 * page)).reset();
    assert_int_equal(context.usage()->pooled, 0);
    assert_false(logged.empty());
}

inline void an_owner_releases_its_handle_once(void **state) {
    const Context &context = device(state);
    {
        Memory first = *Memory::bind(context, 100);
        Memory second = *Memory::bind(context, 200);
        assert_int_equal(live_bindings(context), 2);
        first = std::move(second);
        assert_int_equal(live_bindings(context), 1);
        second = Memory(first.detach());
        assert_true(!first && first.size() == 0 && first.data() == nullptr && second.size() == 200);
        assert_refused(first.flush(), invalid_argument, "memory is null");
    }
    assert_int_equal(live_bindings(context), 0);
}

inline void destroy_after_takes_the_handle_only_on_success(void **state) {
    Memory memory = *Memory::bind(device(state), 100);
    assert_refused(memory.destroy_after_event(Event(umsh_event{})), invalid_argument, "event is null");
    assert_true(static_cast<bool>(memory));
    assert_succeeds(memory.destroy_after({}));
    assert_false(static_cast<bool>(memory));
    assert_succeeds(device(state).trim());
    assert_int_equal(live_bindings(device(state)), 0);
}

inline void options_and_reports_get_through(void **state) {
    BindOptions options;
    options.purpose.scope = Scope::kernel_boundary;
    options.attributes.page_size = PageSize::base;
    options.alignment = page;
    options.zeroed = true;
    const Memory memory = *Memory::bind(device(state), 100, options);
    const BindingReport report = *memory.info();
    assert_true(report.size == 100 && report.alignment >= page && report.zeroed && !report.read_only);
    assert_true(report.requested.page_size == PageSize::base);
    assert_true(report.route == plan_for(device(state), options)->route);
    assert_string_equal(memory.read_policy(Side::cpu, ReadMode::alone)->implementation, "memcpy");
    assert_string_not_equal(memory.write_policy(Side::cpu, WriteMode::then_flush)->implementation, "memcpy");

    void *address = nullptr;
    const Memory planned = *Memory::bind(device(state), 100);
    assert_ok(umsh_device_pointer(planned.get(), &address));
    assert_ptr_equal(*planned.device_pointer<float>(), address);

    assert_succeeds(Memory::reserve(device(state), 8 * page, 3));
    assert_true(device(state).usage()->pooled >= 24 * page);
    assert_succeeds(device(state).trim());
}

inline void progress_can_cancel(void **state) {
    BindOptions options;
    options.progress = [](uint64_t, uint64_t) { return Next::cancel; };
    assert_refused(Memory::bind(device(state), 256 * page, options), cancelled, "");
#ifdef __cpp_exceptions
    options.progress = [](uint64_t, uint64_t) -> Next { throw std::runtime_error("from the callback"); };
    assert_refused(Memory::bind(device(state), 256 * page, options), system_error, "from the callback");
#endif
}

inline void a_static_plan_binds_on_its_platform_alone(void **state) {
    constexpr auto opencl = static_plan<Platform::generic_opencl, Route::coarse_svm>();
    constexpr auto cuda = static_plan<Platform::generic_cuda, Route::pinned>();
    const Platform platform = device(state).info()->platform;
    for (const StaticPlan &plan : {opencl, cuda}) {
        const Result<Memory> memory = plan.bind(device(state), 100);
        if (plan.platform == platform)
            assert_true(memory->info()->route == plan.route);
        else
            assert_refused(memory, unsupported, name_of(plan.platform));
    }
}

inline void views_stay_inside_and_aligned(void **state) {
    const Memory memory = *Memory::bind(device(state), 30);
    const Span<uint32_t> words = *memory.view<uint32_t>();
    assert_true(words.size() == 7 && words.size_bytes() == 28);
    assert_ptr_equal(words.data(), memory.data());
    assert_ptr_equal(memory.view<const uint32_t>(8, 5)->end(), words.end());
    assert_true(memory.view<char>(30)->empty());
    assert_refused(memory.view<uint32_t>(8, 6), invalid_argument, "6 elements of 4 bytes at offset 8");
    assert_refused(memory.view<uint32_t>(0, whole / 4 + 2), invalid_argument, "outside");
    assert_refused(memory.view<const char>(31), invalid_argument, "outside");
    assert_refused(memory.view<uint32_t>(2), invalid_argument, "not aligned to 4");
    const Memory empty;
    assert_refused(empty.view<char>(), invalid_argument, "memory is null");
}

inline void copies_take_any_contiguous_buffer(void **state) {
    const Memory memory = *Memory::bind(device(state), 16);
    const std::vector<uint32_t> written{1, 2, 3};
    assert_succeeds(memory.write(4, written, {WriteMode::then_flush}));
    assert_succeeds(memory.hand_to_gpu({}));
    assert_succeeds(memory.hand_to_cpu({}, patience));
    uint32_t back[3]{};
    assert_succeeds(memory.read(8, Span(back, 2), {ReadMode::after_invalidate}));
    assert_true(back[0] == 2 && back[1] == 3 && back[2] == 0);
    assert_refused(memory.read(8, back), invalid_argument, "12 bytes at offset 8");
    assert_refused(memory.write(0, back, {WriteMode{9}}), invalid_argument, "mode");

    const Range outside{10, 7};
    for (const Result<> &result :
         {memory.flush(outside), memory.invalidate(outside), memory.hand_to_gpu({}, outside),
          memory.hand_to_cpu({}, patience, outside), memory.discard({}, patience, outside)})
        assert_refused(result, invalid_argument, "7 bytes at offset 10");
}

inline std::string text_of(const Memory &memory, size_t offset = 0, size_t length = whole) {
    const Span<const char> letters = *memory.view<const char>(offset, length);
    return {letters.begin(), letters.end()};
}

inline void files_load_and_map(void **state) {
    const FileDescriptor file(memfd_create("letters", 0));
    assert_int_equal(::write(file.get(), "abcdefgh", 8), 8);
    const std::string path = "/proc/self/fd/" + std::to_string(file.get());

    LoadReport report;
    uint64_t total = 0;
    const LoadOptions options{LoadMethod::mapped, 1,
                              [&](uint64_t, uint64_t all) {
                                  total = all;
                                  return Next::proceed;
                              },
                              &report};
    const Memory memory =
        *bind_files(device(state), {{nullptr, 0, path}, {nullptr, 8, path, 6}}, whole, {}, options);
    assert_true(text_of(memory) == "abcdefghgh");
    assert_true(report.method == LoadMethod::mapped && report.mapped_bytes == 10 && total == 10);
    assert_succeeds(load_file(memory, 1, path, 4, 2));
    assert_succeeds(load_files({{&memory, 7, path, 0, 3}}, options));
    assert_true(text_of(memory) == "aefdefgabc" && report.mapped_bytes == 3);
    assert_refused(load_file(memory, 0, path + "/absent"), system_error, "absent");
    const std::string cut_short = path + '\0' + "more";
    assert_refused(load_file(memory, 0, cut_short), invalid_argument, "null character");
    assert_refused(load_files({{&memory, 0, cut_short}}), invalid_argument, "null character");
    assert_refused(bind_files(device(state), {{nullptr, 0, cut_short}}), invalid_argument, "null character");
    assert_refused(map_file(device(state), cut_short), invalid_argument, "null character");
#ifdef __cpp_exceptions
    const Progress throwing = [](uint64_t, uint64_t) -> Next {
        throw std::runtime_error("from the callback");
    };
    assert_refused(load_file(memory, 0, path, 0, whole, {{}, 0, throwing}), system_error,
                   "from the callback");
#endif

    const Result<Memory> mapped = map_file(device(state), path, 0, 5);
    if (mapped.status() == Status::unsupported && device(state).info()->backend == Backend::cuda)
        return; // Not every driver takes read-only pages.
    assert_true(text_of(*mapped) == "abcde" && mapped->info()->read_only);
    assert_refused(mapped->view<char>(), invalid_state, "read-only");
}

inline void an_export_imports_as_the_same_bytes(void **state) {
    BindOptions options;
    options.exportable = ExportKind::memfd;
    const Memory original = *Memory::bind(device(state), 2 * page, options);
    FileDescriptor fd = *export_fd(original);
    ImportOptions second_half;
    second_half.offset = page;
    const Memory imported = *import_fd({}, fd.get(), whole, second_half);
    assert_succeeds(original.write(page, std::string("same")));
    assert_true(imported.size() == page && text_of(imported, 0, 4) == "same");

    const int number = fd.get();
    fd = FileDescriptor();
    assert_int_equal(close(number), -1);
}

inline void an_import_keeps_its_release_until_it_has_run(void **state) {
    void *pages = mmap(nullptr, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const auto runs = std::make_shared<int>(0);
    const auto import = [&](void *address) {
        return import_address(device(state), address, page, {0, {}, {}, false, [runs] { ++*runs; }});
    };
    assert_refused(import(nullptr), invalid_argument, "address");
    assert_true(*runs == 0 && runs.use_count() == 1);

    Memory memory = *import(pages);
    assert_true(memory.data() == pages && *runs == 0 && runs.use_count() == 2);
    memory.reset();
    assert_succeeds(device(state).trim());
    assert_true(*runs == 1 && runs.use_count() == 1);
    munmap(pages, page);
}

inline void a_tensor_owns_its_binding(void **state) {
    Memory memory = *Memory::bind(device(state), 64);
    DlpackOptions options{8, {2, 3}, {4, 1}, false, Side::cpu, kDLFloat, 32};
    Tensor tensor = *dlpack_export(memory, options);
    const DLTensor &seen = tensor->dl_tensor;
    assert_true(seen.ndim == 2 && seen.shape[1] == 3 && seen.strides[0] == 4 && seen.dtype.bits == 32);
    assert_ptr_equal(static_cast<std::byte *>(seen.data) + seen.byte_offset, memory.data() + 8);
    assert_int_equal((*dlpack_export(memory))->dl_tensor.shape[0], 64);
    assert_int_equal((*dlpack_export(memory, {0, {}, {}, true}))->dl_tensor.ndim, 0);
    options.strides.pop_back();
    assert_refused(dlpack_export(memory, options), invalid_argument,
                   "the shape has 2 entries and the strides 1");

    memory.reset();
    assert_int_equal(live_bindings(device(state)), 1);
    tensor.reset();
    assert_int_equal(live_bindings(device(state)), 0);
}

inline void extensions_say_why_they_are_absent(void **state) {
    const ExtensionReport report = *extension_info(device(state), Extension::pages);
    assert_string_equal(report.name, "umsh_pages");
    assert_int_equal(report.available, report.refusal.empty());
    assert_int_equal(static_cast<bool>(GpuL2::open(device(state))),
                     extension_info(device(state), Extension::gpu_l2)->available);
    assert_refused(GpuL2().clean(), invalid_argument, "null");
    assert_refused(GpuL2().clean_invalidate(), invalid_argument, "null");
    assert_refused(invalidate_only({}, {}), invalid_argument, "memory is null");
    if (!extension_info(device(state), Extension::cache)->available)
        assert_refused(flush_all_cpu_caches(), unsupported, "");
}

inline int run() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_context_describes_its_device),
        cmocka_unit_test(zero_in_the_options_means_zero),
        cmocka_unit_test(an_owner_releases_its_handle_once),
        cmocka_unit_test(destroy_after_takes_the_handle_only_on_success),
        cmocka_unit_test(options_and_reports_get_through),
        cmocka_unit_test(progress_can_cancel),
        cmocka_unit_test(a_static_plan_binds_on_its_platform_alone),
        cmocka_unit_test(views_stay_inside_and_aligned),
        cmocka_unit_test(copies_take_any_contiguous_buffer),
        cmocka_unit_test(files_load_and_map),
        cmocka_unit_test(an_export_imports_as_the_same_bytes),
        cmocka_unit_test(an_import_keeps_its_release_until_it_has_run),
        cmocka_unit_test(a_tensor_owns_its_binding),
        cmocka_unit_test(extensions_say_why_they_are_absent),
    };
    return cmocka_run_group_tests_name("memory", tests, open_device, close_device);
}

} // namespace test::memory
