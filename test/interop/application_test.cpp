// SPDX-License-Identifier: Apache-2.0
// Sharing inside a context and a queue that the application made.
#ifdef HAVE_OPENCL
#include <CL/cl.h>
#endif
#ifdef HAVE_CUDA
#include "launch/cuda_driver.h"
#endif

#include <umsh/cuda.h>
#include <umsh/opencl.h>

#include "fixture.h"

namespace test {
namespace {

// Another process gates the application's queue, and reads what its kernel wrote to an import.
void share_in(const umsh_open_options &options) {
    const launch::Owner<umsh_context> adopted(open_or_skip(&options));
    launch::Program kernels(adopted.get(), interop_kernels);
    launch::Queue queue(adopted.get());
    const Descriptor memfd = make_memfd(page);
    const Memory memory = import(from_descriptor(memfd), adopted.get());
    const umsh_signal_options shared{sizeof shared, UMSH_SCOPE_KERNEL_BOUNDARY, 1};
    const auto filled = launch::make<umsh_signal>(umsh_signal_create, adopted.get(), UMSH_TO_GPU, &shared);
    const auto done = launch::make<umsh_signal>(umsh_signal_create, adopted.get(), UMSH_TO_CPU, &shared);
    const Descriptor signals[] = {export_of(filled.get()), export_of(done.get())};

    assert_ok(umsh_enqueue_wait(filled.get(), 1, queue.handle(), patience));
    kernels.launch_on(queue, "increment", 1, 1, memory, uint64_t{1});
    assert_ok(umsh_enqueue_set(done.get(), 1, queue.handle()));
    Peer([&] {
        const Memory view = import(from_descriptor(memfd), nullptr);
        const Signal setter = attach_signal(signals[0], UMSH_CPU);
        *launch::host<uint32_t>(view) = 41;
        assert_ok(umsh_set(setter.get(), 1));
        assert_ok(umsh_wait(attach_signal(signals[1], UMSH_CPU).get(), 1, patience));
        assert_int_equal(*launch::host<uint32_t>(view), 42);
    }).assert_succeeds();
    assert_ok(umsh_enqueue_wait_status(filled.get()));
}

void the_applications_context_and_queue_are_used(void ** /*state*/) {
    umsh_open_options options{sizeof options};
#ifdef HAVE_OPENCL
    if (umsh_opencl_report opencl{sizeof opencl}; umsh_opencl_info(context(), &opencl) == UMSH_OK) {
        cl_context own = clCreateContext(nullptr, 1, &opencl.device, nullptr, nullptr, nullptr);
        options.opencl_context = own;
        share_in(options);
        assert_int_equal(clReleaseContext(own), CL_SUCCESS);
    }
#endif
#ifdef HAVE_CUDA
    if (umsh_cuda_report cuda{sizeof cuda}; umsh_cuda_info(context(), &cuda) == UMSH_OK) {
        // By its exact name, since the toolkits disagree on the arguments of the latest.
        const auto create = reinterpret_cast<CUresult (*)(CUcontext *, unsigned, CUdevice)>(
            launch::cuda_symbol("cuCtxCreate_v2"));
        CUcontext own = nullptr;
        assert_int_equal(create(&own, 0, cuda.ordinal), CUDA_SUCCESS);
        options.cuda_context = own;
        share_in(options);

        // Calls on a device's primary context leave the application's current, even when they fail.
        CUDA_CALL(cuCtxSetCurrent, own);
        const View view(page);
        CUDA_CALL(cuMemHostRegister, view.bytes, page, CU_MEMHOSTREGISTER_PORTABLE);
        umsh_import_options registered = from_address(view.bytes, page);
        registered.route = UMSH_ROUTE_REGISTERED;
        assert_refused(registered, UMSH_UNSUPPORTED, "without a copy");
        CUDA_CALL(cuMemHostUnregister, view.bytes);
        import(registered);
        assert_ok(umsh_trim(context(), 0));
        CUcontext current = nullptr;
        CUDA_CALL(cuCtxGetCurrent, &current);
        assert_ptr_equal(current, own);
        CUDA_CALL(cuCtxDestroy, own);
    }
#endif
    assert_true(options.opencl_context != nullptr || options.cuda_context != nullptr);
}

} // namespace

int run_application_tests() {
    const CMUnitTest tests[] = {leak_test(the_applications_context_and_queue_are_used)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

} // namespace test
