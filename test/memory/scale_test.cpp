// SPDX-License-Identifier: Apache-2.0
// Many bindings, and large ones.
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <umsh/cuda.h>

#ifdef HAVE_CUDA
#include "launch/cuda_driver.h"
#endif

#include "fixture.h"

namespace test {
namespace {

void a_million_mixed_binds_leave_memory_flat(void ** /*state*/) {
    constexpr uint64_t limit = 64 * mib;
    const Context context = open_with_pool(limit);
    std::mt19937_64 random(3);
    std::vector<Memory> live(256);
    const auto churn = [&](int binds) {
        for (int count = 0; count < binds; ++count) {
            Memory &slot = live[random() % live.size()];
            slot.reset();
            slot = bind(context, random() % (size_t{2} << random() % 22) + 1);
        }
        for (Memory &slot : live)
            slot.reset();
        assert_true(eventually([&] { return held(context) <= limit; }));
        assert_ok(umsh_trim(context.get(), 0));
        malloc_trim(0); // a CPU runtime's memory is the heap, which keeps what is freed
        return resident_bytes();
    };
    const uint64_t warm = churn(100'000);
    assert_in_range(churn(1'000'000), 0, warm + 16 * mib);
    assert_int_equal(held(context), 0);
}

void a_hundred_thousand_bindings_live_at_once(void ** /*state*/) {
    const Context context = open_with_pool();
    std::vector<Memory> live(100'000);
    for (size_t index = 0; index < live.size(); ++index) {
        live[index] = bind(context, 8 + index % 1000);
        *launch::host<size_t>(live[index]) = index;
    }
    assert_int_equal(usage(context).bindings, live.size());
    assert_true(usage(context).pooled < 4 * mib);
    for (size_t index = 0; index < live.size(); ++index) {
        assert_int_equal(*launch::host<size_t>(live[index]), index);
        assert_int_equal(info(live[index].get()).size, 8 + index % 1000);
    }
}

// The number that follows `label` at the start of a file.
uint64_t first_figure(const char *path, const char *label) {
    std::FILE *file = std::fopen(path, "re");
    if (file == nullptr)
        skip();
    char line[128] = {};
    assert_non_null(std::fgets(line, sizeof line, file));
    std::fclose(file);
    return std::strtoull(line + std::strlen(label), nullptr, 10);
}

void reports_on_many_large_bindings_share_a_reading(void ** /*state*/) {
    constexpr size_t count = 200;
    const Context context = open_with_pool();
    std::vector<Memory> live(count);
    for (Memory &memory : live)
        memory = bind(context, 2 * mib);
    const auto bytes_read_for = [&](auto first, auto last) {
        const uint64_t before = first_figure("/proc/self/io", "rchar:");
        std::for_each(first, last,
                      [](const Memory &memory) { assert_int_equal(info(memory.get()).size, 2 * mib); });
        return first_figure("/proc/self/io", "rchar:") - before;
    };
    // Each entry of smaps is about 1 KiB, so a reading for each binding would come to 20 MB.
    assert_in_range(bytes_read_for(live.rbegin(), live.rend()), 1, 5 * mib);
    // A newer binding is not described by that reading.
    live.push_back(bind(context, 2 * mib));
    assert_int_not_equal(bytes_read_for(live.end() - 1, live.end()) / kib, 0);
}

void the_pool_is_freed_to_rescue_a_bind(void ** /*state*/) {
    const Context context = open_with_pool();
    umsh_bind_options own_pages = defaults();
    own_pages.attributes.page_size = UMSH_PAGES_BASE;
    bind(context, 224 * mib, own_pages);
    assert_int_equal(usage(context).pooled, 224 * mib);

    // Room for the new binding only once the pooled one has gone.
    rlimit usual{};
    assert_int_equal(getrlimit(RLIMIT_AS, &usual), 0);
    const rlimit tight{first_figure("/proc/self/statm", "") * getpagesize() + 240 * mib, usual.rlim_max};
    assert_int_equal(setrlimit(RLIMIT_AS, &tight), 0);
    umsh_memory *bound = nullptr;
    const umsh_status status = umsh_bind(context.get(), 256 * mib, &own_pages, &bound);
    assert_int_equal(setrlimit(RLIMIT_AS, &usual), 0);
    assert_ok(status);
    const Memory memory(bound);
    assert_int_equal(held(context), 256 * mib);
}

#ifdef HAVE_CUDA
// Copies the whole binding into device memory with one call, and back after clearing it.
void check_with_driver_copy(const umsh_cuda_report &cuda, const Memory &memory, size_t size) {
    void *device = nullptr;
    assert_ok(umsh_device_pointer(memory.get(), &device));
    CUdeviceptr copy = 0;
    CUDA_CALL(cuCtxSetCurrent, cuda.context);
    CUDA_CALL(cuMemAlloc, &copy, size);
    CUDA_CALL(cuMemcpy, copy, reinterpret_cast<CUdeviceptr>(device), size);
    std::memset(bytes(memory), 0, size);
    CUDA_CALL(cuMemcpy, reinterpret_cast<CUdeviceptr>(device), copy, size);
    CUDA_CALL(cuMemFree, copy);
    const auto *words = launch::host<uint64_t>(memory);
    uint64_t wrong = 0;
    for (uint64_t i = 0; i < size / sizeof *words; ++i)
        wrong += words[i] != 3 * i + 1 ? 1 : 0;
    assert_int_equal(wrong, 0);
}
#endif

void five_gibibytes_work_to_the_last_byte_or_name_the_limit(void ** /*state*/) {
    constexpr size_t size = 5 * gib;
    const Context context = open_with_pool();
    if (usage(context).budget < 3 * size)
        skip();
    umsh_memory *bound = nullptr;
    const umsh_status status = umsh_bind(context.get(), size, nullptr, &bound);
    if (status != UMSH_OK)
        return assert_fails(status, UMSH_OUT_OF_MEMORY, "this device's limit of");
    const Memory memory(bound);
    launch::Program program(context.get(), memory_kernels);
    check_with_kernel(program, memory);
#ifdef HAVE_CUDA
    umsh_cuda_report cuda{sizeof cuda};
    if (umsh_cuda_info(context.get(), &cuda) == UMSH_OK)
        check_with_driver_copy(cuda, memory, size);
#endif
}

} // namespace

int run_scale_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_million_mixed_binds_leave_memory_flat),
        cmocka_unit_test(a_hundred_thousand_bindings_live_at_once),
        cmocka_unit_test(reports_on_many_large_bindings_share_a_reading),
        cmocka_unit_test(the_pool_is_freed_to_rescue_a_bind),
        cmocka_unit_test(five_gibibytes_work_to_the_last_byte_or_name_the_limit),
    };
    return cmocka_run_group_tests_name("scale", tests, nullptr, nullptr);
}

} // namespace test
