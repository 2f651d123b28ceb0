// SPDX-License-Identifier: Apache-2.0
// Working beside an application's own OpenCL objects.
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include "context_test.h"

namespace test {
namespace {

umsh_opencl_report handles_of(const umsh_context *context) {
    return report_of(umsh_opencl_info, context);
}

cl_context new_context(void **state) {
    cl_device_id device = handles_of(context_of(state)).device;
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    assert_non_null(context);
    return context;
}

void the_applications_context_is_adopted_and_kept_alive(void **state) {
    cl_context theirs = new_context(state);
    const auto context = open_with({.struct_size = sizeof(umsh_open_options), .opencl_context = theirs});
    clReleaseContext(theirs);
    assert_ptr_equal(handles_of(context.get()).context, theirs);
    assert_string_equal(device_of(context.get()).id, device_of(context_of(state)).id);
    assert_works(context.get());
}

void a_named_device_must_be_in_the_adopted_context(void **state) {
    const umsh_device_report device = device_of(context_of(state));
    umsh_open_options options{.struct_size = sizeof options,
                              .device = device.id,
                              .opencl_context = handles_of(context_of(state)).context};
    assert_ok(try_open(options));
    options.device = "opencl:999";
    assert_fails(try_open(options), UMSH_INVALID_ARGUMENT, device.id);
}

void a_queue_of_another_context_is_refused(void **state) {
    cl_context other = new_context(state);
    cl_command_queue queue = clCreateCommandQueue(other, handles_of(context_of(state)).device, 0, nullptr);
    const auto memory = launch::bind(context_of(state), 64);
    assert_fails(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, queue, patience_ns), UMSH_INVALID_ARGUMENT,
                 "another cl_context");
    clReleaseCommandQueue(queue);
    clReleaseContext(other);
}

// A fault takes the whole process down on a CPU device, and on some of Intel's GPUs.
void a_faulted_opencl_kernel_is_a_lost_device(void **state) {
    constexpr uint32_t nvidia = 0x10de;
    if (device_of(context_of(state)).vendor_id != nvidia)
        skip();
    const umsh_signal_options options{.struct_size = sizeof options, .scope = UMSH_SCOPE_KERNEL_BOUNDARY};
    const auto signal =
        launch::make<umsh_signal>(umsh_signal_create, context_of(state), UMSH_TO_GPU, &options);
    launch::Program program(context_of(state), context_kernels);
    program.launch("fault", 1, 1, uint64_t{0});
    assert_fails(umsh_wait(signal.get(), 1, 5 * UMSH_SECOND), UMSH_DEVICE_LOST, "");
}

void the_source_builds_with_no_include_path(void **state) {
    const umsh_opencl_report handles = handles_of(context_of(state));
    const char *sources[] = {handles.source, "kernel void answer(umsh_handle handle) {"
                                             "    umsh_endpoint signal = umsh_attach(handle, umsh_thread());"
                                             "    umsh_set(&signal, 1);"
                                             "}"};
    cl_program program = clCreateProgramWithSource(handles.context, 2, sources, nullptr, nullptr);
    const cl_int built = clBuildProgram(program, 1, &handles.device, handles.build_options, nullptr, nullptr);
    std::string log(16384, '\0');
    clGetProgramBuildInfo(program, handles.device, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(), nullptr);
    clReleaseProgram(program);
    if (built != CL_SUCCESS)
        print_error("%s\n", log.c_str());
    assert_int_equal(built, CL_SUCCESS);
}

} // namespace

int run_opencl_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(the_applications_context_is_adopted_and_kept_alive),
        cmocka_unit_test(a_named_device_must_be_in_the_adopted_context),
        cmocka_unit_test(a_queue_of_another_context_is_refused),
        cmocka_unit_test(the_source_builds_with_no_include_path),
        cmocka_unit_test(a_faulted_opencl_kernel_is_a_lost_device),
    };
    return cmocka_run_group_tests_name("opencl", tests, open_context, close_context);
}

} // namespace test
