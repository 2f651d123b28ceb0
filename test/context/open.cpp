// SPDX-License-Identifier: Apache-2.0
// Listing, opening and describing devices, and every way to get it wrong.
#include <algorithm>
#include <array>
#include <atomic>

#include <sys/wait.h>
#include <unistd.h>

#include "context_test.h"

namespace test {
namespace {

std::vector<umsh_device_report> all_devices() {
    size_t count = 0;
    assert_ok(umsh_device_count(&count));
    std::vector<umsh_device_report> devices(count, {sizeof(umsh_device_report)});
    for (size_t index = 0; index < count; ++index)
        assert_ok(umsh_device_info(index, &devices[index]));
    return devices;
}

umsh_status try_open_device(const char *id) {
    return try_open({.struct_size = sizeof(umsh_open_options), .device = id});
}

class ScopedDeviceVariable {
public:
    explicit ScopedDeviceVariable(const char *value) { setenv("UMSH_DEVICE", value, 1); }
    ~ScopedDeviceVariable() { setenv("UMSH_DEVICE", saved_.c_str(), 1); }

private:
    const char *found_ = std::getenv("UMSH_DEVICE");
    std::string saved_ = found_ != nullptr ? found_ : "";
};

void the_headers_name_the_librarys_version(void ** /*state*/) {
    const std::string version = std::to_string(UMSH_VERSION_MAJOR) + "." +
                                std::to_string(UMSH_VERSION_MINOR) + "." + std::to_string(UMSH_VERSION_PATCH);
    assert_string_equal(umsh_version(), version.c_str());
}

void the_list_describes_the_open_device(void **state) {
    const umsh_device_report open = device_of(context_of(state));
    const auto devices = all_devices();
    assert_int_equal(
        std::ranges::count_if(
            devices, [&](const auto &listed) { return std::memcmp(&listed, &open, sizeof open) == 0; }),
        1);
    assert_true(open.name[0] != '\0' && open.driver[0] != '\0');
    assert_int_equal(open.unified, open.kind != UMSH_DEVICE_DISCRETE);
    assert_int_equal(std::string(open.id).starts_with("cuda:"), open.backend == UMSH_BACKEND_CUDA);

    umsh_device_report report{sizeof report};
    assert_fails(umsh_device_info(devices.size(), &report), UMSH_NO_DEVICE, "the count is");
}

void the_default_is_the_first_device_of_the_best_kind(void **) {
    const ScopedDeviceVariable unset("");
    const auto devices = all_devices();
    const auto best = std::ranges::min_element(devices, {}, &umsh_device_report::kind);
    const auto context = open_with({sizeof(umsh_open_options)});
    assert_string_equal(device_of(context.get()).id, best->id);
}

void the_option_overrides_the_environment(void **state) {
    const ScopedDeviceVariable wrong("graphics");
    assert_fails(try_open_device(nullptr), UMSH_INVALID_ARGUMENT, "UMSH_DEVICE is \"graphics\"");
    assert_ok(try_open_device(device_of(context_of(state)).id));
}

void malformed_ids_are_refused(void **) {
    for (const char *id : {"", "cuda", "cuda:", ":0", "opencl:-1", "opencl:+1", "opencl: 0", "opencl:0x",
                           "OpenCL:0", "opencl:0:0", "metal:0", "%s%n:0", "opencl:99999999999999999999"})
        assert_fails(try_open_device(id), UMSH_INVALID_ARGUMENT, "expected a device id");
    assert_fails(try_open_device(std::string(100'000, 'x').c_str()), UMSH_INVALID_ARGUMENT,
                 "expected a device id");
}

void an_index_past_the_end_is_no_device(void **state) {
    const std::string id = std::string(device_of(context_of(state)).id) + "999";
    assert_fails(try_open_device(id.c_str()), UMSH_NO_DEVICE, id.c_str());
}

void null_arguments_are_named(void **state) {
    umsh_device_report report{sizeof report};
    assert_fails(umsh_open(nullptr, nullptr), UMSH_INVALID_ARGUMENT, "context is null");
    assert_fails(umsh_device_count(nullptr), UMSH_INVALID_ARGUMENT, "count is null");
    assert_fails(umsh_device_info(0, nullptr), UMSH_INVALID_ARGUMENT, "report is null");
    assert_fails(umsh_context_info(nullptr, &report), UMSH_INVALID_ARGUMENT, "context is null");
    assert_fails(umsh_context_info(context_of(state), nullptr), UMSH_INVALID_ARGUMENT, "report is null");
    assert_fails(umsh_cuda_info(nullptr, nullptr), UMSH_INVALID_ARGUMENT, "context is null");
    assert_fails(umsh_opencl_info(nullptr, nullptr), UMSH_INVALID_ARGUMENT, "context is null");
    umsh_close(nullptr);
}

void unknown_values_are_refused(void **) {
    constexpr size_t size = sizeof(umsh_open_options);
    int stand_in = 0;
    assert_fails(try_open({.struct_size = size, .allow_observed = 2}), UMSH_INVALID_ARGUMENT,
                 "allow_observed");
    assert_fails(try_open({.struct_size = size, .reserved = 1}), UMSH_INVALID_ARGUMENT, "reserved");
    assert_fails(try_open({.struct_size = size, .cuda_context = &stand_in, .opencl_context = &stand_in}),
                 UMSH_INVALID_ARGUMENT, "both set");
    assert_fails(try_open({.struct_size = size, .device = "opencl:0", .cuda_context = &stand_in}),
                 UMSH_INVALID_ARGUMENT, "cuda_context is set");
}

void options_may_be_long_but_not_short_or_dirty(void **) {
    for (const size_t size : {size_t{0}, size_t{4}, sizeof(void *), sizeof(umsh_open_options) - 1, SIZE_MAX})
        assert_fails(try_open({size}), UMSH_INVALID_ARGUMENT, "struct_size");

    struct {
        umsh_open_options known;
        uint64_t newer;
    } longer{{sizeof longer}, 0};
    assert_ok(try_open(longer.known));
    longer.newer = 1;
    assert_fails(try_open(longer.known), UMSH_UNSUPPORTED, "knows only");
}

void reports_fill_exactly_their_size(void **state) {
    struct {
        umsh_device_report known;
        uint64_t newer;
    } report{};
    assert_fails(umsh_context_info(context_of(state), &report.known), UMSH_INVALID_ARGUMENT, "struct_size");

    std::memset(&report, 'x', sizeof report);
    report.known.struct_size = sizeof report.known;
    assert_ok(umsh_context_info(context_of(state), &report.known));
    assert_string_equal(report.known.id, device_of(context_of(state)).id);
    assert_memory_equal(&report.newer, "xxxxxxxx", sizeof report.newer);

    report.known.struct_size = sizeof report;
    assert_ok(umsh_context_info(context_of(state), &report.known));
    assert_int_equal(report.known.struct_size, sizeof report);
    assert_int_equal(report.newer, 0);
}

void only_its_own_backend_gives_handles(void **state) {
    umsh_cuda_report cuda{sizeof cuda};
    umsh_opencl_report opencl{sizeof opencl};
    if (device_of(context_of(state)).backend == UMSH_BACKEND_CUDA) {
        assert_ok(umsh_cuda_info(context_of(state), &cuda));
        assert_true(cuda.context != nullptr && cuda.stream != nullptr);
        assert_fails(umsh_opencl_info(context_of(state), &opencl), UMSH_UNSUPPORTED, "is a CUDA device");
    } else {
        assert_ok(umsh_opencl_info(context_of(state), &opencl));
        assert_true(opencl.context != nullptr && opencl.device != nullptr && opencl.queue != nullptr);
        assert_fails(umsh_cuda_info(context_of(state), &cuda), UMSH_UNSUPPORTED, "is an OpenCL device");
    }
}

void the_log_names_the_device(void **state) {
    std::string log;
    const auto append = [](void *text, umsh_log_level, const char *message) {
        static_cast<std::string *>(text)->append(message);
    };
    open_with({.struct_size = sizeof(umsh_open_options), .log = append, .log_data = &log});
    assert_true(log.find(device_of(context_of(state)).name) != std::string::npos);
}

void threads_open_at_once(void **) {
    std::atomic<int> opened = 0;
    std::array<std::thread, 4> threads;
    for (std::thread &thread : threads)
        thread = std::thread([&] {
            umsh_context *context = nullptr;
            opened += umsh_open(nullptr, &context) == UMSH_OK ? 1 : 0;
            umsh_close(context);
        });
    for (std::thread &thread : threads)
        thread.join();
    assert_int_equal(opened, threads.size());
}

void a_forked_child_is_refused(void **state) {
    const pid_t child = fork();
    if (child == 0) {
        umsh_device_report report{sizeof report};
        umsh_context *context = nullptr;
        const bool refused = umsh_context_info(context_of(state), &report) == UMSH_FORKED &&
                             umsh_open(nullptr, &context) == UMSH_FORKED;
        umsh_close(context_of(state));
        _exit(refused ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_works(context_of(state));
}

void no_device_says_what_is_missing(void **) {
    assert_int_equal(all_devices().size(), 0);
    assert_fails(try_open_device(nullptr), UMSH_NO_DEVICE, "no device was found; ");
#ifdef HAVE_OPENCL
    assert_fails(try_open_device("opencl:0"), UMSH_RUNTIME_MISSING, "found no runtime");
#else
    assert_fails(try_open_device("opencl:0"), UMSH_RUNTIME_MISSING, "built without its opencl backend");
#endif
#ifdef HAVE_CUDA
    const umsh_status status = try_open_device("cuda:0");
    if (status != UMSH_NO_DEVICE) // which it is where a driver hides its devices
        assert_fails(status, UMSH_RUNTIME_MISSING, "NVIDIA's driver");
#else
    assert_fails(try_open_device("cuda:0"), UMSH_RUNTIME_MISSING, "built without its cuda backend");
#endif
}

} // namespace

int run_open_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(the_headers_name_the_librarys_version),
        cmocka_unit_test(the_list_describes_the_open_device),
        cmocka_unit_test(the_default_is_the_first_device_of_the_best_kind),
        cmocka_unit_test(the_option_overrides_the_environment),
        cmocka_unit_test(malformed_ids_are_refused),
        cmocka_unit_test(an_index_past_the_end_is_no_device),
        cmocka_unit_test(null_arguments_are_named),
        cmocka_unit_test(unknown_values_are_refused),
        cmocka_unit_test(options_may_be_long_but_not_short_or_dirty),
        cmocka_unit_test(reports_fill_exactly_their_size),
        cmocka_unit_test(only_its_own_backend_gives_handles),
        cmocka_unit_test(the_log_names_the_device),
        cmocka_unit_test(threads_open_at_once),
        cmocka_unit_test(a_forked_child_is_refused),
    };
    return cmocka_run_group_tests_name("open", tests, open_context, close_context);
}

int run_no_device_tests() {
    const CMUnitTest tests[] = {cmocka_unit_test(no_device_says_what_is_missing)};
    return cmocka_run_group_tests_name("no device", tests, nullptr, nullptr);
}

} // namespace test
