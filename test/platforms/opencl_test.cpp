// SPDX-License-Identifier: Apache-2.0
// The quirks of Intel's GPU runtime.
#include <sys/mman.h>

#include "groups.h"

namespace stand_in {
namespace {

std::string build_options(const Context &context) {
    umsh_opencl_report report{sizeof report};
    assert_ok(umsh_opencl_info(context.get(), &report));
    return report.build_options;
}

void the_pci_id_names_the_platform(const Model &model) {
    const std::map<umsh_platform, std::vector<uint32_t>> listed{
        {UMSH_PLATFORM_RAPTOR_LAKE,
         {0xA780, 0xA781, 0xA782, 0xA783, 0xA788, 0xA789, 0xA78A, 0xA78B, 0xA720, 0xA721, 0xA7A0, 0xA7A1,
          0xA7A8, 0xA7A9, 0xA7AA, 0xA7AB, 0xA7AC, 0xA7AD}},
        {UMSH_PLATFORM_METEOR_LAKE, {0x7D40, 0x7D45, 0x7D60, 0x7D55, 0x7DD5}},
        {UMSH_PLATFORM_ARROW_LAKE, {0x7D67, 0x7D41, 0xB640, 0x7D51, 0x7DD1}},
        {UMSH_PLATFORM_LUNAR_LAKE, {0x6420, 0x64A0, 0x64B0}},
        {UMSH_PLATFORM_GENERIC_OPENCL, {0x46A6 /* Alder Lake, with Raptor Lake's IP version */}}};
    for (const auto &[platform, ids] : listed)
        for (const uint32_t id : ids) {
            Model renumbered = model;
            renumbered.opencl.pci_id = id;
            install(renumbered);
            umsh_device_report report{sizeof report};
            assert_ok(umsh_device_info(0, &report));
            assert_int_equal(report.platform, platform);
        }
}

void a_running_kernel_gets_past_l3(const Model &model) {
    const Context context = open_context({.allow_observed = 1});
    const bool has_lsc = !is(model, "raptor-lake");
    assert_int_equal(build_options(context).find("-DUMSH_INTEL_LSC") != std::string::npos, has_lsc);
    const Memory memory = make_binding(context, 4096, {.purpose = {.scope = UMSH_SCOPE_RUNNING_KERNEL}});
    assert_int_equal(view_of(context, memory.get()).flags.gpu_uncached, !has_lsc);
    void *address = nullptr;
    assert_fails(umsh_device_pointer(memory.get(), &address), has_lsc ? UMSH_OK : UMSH_UNSUPPORTED, "cl_mem");
}

void ignored_flags_are_not_passed_off_as_met(const Model &model) {
    constexpr umsh_bind_options combined{.route = UMSH_ROUTE_PINNED,
                                         .attributes = {.cpu_cache = UMSH_CPU_CACHE_WRITE_COMBINED}};
    assert_fails(try_bind(open_context(), 4096, combined),
                 is(model, "lunar-lake") ? UMSH_OK : UMSH_UNSUPPORTED, "ignores its write-combining flag");
    assert_fails(try_bind(open_context(), 4096, {.attributes = {.coherency = UMSH_COHERENCY_TWO_WAY}}),
                 UMSH_UNSUPPORTED, "the coherency is missing");
    Model older = model;
    older.opencl.driver_version = "25.35.35096";
    install(older);
    assert_fails(try_bind(open_context(), 4096, combined), UMSH_UNSUPPORTED, "ignores");
}

void the_4_gib_limit_is_named_or_lifted(const Model &model) {
    constexpr const char *option = "-cl-intel-greater-than-4GB-buffer-required";
    assert_fails(try_bind(open_context(), size_t{5} << 30U), UMSH_OUT_OF_MEMORY, "limit of 4294959104 bytes");
    assert_int_equal(build_options(open_context()).find(option), std::string::npos);
    Model lifted = model;
    lifted.opencl.largest_allocation = uint64_t{30} << 30U;
    install(lifted);
    assert_int_not_equal(build_options(open_context()).find(option), std::string::npos);
}

// The runtime would copy a misaligned or read-only range and say nothing.
void imports_are_never_copied(const Model & /*model*/) {
    const Context context = open_context();
    auto *pages = static_cast<std::byte *>(
        mmap(nullptr, 16384, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    for (const umsh_route route : {UMSH_ROUTE_DEFAULT, UMSH_ROUTE_HOST_BUFFER}) {
        umsh_import_options options{.struct_size = sizeof options,
                                    .kind = UMSH_IMPORT_ADDRESS,
                                    .address = pages + 8,
                                    .size = 4099,
                                    .route = route};
        umsh_memory *memory = nullptr;
        assert_fails(umsh_import(context.get(), &options, &memory), UMSH_UNSUPPORTED, "aligned");
        options.address = pages;
        options.offset = 128;
        assert_ok(umsh_import(context.get(), &options, &memory));
        assert_ptr_equal(view_of(context, memory).bytes, pages + 128);
        umsh_unbind(memory);
        assert_ok(umsh_trim(context.get(), 0));

        // A kernel must be able to take whatever was imported.
        options.offset = 8;
        if (const umsh_status status = umsh_import(context.get(), &options, &memory); status == UMSH_OK)
            assert_ptr_equal(view_of(context, memory).bytes, pages + 8);
        else
            assert_fails(status, UMSH_UNSUPPORTED, "128");
        umsh_unbind(memory);
        assert_ok(umsh_trim(context.get(), 0));
    }
    munmap(pages, 16384);

    const ScratchFile file(8192);
    umsh_memory *mapped = nullptr;
    assert_fails(umsh_map_file(context.get(), file.path.c_str(), 0, UMSH_WHOLE, nullptr, &mapped),
                 UMSH_UNSUPPORTED, "read-only");
}

void fine_grained_svm_needs_atomics_for_a_running_kernel(const Model &model) {
    for (const uint64_t capabilities : {1U, 1U | 2U, 1U | 2U | 8U}) {
        Model capable = model;
        capable.opencl.svm_capabilities = capabilities;
        install(capable);
        const Context context = open_context({.allow_observed = 1});
        assert_fails(try_bind(context, 1, {.route = UMSH_ROUTE_FINE_SVM}),
                     capabilities > 1 ? UMSH_OK : UMSH_UNSUPPORTED, "only coarse-grained SVM");
        assert_fails(try_bind(context, 1, {.purpose = {.scope = UMSH_SCOPE_RUNNING_KERNEL}}),
                     capabilities > 8 ? UMSH_OK : UMSH_UNSUPPORTED, "running kernel");
    }
}

} // namespace

std::vector<Case> opencl_cases() {
    return {STAND_IN_CASE(the_pci_id_names_the_platform, {"raptor-lake"}),
            STAND_IN_CASE(a_running_kernel_gets_past_l3, intel_models),
            STAND_IN_CASE(ignored_flags_are_not_passed_off_as_met, intel_models),
            STAND_IN_CASE(the_4_gib_limit_is_named_or_lifted, intel_models),
            STAND_IN_CASE(imports_are_never_copied, intel_models),
            STAND_IN_CASE(fine_grained_svm_needs_atomics_for_a_running_kernel, {"unknown-opencl"})};
}

} // namespace stand_in
