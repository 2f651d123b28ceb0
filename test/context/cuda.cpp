// SPDX-License-Identifier: Apache-2.0
// Working inside an application that uses CUDA itself.
#include <cuda_runtime_api.h>

#include "launch/cuda_driver.h"

#include "context_test.h"

namespace test {
namespace {

umsh_cuda_report handles_of(const umsh_context *context) {
    return report_of(umsh_cuda_info, context);
}

CUcontext current_context() {
    CUcontext context = nullptr;
    CUDA_CALL(cuCtxGetCurrent, &context);
    return context;
}

// A context of the application's own, current for as long as it lives.
class OwnContext {
public:
    explicit OwnContext(int ordinal) {
        // cuda.h changes this function's parameters from one toolkit to the next.
        const auto create = reinterpret_cast<CUresult (*)(CUcontext *, unsigned, CUdevice)>(
            launch::cuda_symbol("cuCtxCreate_v2"));
        launch::check_cuda(create(&handle, 0, ordinal), "cuCtxCreate");
    }
    ~OwnContext() { CUDA_FUNCTION(cuCtxDestroy)(handle); }

    CUcontext handle = nullptr;
};

// Opens a context, makes calls that reach the driver, one of which fails there, and closes it.
void use_the_library() {
    const auto context = open_with({sizeof(umsh_open_options)});
    for (const umsh_route route : {UMSH_ROUTE_DEFAULT, UMSH_ROUTE_PINNED, UMSH_ROUTE_MANAGED}) {
        const umsh_bind_options options{.struct_size = sizeof options, .route = route};
        const auto memory = launch::bind(context.get(), 4096, &options);
        assert_ok(umsh_hand_to_gpu(memory.get(), 0, UMSH_WHOLE, nullptr));
        assert_ok(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, nullptr, patience_ns));
    }
    const auto signal = launch::make<umsh_signal>(umsh_signal_create, context.get(), UMSH_TO_CPU, nullptr);
    assert_fails(umsh_wait(signal.get(), 1, UMSH_MILLISECOND), UMSH_TIMEOUT, "");

