// SPDX-License-Identifier: Apache-2.0
#include <deque>
#include <numeric>

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include "fixture.h"

namespace stand_in {
namespace {

struct Run {
    std::string name;
    const Case *test;
    Model model;
};

bool is_built([[maybe_unused]] const Model &model) {
    bool built = false;
#ifdef STAND_IN_CUDA
    built |= model.cuda.driver_version != 0;
#endif
#ifdef STAND_IN_VENDORS
    built |= model.opencl.vendor_id != 0;
#endif
    return built;
}

void run_one(void **state) {
    const Run &run = *static_cast<Run *>(*state);
    install(run.model);
    run.test->run(run.model);
    assert_runtime_is_clean();
}

} // namespace

void load_runtimes() {
    unsetenv("UMSH_DEVICE");
#ifdef STAND_IN_VENDORS
    setenv("OCL_ICD_VENDORS", STAND_IN_VENDORS, 1);
#endif
#ifdef STAND_IN_CUDA
    // The library's own dlopen() then finds it by its soname.
    if (dlopen(STAND_IN_CUDA, RTLD_NOW) == nullptr) {
        std::fprintf(stderr, "%s\n", dlerror());
        std::exit(EXIT_FAILURE);
    }
#endif
}

int run_cases(const char *group, const std::vector<Case> &cases) {
    load_runtimes();
    std::deque<Run> runs;
    std::vector<CMUnitTest> tests;
    for (const Case &test : cases)
        for (const char *name : test.models)
            if (is_built(model(name))) {
                Run &run = runs.emplace_back(Run{std::string(test.name) + '/' + name, &test, model(name)});
                tests.push_back({run.name.c_str(), run_one, nullptr, nullptr, &run});
            }
    return _cmocka_run_group_tests(group, tests.data(), tests.size(), nullptr, nullptr);
}

void assert_runtime_is_clean() {
    const Records left = records();
    assert_string_equal(left.misuse.c_str(), "");
    assert_int_equal(left.objects, 0);
    assert_int_equal(left.current_contexts, 0);
    assert_int_equal(left.open_cpu_accesses, 0);
    assert_int_equal(left.silent_copies, 0);
}

Context open_context(umsh_open_options options) {
    options.struct_size = sizeof options;
    umsh_context *context = nullptr;
    assert_ok(umsh_open(&options, &context));
    return Context(context);
}

Memory make_binding(const Context &context, size_t size, umsh_bind_options options) {
    options.struct_size = sizeof options;
    umsh_memory *memory = nullptr;
    assert_ok(umsh_bind(context.get(), size, &options, &memory));
    return Memory(memory);
}

umsh_status try_bind(const Context &context, size_t size, umsh_bind_options options) {
    options.struct_size = sizeof options;
    umsh_memory *memory = nullptr;
    const umsh_status status = umsh_bind(context.get(), size, &options, &memory);
    umsh_unbind(memory);
    return status;
}

umsh_binding_report report_of(const umsh_memory *memory) {
    umsh_binding_report report{sizeof report};
    assert_ok(umsh_binding_info(memory, &report));
    return report;
}

umsh_device_report report_of(const Context &context) {
    umsh_device_report report{sizeof report};
    assert_ok(umsh_context_info(context.get(), &report));
    return report;
}

umsh_usage_report usage_of(const Context &context) {
    umsh_usage_report report{sizeof report};
    assert_ok(umsh_usage_info(context.get(), &report));
    return report;
}

umsh_queue queue_of(const Context &context) {
    umsh_cuda_report cuda{sizeof cuda};
    umsh_opencl_report opencl{sizeof opencl};
    if (umsh_cuda_info(context.get(), &cuda) == UMSH_OK)
        return cuda.stream;
    assert_ok(umsh_opencl_info(context.get(), &opencl));
    return opencl.queue;
}

DeviceView view_of(const Context &context, const umsh_memory *memory) {
    if (report_of(context).backend == UMSH_BACKEND_OPENCL) {
        assert_ok(umsh_opencl_set_arg(static_cast<_cl_kernel *>(opencl_kernel()), 0, memory));
        return view_of_argument();
    }
    void *address = nullptr;
    assert_ok(umsh_device_pointer(memory, &address));
    const DeviceView view = view_of_address(address);
    assert_non_null(view.bytes);
    return view;
}

ScratchFile::ScratchFile(size_t size)
    : descriptor(open("/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)),
      path("/proc/self/fd/" + std::to_string(descriptor)) {
    std::vector<uint8_t> bytes(size);
    std::iota(bytes.begin(), bytes.end(), uint8_t{0});
    assert_int_equal(write(descriptor, bytes.data(), size), size);
}

ScratchFile::~ScratchFile() {
    close(descriptor);
}

} // namespace stand_in
