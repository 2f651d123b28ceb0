// SPDX-License-Identifier: Apache-2.0
// libumsh on real modules and drivers, in a guest with an OpenCL device.
#include "launch/owners.h"

#include "camera.h"

extern const launch::Kernels transfer_kernels;

namespace test {
namespace {

using Binding = launch::Owner<umsh_memory>;

launch::Owner<umsh_context> context;
std::unique_ptr<launch::Program> program;

void invert(const Binding &binding, size_t size) {
    program->run("invert", 1, 1, binding, uint64_t{size / sizeof(uint32_t)});
}

umsh_bind_options caching(umsh_cpu_cache cache) {
    return {.struct_size = sizeof(umsh_bind_options), .attributes = {.cpu_cache = cache}};
}

umsh_extension supplier_of(const Binding &binding) {
    umsh_binding_report report{sizeof report};
    assert_ok(umsh_binding_info(binding.get(), &report));
    return report.extension;
}

void both_modules_are_reported(void **) {
    for (const umsh_extension extension : {UMSH_EXTENSION_PAGES, UMSH_EXTENSION_CACHE}) {
        umsh_extension_report report{sizeof report};
        assert_ok(umsh_extension_info(context.get(), extension, &report));
        assert_true(report.available);
        assert_string_equal(report.refusal, "");
    }
    assert_int_equal(supplier_of(launch::bind(context.get(), page)), UMSH_EXTENSION_NONE);
}

void transfer(umsh_cpu_cache cache, size_t size) {
    const umsh_bind_options options = caching(cache);
    const Binding binding = launch::bind(context.get(), size, &options);
    umsh_binding_report report{sizeof report};
    assert_ok(umsh_binding_info(binding.get(), &report));
    assert_int_equal(report.effective.cpu_cache, cache);
    assert_int_equal(report.cpu_cache_source, UMSH_SOURCE_READ_BACK);
    assert_int_equal(report.same_backing, UMSH_BACKING_YES);
    assert_int_equal(supplier_of(binding), UMSH_EXTENSION_PAGES);

    std::vector<uint8_t> bytes = pattern(size, cache);
    const umsh_write_options writing{sizeof writing, UMSH_WRITE_BYPASS};
    assert_ok(umsh_write(binding.get(), 0, bytes.data(), size, &writing));
    invert(binding, size);

    std::vector<uint8_t> result(size);
    const umsh_read_options reading{sizeof reading, UMSH_READ_BYPASS};
    assert_ok(umsh_read(binding.get(), 0, result.data(), size, &reading));
    for (uint8_t &byte : bytes)
        byte = ~byte;
    assert_memory_equal(result.data(), bytes.data(), size);
}

void write_combined_and_uncached_memory_carry_data(void **) {
    for (const umsh_cpu_cache cache : {UMSH_CPU_CACHE_WRITE_COMBINED, UMSH_CPU_CACHE_UNCACHED})
        for (const size_t size : {size_t{100}, run + 4})
            transfer(cache, size);
}

void a_file_survives_in_a_zeroed_uncached_binding(void **) {
    const std::vector<uint8_t> bytes = pattern(run, 3);
    const Descriptor file(memfd_create("model", MFD_CLOEXEC));
    assert_int_equal(write(file.get(), bytes.data(), run), run);
    const std::string path = "/proc/self/fd/" + std::to_string(file.get());
    const umsh_file_range range{sizeof range, nullptr, page, path.c_str(), 0, UMSH_WHOLE};
    umsh_bind_options options = caching(UMSH_CPU_CACHE_WRITE_COMBINED);
    options.zeroed = 1;
    assert_ok(umsh_trim(context.get(), 0));
    const Binding binding =
        launch::make<umsh_memory>(umsh_bind_files, context.get(), UMSH_WHOLE, &options, &range, 1, nullptr);
    assert_memory_equal(launch::host<uint8_t>(binding), std::vector<uint8_t>(page).data(), page);
    assert_memory_equal(launch::host<uint8_t>(binding) + page, bytes.data(), run);
}

void pages_are_aligned_limited_and_given_back(void **) {
    umsh_bind_options options = caching(UMSH_CPU_CACHE_WRITE_COMBINED);
    assert_ok(umsh_trim(context.get(), 0));
    const uint64_t before = used_pages();
    options.alignment = 4 * run;
    Binding binding = launch::bind(context.get(), 4 * run, &options);
    assert_int_equal(reinterpret_cast<uintptr_t>(launch::host<void>(binding)) % options.alignment, 0);
    assert_int_equal(used_pages(), before + 4 * run / page);

    umsh_memory *refused = nullptr;
    set_limit_mib(10);
    assert_fails(umsh_bind(context.get(), 4 * run, &options, &refused), UMSH_OUT_OF_MEMORY, "limit_mib");
    set_limit_mib(0);
    options.attributes.page_size = UMSH_PAGES_2M;
    assert_fails(umsh_bind(context.get(), run, &options, &refused), UMSH_UNSUPPORTED, "base pages");

    binding.reset();
    assert_ok(umsh_trim(context.get(), 0));
    assert_int_equal(used_pages(), before);
}

void cache_operations_follow_the_cpu_and_the_caller(void **) {
    const Binding binding = launch::bind(context.get(), page);
    assert_fails(umsh_invalidate_only(binding.get(), 0, UMSH_WHOLE), UMSH_UNSUPPORTED, "only arm64");
    assert_ok(umsh_flush_all_cpu_caches());
    assert_int_equal(in_child([] {
                         assert_int_equal(seteuid(nobody), 0);
                         assert_fails(umsh_flush_all_cpu_caches(), UMSH_UNSUPPORTED, "render group");
                         assert_int_equal(seteuid(0), 0);
                         assert_int_equal(chown("/dev/umsh_cache", nobody, 0), 0);
                         assert_int_equal(seteuid(nobody), 0);
                         assert_fails(umsh_flush_all_cpu_caches(), UMSH_UNSUPPORTED, "CAP_SYS_ADMIN");
                     }),
                     0);
    assert_int_equal(chown("/dev/umsh_cache", 0, 0), 0);
}

// The kernel's result shows that the device had the frame, and `view` that the result is in the dma-buf.
void assert_shares_frames(const Camera &camera, const Binding &binding, const Descriptor &dma_buf) {
    const Mapped view(dma_buf.get(), Camera::frame_size);
    for (const Camera::Scene &scene : {Camera::red, Camera::blue}) {
        assert_ok(umsh_hand_to_gpu(binding.get(), 0, UMSH_WHOLE, nullptr));
        camera.film(scene, dma_buf.get());
        assert_ok(umsh_hand_to_cpu(binding.get(), 0, UMSH_WHOLE, nullptr, UMSH_FOREVER));
        Camera::assert_shows(scene, launch::host<void>(binding));

        invert(binding, Camera::frame_size);
        Camera::Scene negative = scene;
        for (uint8_t &channel : negative.pixel)
            channel = ~channel;
        Camera::assert_shows(negative, view.bytes);
    }
}

void a_camera_writes_into_an_exported_binding(void **) {
    for (const umsh_cpu_cache cache :
         {UMSH_CPU_CACHE_WRITE_BACK, UMSH_CPU_CACHE_WRITE_COMBINED, UMSH_CPU_CACHE_UNCACHED}) {
        umsh_bind_options options = caching(cache);
        options.exportable = UMSH_EXPORT_DMA_BUF;
        const Binding binding = launch::bind(context.get(), Camera::frame_size, &options);
        assert_int_equal(supplier_of(binding), UMSH_EXTENSION_PAGES);
        int exported = -1;
        assert_ok(umsh_export(binding.get(), &exported));
        assert_shares_frames(Camera(V4L2_MEMORY_DMABUF), binding, Descriptor(exported));
    }
}

void a_cameras_own_buffer_is_imported(void **) {
    const Camera camera(V4L2_MEMORY_MMAP);
    const Descriptor dma_buf = camera.export_buffer();
    const umsh_import_options options{
        .struct_size = sizeof options, .kind = UMSH_IMPORT_DESCRIPTOR, .fd = dma_buf.get()};
    assert_shares_frames(camera, launch::make<umsh_memory>(umsh_import, context.get(), &options), dma_buf);
}

int open_device(void **) {
    context = launch::make<umsh_context>(umsh_open, nullptr);
    program = std::make_unique<launch::Program>(context.get(), transfer_kernels);
    return 0;
}

int close_device(void **) {
    program.reset();
    context.reset();
    return 0;
}

} // namespace
} // namespace test

int main() {
    using namespace test;
    require_guest();
    const CMUnitTest tests[] = {
        cmocka_unit_test(both_modules_are_reported),
        cmocka_unit_test(write_combined_and_uncached_memory_carry_data),
        cmocka_unit_test(a_file_survives_in_a_zeroed_uncached_binding),
        cmocka_unit_test(pages_are_aligned_limited_and_given_back),
        cmocka_unit_test(cache_operations_follow_the_cpu_and_the_caller),
        cmocka_unit_test(a_camera_writes_into_an_exported_binding),
        cmocka_unit_test(a_cameras_own_buffer_is_imported),
    };
    return cmocka_run_group_tests_name("library", tests, open_device, close_device);
}