    const OwnContext other(handles_of(context.get()).ordinal);
    CUstream foreign = nullptr;
    CUDA_CALL(cuStreamCreate, &foreign, CU_STREAM_NON_BLOCKING);
    assert_fails(umsh_hand_to_cpu(launch::bind(context.get(), 64).get(), 0, UMSH_WHOLE, foreign, patience_ns),
                 UMSH_INVALID_ARGUMENT, "CUDA_ERROR_INVALID");
    assert_ptr_equal(current_context(), other.handle);
}

void the_default_is_the_primary_context(void **state) {
    assert_int_equal(cudaSetDevice(handles_of(context_of(state)).ordinal), cudaSuccess);
    assert_ptr_equal(current_context(), handles_of(context_of(state)).context);
}

void the_current_context_is_left_as_found(void **state) {
    CUDA_CALL(cuCtxSetCurrent, nullptr);
    use_the_library();
    assert_null(current_context());

    const OwnContext own(handles_of(context_of(state)).ordinal);
    use_the_library();
    assert_ptr_equal(current_context(), own.handle);
}

void the_pending_error_is_left_as_found(void **) {
    assert_int_equal(cudaGetLastError(), cudaSuccess);
    use_the_library();
    assert_int_equal(cudaGetLastError(), cudaSuccess);

    assert_int_equal(cudaSetDevice(-1), cudaErrorInvalidDevice);
    use_the_library();
    assert_int_equal(cudaGetLastError(), cudaErrorInvalidDevice);
}

void the_applications_context_is_adopted(void **state) {
    const OwnContext own(handles_of(context_of(state)).ordinal);
    umsh_open_options options{.struct_size = sizeof options, .cuda_context = own.handle};
    const auto context = open_with(options);
    assert_ptr_equal(handles_of(context.get()).context, own.handle);
    assert_string_equal(device_of(context.get()).id, device_of(context_of(state)).id);
    assert_works(context.get());
    options.device = "cuda:999";
    assert_fails(try_open(options), UMSH_INVALID_ARGUMENT, "belongs to cuda:");
}

// The first open in a CUDA context has a module to load, which would wait for the kernel.
void the_applications_resident_kernel_does_not_hang_the_first_open(void **state) {
    const OwnContext own(handles_of(context_of(state)).ordinal);
    CUmodule module = nullptr;
    CUfunction reside = nullptr;
    CUstream stream = nullptr;
    void *memory = nullptr;
    CUDA_CALL(cuModuleLoadData, &module, context_kernels.cuda_image);
    CUDA_CALL(cuModuleGetFunction, &reside, module, "reside");
    CUDA_CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    CUDA_CALL(cuMemHostAlloc, &memory, 4096, CU_MEMHOSTALLOC_DEVICEMAP);
    auto *words = static_cast<uint64_t *>(std::memset(memory, 0, 4096));
    uint64_t polls = 10'000'000;
    void *arguments[] = {static_cast<void *>(&words), &polls};
    CUDA_CALL(cuLaunchKernel, reside, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr);

    const auto context = open_with({.struct_size = sizeof(umsh_open_options), .cuda_context = own.handle});
    const auto early = launch::bind(context.get(), 64);
    const auto untested = report_of(umsh_binding_info, early.get());
    const CUresult meanwhile = CUDA_FUNCTION(cuStreamQuery)(stream);
    __atomic_store_n(words, 1, __ATOMIC_RELEASE);
    CUDA_CALL(cuStreamSynchronize, stream);
    assert_int_equal(meanwhile, CUDA_ERROR_NOT_READY);
    assert_int_equal(untested.scope, UMSH_SCOPE_RUNNING_KERNEL);
    assert_int_equal(untested.same_backing, UMSH_BACKING_UNVERIFIED);
    assert_int_equal(report_of(umsh_binding_info, early.get()).same_backing, UMSH_BACKING_YES);

    const umsh_bind_options pinned{.struct_size = sizeof pinned, .route = UMSH_ROUTE_PINNED};
    assert_int_equal(
        report_of(umsh_binding_info, launch::bind(context.get(), 64, &pinned).get()).same_backing,
        UMSH_BACKING_YES);
}

void a_graph_capture_survives(void **state) {
    const umsh_cuda_report handles = handles_of(context_of(state));
    const auto signal =
        launch::make<umsh_signal>(umsh_signal_create, context_of(state), UMSH_TO_CPU, nullptr);
    CUDA_CALL(cuCtxSetCurrent, handles.context);
    CUDA_CALL(cuStreamBeginCapture, handles.stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    const auto memory = launch::bind(context_of(state), 8 << 20);
    assert_fails(umsh_wait(signal.get(), 1, UMSH_MILLISECOND), UMSH_TIMEOUT, "");
    assert_fails(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, handles.stream, 0), UMSH_INVALID_STATE,
                 "capturing");
    CUgraph graph = nullptr;
    CUDA_CALL(cuStreamEndCapture, handles.stream, &graph);
    CUDA_CALL(cuGraphDestroy, graph);
}

void a_faulted_kernel_is_a_lost_device(void **state) {
    const auto signal =
        launch::make<umsh_signal>(umsh_signal_create, context_of(state), UMSH_TO_CPU, nullptr);
    const auto memory = launch::bind(context_of(state), 64);
    launch::Program program(context_of(state), context_kernels);
    program.launch("fault", 1, 1, uint64_t{0});
    assert_fails(umsh_wait(signal.get(), 1, 5 * UMSH_SECOND), UMSH_DEVICE_LOST, "a kernel faulted");
    assert_fails(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, nullptr, patience_ns), UMSH_DEVICE_LOST, "");
}

} // namespace

int run_cuda_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(the_default_is_the_primary_context),
        cmocka_unit_test(the_current_context_is_left_as_found),
        cmocka_unit_test(the_pending_error_is_left_as_found),
        cmocka_unit_test(the_applications_context_is_adopted),
        cmocka_unit_test(the_applications_resident_kernel_does_not_hang_the_first_open),
        cmocka_unit_test(a_graph_capture_survives),
        cmocka_unit_test(a_faulted_kernel_is_a_lost_device),
    };
    return cmocka_run_group_tests_name("cuda", tests, open_context, close_context);
}

} // namespace test
