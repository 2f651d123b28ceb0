// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <thread>

#include <dlpack/dlpack.h>

#include <umsh/cuda.h>

#include "fixture.h"

namespace test {
namespace {

struct Drop {
    void operator()(DLManagedTensor *tensor) const { tensor->deleter(tensor); }
};
using Tensor = std::unique_ptr<DLManagedTensor, Drop>;

umsh_status try_export(const Memory &memory, umsh_dlpack_options options, Tensor *tensor = nullptr) {
    options.struct_size = sizeof options;
    DLManagedTensor *made = nullptr;
    const umsh_status status = umsh_dlpack_export(memory.get(), &options, &made);
    Tensor owner(made);
    assert_int_equal(made != nullptr, status == UMSH_OK);
    if (tensor != nullptr)
        *tensor = std::move(owner);
    return status;
}

Tensor tensor_of(const Memory &memory, const umsh_dlpack_options &options = {}) {
    Tensor tensor;
    assert_ok(try_export(memory, options, &tensor));
    return tensor;
}

void default_is_all_the_bytes_for_the_cpu(void ** /*state*/) {
    const Memory memory = bind(1001);
    DLManagedTensor *made = nullptr;
    assert_ok(umsh_dlpack_export(memory.get(), nullptr, &made));
    const Tensor tensor(made);
    const DLTensor &view = tensor->dl_tensor;
    assert_ptr_equal(view.data, umsh_host_pointer(memory.get()));
    assert_true(view.device.device_type == kDLCPU && view.device.device_id == 0);
    assert_true(view.dtype.code == kDLUInt && view.dtype.bits == 8 && view.dtype.lanes == 1);
    assert_true(view.ndim == 1 && view.shape[0] == 1001 && view.strides[0] == 1 && view.byte_offset == 0);
}

void shape_type_and_offset_are_copied(void ** /*state*/) {
    const Memory memory = bind(64 + 2 * 3 * 5 * 2);
    int64_t shape[] = {2, 3, 5};
    const Tensor tensor = tensor_of(
        memory, {.offset = 64, .shape = shape, .dimensions = 3, .type_code = kDLBfloat, .type_bits = 16});
    shape[0] = 0;
    const DLTensor &view = tensor->dl_tensor;
    assert_ptr_equal(view.data, launch::host<char>(memory) + 64);
    assert_true(view.dtype.code == kDLBfloat && view.dtype.bits == 16);
    assert_true(std::vector(view.shape, view.shape + view.ndim) == (std::vector<int64_t>{2, 3, 5}));
    assert_true(std::vector(view.strides, view.strides + view.ndim) == (std::vector<int64_t>{15, 5, 1}));

    assert_int_equal(tensor_of(memory, {.shape = shape})->dl_tensor.ndim, 0);
    assert_int_equal(
        tensor_of(memory, {.offset = 4, .type_code = kDLInt, .type_bits = 32})->dl_tensor.shape[0], 30);
}

// The oracle visits every element.
void a_tensor_is_given_exactly_if_it_fits(void ** /*state*/) {
    constexpr size_t size = 256;
    const Memory memory = bind(size);
    std::mt19937 random(27);
    size_t given = 0;
    for (int round = 0; round < 5000; ++round) {
        const uint32_t element = 1U << random() % 4;
        const size_t offset = random() % (size + 16) / element * element;
        const auto pick = [&](int below) { return static_cast<int64_t>(random() % below); };
        const int64_t shape[] = {pick(5), pick(5)};
        const int64_t strides[] = {pick(20), pick(6)};
        bool fits = offset <= size;
        for (int64_t row = 0; row < shape[0]; ++row)
            for (int64_t column = 0; column < shape[1]; ++column)
                fits &= offset + (row * strides[0] + column * strides[1] + 1) * element <= size;
        const umsh_status status =
            try_export(memory, {0, offset, shape, strides, 2, UMSH_CPU, kDLInt, element * 8});
        assert_fails(status, fits ? UMSH_OK : UMSH_INVALID_ARGUMENT, "outside");
        given += fits ? 1 : 0;
    }
    assert_in_range(given, 1000, 4500);
}

void bad_options_are_named(void ** /*state*/) {
    const Memory memory = bind(page);
    const int64_t huge[] = {INT64_MAX / 2, 4};
    const int64_t negative[] = {-1};
    const int64_t one[] = {1};
    const std::pair<umsh_dlpack_options, const char *> cases[] = {
        {{.shape = huge, .dimensions = 2}, "overflow"},
        {{.shape = huge, .dimensions = 1, .type_bits = 64}, "overflow"},
        {{.shape = negative, .dimensions = 1}, "shape[0] is -1"},
        {{.shape = one, .strides = negative, .dimensions = 1}, "strides[0] is -1"},
        {{.shape = one, .dimensions = 65}, "at most 64"},
        {{.dimensions = 1}, "shape is null"},
        {{.offset = page + 1}, "outside"},
        {{.offset = 2, .type_bits = 32}, "not aligned"},
        {{.type_code = kDLFloat}, "type_bits is 0"},
        {{.type_bits = 24}, "type_bits is 24"},
        {{.type_code = 256, .type_bits = 8}, "type_code"},
        {{.side = static_cast<umsh_side>(2)}, "side"}};
    for (const auto &[options, words] : cases)
        assert_fails(try_export(memory, options), UMSH_INVALID_ARGUMENT, words);
    assert_fails(try_export({}, {}), UMSH_INVALID_ARGUMENT, "memory is null");
    assert_fails(umsh_dlpack_export(memory.get(), nullptr, nullptr), UMSH_INVALID_ARGUMENT, "tensor is null");
}

void the_gpu_view_is_cuda_memory_or_refused(void ** /*state*/) {
    const Memory memory = bind(page);
    if (device().backend != UMSH_BACKEND_CUDA)
        return assert_fails(try_export(memory, {.side = UMSH_GPU}), UMSH_UNSUPPORTED, "needs a CUDA device");
    const Tensor tensor = tensor_of(memory, {.offset = 8, .side = UMSH_GPU});
    void *on_device = nullptr;
    assert_ok(umsh_device_pointer(memory.get(), &on_device));
    umsh_cuda_report cuda{sizeof cuda};
    assert_ok(umsh_cuda_info(context(), &cuda));
    assert_ptr_equal(tensor->dl_tensor.data, static_cast<char *>(on_device) + 8);
    assert_int_equal(tensor->dl_tensor.device.device_type, kDLCUDA);
    assert_int_equal(tensor->dl_tensor.device.device_id, cuda.ordinal);
}

void the_tensor_outlives_binding_and_context(void ** /*state*/) {
    const umsh_open_options unpooled{.struct_size = sizeof unpooled, .pool_limit = UMSH_NO_POOL};
    launch::Owner<umsh_context> own(open_or_skip(&unpooled));
    Memory memory = launch::bind(own.get(), page);
    std::memset(umsh_host_pointer(memory.get()), 0x5a, page);
    Tensor tensor = tensor_of(memory);
    memory = nullptr;
    std::memset(umsh_host_pointer(launch::bind(own.get(), page).get()), 0, page);
    own = nullptr;
    const auto *bytes = static_cast<const uint8_t *>(tensor->dl_tensor.data);
    assert_int_equal(std::count(bytes, bytes + page, 0x5a), page);
    Peer([&] { tensor = nullptr; }).assert_succeeds();
    std::thread([&] { tensor = nullptr; }).join();
}

void the_last_deleter_releases_the_binding(void ** /*state*/) {
    const View view(page);
    std::atomic<int> releases = 0;
    umsh_import_options options = from_address(view.bytes, page);
    options.release = [](void *count) { ++*static_cast<std::atomic<int> *>(count); };
    options.release_data = &releases;
    Memory memory = import(options);
    Tensor first = tensor_of(memory);
    Tensor second = tensor_of(memory);
    memory = nullptr;
    first = nullptr;
    assert_ok(umsh_trim(context(), 0));
    assert_int_equal(releases, 0);
    second = nullptr;
    assert_ok(umsh_trim(context(), 0));
    assert_int_equal(releases, 1);
}

// As when PyTorch drops a tensor that a kernel on one of its streams has yet to read.
void pages_are_not_reused_under_a_running_kernel(void ** /*state*/) {
    for (const size_t size : {size_t{256}, size_t{4} << 20U}) {
        const auto go = launch::make<umsh_signal>(umsh_signal_create, context(), UMSH_TO_GPU, nullptr);
        const Memory result = bind(16);
        Memory memory = bind(size);
        std::memset(umsh_host_pointer(memory.get()), 1, size);
        const uint64_t expected = checksum(umsh_host_pointer(memory.get()), 256);
        Tensor tensor = tensor_of(memory, {.side = UMSH_GPU});
        launch::Queue stream(context());
        program().launch_on(stream, "checksum_when_set", 1, 1, go, memory, uint64_t{64}, result);
        memory = nullptr;
        tensor = nullptr;

        std::vector<Memory> later(4);
        for (Memory &other : later)
            std::memset(umsh_host_pointer((other = bind(size)).get()), 2, size);
        assert_false(stream.done());
        assert_ok(umsh_set(go.get(), 1));
        stream.finish();
        assert_int_equal(launch::host<uint64_t>(result)[1], UMSH_OK);
        assert_int_equal(launch::host<uint64_t>(result)[0], expected);
        assert_true(eventually([] {
            umsh_usage_report usage{sizeof usage};
            return umsh_usage_info(context(), &usage) == UMSH_OK && usage.awaiting_release == 0;
        }));
    }
}

} // namespace

int run_dlpack_tests() {
    const CMUnitTest tests[] = {
        leak_test(default_is_all_the_bytes_for_the_cpu),   leak_test(shape_type_and_offset_are_copied),
        leak_test(a_tensor_is_given_exactly_if_it_fits),   leak_test(bad_options_are_named),
        leak_test(the_gpu_view_is_cuda_memory_or_refused), leak_test(the_tensor_outlives_binding_and_context),
        leak_test(the_last_deleter_releases_the_binding)};
    const CMUnitTest on_cuda[] = {leak_test(pages_are_not_reused_under_a_running_kernel)};
    const int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    return failures +
           (device().backend == UMSH_BACKEND_CUDA ? cmocka_run_group_tests(on_cuda, nullptr, nullptr) : 0);
}

} // namespace test
