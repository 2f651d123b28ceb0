// SPDX-License-Identifier: Apache-2.0
// The options of umsh_bind(), its report and its refusals.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"

namespace test {
namespace {

umsh_status try_bind(const Context &context, size_t size, const umsh_bind_options &options = defaults()) {
    int stale = 0;
    auto *memory = reinterpret_cast<umsh_memory *>(&stale);
    const umsh_status status = umsh_bind(context.get(), size, &options, &memory);
    assert_true((memory != nullptr) == (status == UMSH_OK));
    umsh_unbind(memory);
    return status;
}

umsh_bind_options with_pages(umsh_page_size page_size) {
    umsh_bind_options options = defaults();
    options.attributes.page_size = page_size;
    return options;
}

void a_default_binding_is_shared_and_says_how_it_knows(void ** /*state*/) {
    const Context context = open_with_pool();
    launch::Program program(context.get(), memory_kernels);
    for (const size_t size : {size_t{8}, size_t{1000}, 4 * kib, 700 * kib + 8, 5 * mib + 8}) {
        const Memory memory = launch::bind(context.get(), size);
        const umsh_binding_report report = info(memory.get());
        assert_int_equal(report.size, size);
        assert_int_equal(umsh_binding_size(memory.get()), size);
        assert_int_equal(report.read_only, 0);
        assert_true(report.alignment >= (size < 4 * kib ? 128 : 4 * kib));
        assert_true(report.huge_bytes <= size);
        assert_int_not_equal(report.route, UMSH_ROUTE_DEFAULT);
        assert_int_equal(report.effective.cpu_cache, UMSH_CPU_CACHE_WRITE_BACK);
        assert_int_equal(report.same_backing, UMSH_BACKING_YES);
        assert_string_not_equal(report.backing_method, "");
        check_with_kernel(program, memory);
    }
}

void results_are_never_read_back_from_uncached_memory(void ** /*state*/) {
    const Context context = open_with_pool();
    for (const umsh_scope scope : {UMSH_SCOPE_DEFAULT, UMSH_SCOPE_KERNEL_BOUNDARY})
        for (const umsh_access access : {UMSH_ACCESS_STREAMED, UMSH_ACCESS_REREAD}) {
            const Memory memory =
                bind(context, mib, {sizeof(umsh_bind_options), {UMSH_TO_CPU, scope, access}});
            assert_true(info(memory.get()).effective.cpu_cache <= UMSH_CPU_CACHE_WRITE_BACK);
        }
}

void bad_arguments_are_refused_by_name(void ** /*state*/) {
    const Context context = open_with_pool();
    umsh_memory *none = nullptr;
    assert_fails(umsh_bind(nullptr, 1, nullptr, &none), UMSH_INVALID_ARGUMENT, "context is null");
    assert_fails(umsh_bind(context.get(), 1, nullptr, nullptr), UMSH_INVALID_ARGUMENT, "memory is null");
    assert_fails(try_bind(context, 0), UMSH_INVALID_ARGUMENT, "size is 0");
    assert_fails(try_bind(context, SIZE_MAX), UMSH_INVALID_ARGUMENT, "address space");
    assert_fails(try_bind(context, SIZE_MAX - 5000), UMSH_INVALID_ARGUMENT, "address space");

    constexpr size_t size = sizeof(umsh_bind_options);
    constexpr unsigned unknown = 99;
    const std::pair<umsh_bind_options, const char *> cases[] = {
        {{0}, "struct_size"},
        {{size, {static_cast<umsh_direction>(unknown)}}, "direction"},
        {{size, {{}, static_cast<umsh_scope>(unknown)}}, "scope"},
        {{size, {{}, {}, static_cast<umsh_access>(unknown)}}, "access"},
        {{size, {}, static_cast<umsh_route>(unknown)}, "route"},
        {{size, {}, {}, {static_cast<umsh_page_size>(unknown)}}, "page_size"},
        {{size, {}, {}, {{}, static_cast<umsh_cpu_cache>(unknown)}}, "cpu_cache"},
        {{size, {}, {}, {{}, {}, static_cast<umsh_gpu_cache>(unknown)}}, "gpu_cache"},
        {{size, {}, {}, {{}, {}, {}, static_cast<umsh_coherency>(unknown)}}, "coherency"},
        {{.struct_size = size, .alignment = 48}, "power of two"},
        {{.struct_size = size, .alignment = size_t{1} << 63U}, "alignment"},
        {{.struct_size = size, .zeroed = 2}, "zeroed"},
    };
    for (const auto &[options, words] : cases) {
        assert_fails(try_bind(context, 1, options), UMSH_INVALID_ARGUMENT, words);
        assert_fails(umsh_reserve(context.get(), 1, 1, &options), UMSH_INVALID_ARGUMENT, words);
    }
    assert_fails(try_bind(context, 1, {size, {}, UMSH_ROUTE_DMA_BUF}), UMSH_UNSUPPORTED, "dma-buf");
    assert_int_equal(held(context), 0);
}

void queries_refuse_what_is_no_binding(void ** /*state*/) {
    const Context context = open_with_pool();
    const Memory memory = bind(context, 1);
    umsh_binding_report report{sizeof report};
    void *pointer = &report;
    umsh_unbind(nullptr);
    assert_null(umsh_host_pointer(nullptr));
    assert_fails(umsh_device_pointer(nullptr, &pointer), UMSH_INVALID_ARGUMENT, "memory is null");
    assert_null(pointer);
    assert_fails(umsh_device_pointer(memory.get(), nullptr), UMSH_INVALID_ARGUMENT, "pointer is null");
    assert_fails(umsh_binding_info(memory.get(), nullptr), UMSH_INVALID_ARGUMENT, "report is null");
    assert_fails(umsh_binding_info(reinterpret_cast<umsh_memory *>(context.get()), &report),
                 UMSH_INVALID_ARGUMENT, "not a handle of the kind");
}

// Whatever is asked for explicitly is what the report shows, or the bind is refused with a reason.
void each_combination_is_met_or_refused(void ** /*state*/) {
    const Context context = open_with_pool();
    size_t met = 0;
    size_t refused = 0;
    for (unsigned combination = 0; combination < 9 * 3 * 4 * 3 * 4; ++combination) {
        unsigned rest = combination;
        const auto next = [&]<typename Value>(Value &value, unsigned values) {
            value = static_cast<Value>(std::exchange(rest, rest / values) % values);
        };
        umsh_bind_options options = defaults();
        umsh_attributes &asked = options.attributes;
        next(options.route, 9);
        next(asked.page_size, 3);
        next(asked.cpu_cache, 4);
        next(asked.gpu_cache, 3);
        next(asked.coherency, 4);
        const Memory memory = bind_if_supported(context, 4 * kib, options);
        ++(memory ? met : refused);
        if (!memory) {
            assert_true(std::strlen(umsh_error_message()) > 20);
            continue;
        }
        const umsh_binding_report got = info(memory.get());
        const auto honoured = [](unsigned wanted, unsigned effective) {
            return wanted == 0 || wanted == effective;
        };
        assert_memory_equal(&got.requested, &asked, sizeof asked);
        assert_true(honoured(options.route, got.route));
        assert_true(honoured(asked.page_size, got.effective.page_size));
        assert_true(honoured(asked.cpu_cache, got.effective.cpu_cache));
        assert_true(honoured(asked.gpu_cache, got.effective.gpu_cache));
        assert_true(honoured(asked.coherency, got.effective.coherency));
    }
    assert_true(met > 0 && refused > 0);
}

void alignment_is_met_on_each_route(void ** /*state*/) {
    const Context context = open_with_pool();
    for (umsh_bind_options options : usable_routes(context)) {
        std::vector<Memory> live;
        for (options.alignment = 1; options.alignment <= 4 * mib; options.alignment *= 4)
            for (const size_t size : {size_t{1}, size_t{5000}}) {
                live.push_back(bind(context, size, options));
                assert_int_equal(reinterpret_cast<uintptr_t>(bytes(live.back())) % options.alignment, 0);
                assert_true(info(live.back().get()).alignment >= std::max<size_t>(options.alignment, 128));
            }
    }
}

void zeroing_clears_reused_pages(void ** /*state*/) {
    const Context context = open_with_pool();
    for (const size_t size : {size_t{100}, 64 * kib, 9 * mib + 1}) {
        Memory memory = bind(context, size);
        const uint8_t *dirty = bytes(memory);
        std::memset(bytes(memory), 0xee, size);
        memory.reset();
        memory = bind(context, size);
        assert_int_equal(info(memory.get()).zeroed, 0);
        memory.reset();
        memory = bind(context, size, {.struct_size = sizeof(umsh_bind_options), .zeroed = 1});
        assert_ptr_equal(bytes(memory), dirty);
        assert_true(all_equal(bytes(memory), size, 0));
        assert_int_equal(info(memory.get()).zeroed, 1);
    }
}

void base_pages_are_read_back(void ** /*state*/) {
    const Context context = open_with_pool();
    const Memory huge_neighbour = bind(context, 8 * mib);
    const umsh_binding_report report = info(bind(context, 8 * mib, with_pages(UMSH_PAGES_BASE)).get());
    assert_int_equal(report.effective.page_size, UMSH_PAGES_BASE);
    assert_int_equal(report.page_size_source, UMSH_SOURCE_READ_BACK);
    assert_int_equal(report.huge_bytes, 0);
}

void huge_pages_are_read_back(void ** /*state*/) {
    const Context context = open_with_pool();
    launch::Program program(context.get(), memory_kernels);
    for (const size_t size : {4 * kib, 5 * mib}) {
        const Memory memory = bind_if_supported(context, size, with_pages(UMSH_PAGES_2M));
        if (!memory)
            skip();
        const umsh_binding_report report = info(memory.get());
        assert_int_equal(report.effective.page_size, UMSH_PAGES_2M);
        assert_int_equal(report.page_size_source, UMSH_SOURCE_READ_BACK);
        assert_int_equal(report.huge_bytes, size);
        check_with_kernel(program, memory);
    }
}

bool hugetlb_pool_is_empty(const char *kilobytes) {
    const std::string path =
        std::string("/sys/kernel/mm/hugepages/hugepages-") + kilobytes + "kB/free_hugepages";
    std::FILE *file = std::fopen(path.c_str(), "re");
    if (file == nullptr)
        return true;
    const bool empty = std::fgetc(file) == '0';
    std::fclose(file);
    return empty;
}

void huge_pages_that_the_kernel_withholds_are_not_claimed(void ** /*state*/) {
    if (!hugetlb_pool_is_empty("2048") || prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) != 0)
        skip();
    const Context context = open_with_pool();
    const umsh_status asked = try_bind(context, 4 * mib, with_pages(UMSH_PAGES_2M));
    const umsh_binding_report report = info(bind(context, 4 * mib).get());
    prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
    assert_fails(asked, UMSH_UNSUPPORTED, "only 0 of 4194304 bytes in 2 MiB pages");
    assert_int_equal(report.huge_bytes, 0);
    assert_int_not_equal(report.effective.page_size, UMSH_PAGES_2M);
}

void gigantic_pages_are_given_or_refused_with_the_remedy(void ** /*state*/) {
    const Context context = open_with_pool();
    if (hugetlb_pool_is_empty("1048576"))
        assert_fails(try_bind(context, mib, with_pages(UMSH_PAGES_1G)), UMSH_UNSUPPORTED, "nr_hugepages");
    else
        assert_int_equal(info(bind(context, mib, with_pages(UMSH_PAGES_1G)).get()).effective.page_size,
                         UMSH_PAGES_1G);
}

void direct_reads_work_where_the_report_says_so(void ** /*state*/) {
    const Context context = open_with_pool();
    const int file = open("/proc/self/exe", O_RDONLY | O_DIRECT | O_CLOEXEC);
    if (file < 0)
        skip();
    for (const umsh_bind_options &options : usable_routes(context)) {
        const Memory memory = bind(context, 4 * kib, options);
        if (info(memory.get()).direct_io == 0)
            continue;
        assert_int_equal(pread(file, bytes(memory), 4 * kib, 0), 4 * kib);
        assert_memory_equal(bytes(memory), "\177ELF", 4);
    }
    close(file);
}

struct Follower {
    uint64_t cancel_at = UINT64_MAX;
    std::vector<uint64_t> done;
    uint64_t total = 0;

    umsh_bind_options options() {
        umsh_bind_options following = defaults();
        following.progress_data = this;
        following.progress = [](void *data, uint64_t bytes, uint64_t all) {
            auto &follower = *static_cast<Follower *>(data);
            follower.done.push_back(bytes);
            follower.total = all;
            return bytes >= follower.cancel_at ? 1 : 0;
        };
        return following;
    }
};

void progress_rises_to_the_size(void ** /*state*/) {
    const Context context = open_with_pool();
    constexpr size_t size = 40 * mib + 5;
    Follower follower;
    const Memory memory = bind(context, size, follower.options());
    assert_true(follower.done.size() >= 5);
    assert_true(std::is_sorted(follower.done.begin(), follower.done.end()));
    assert_int_equal(follower.done.back(), size);
    assert_int_equal(follower.total, size);
}

void a_cancelled_bind_rolls_back(void ** /*state*/) {
    const Context context = open_with_pool();
    const uint64_t before = resident_bytes();
    Follower follower{200 * mib};
    assert_fails(try_bind(context, 512 * mib, follower.options()), UMSH_CANCELLED, "progress callback");
    assert_true(follower.done.back() < 208 * mib);
    assert_int_equal(held(context), 0);
    assert_true(resident_bytes() < before + 100 * mib);
}

void a_bind_past_the_budget_is_refused_before_any_fault(void ** /*state*/) {
    const Context context = open_with_pool();
    const Memory pooled_later = bind(context, mib);
    assert_ok(try_bind(context, 8 * mib));
    const umsh_usage_report before = usage(context);
    assert_true(before.budget > 0 && before.budget < UINT64_MAX);
    Follower follower{0};
    const size_t size = (before.budget / gib + 1) * 2 * gib;
    assert_fails(try_bind(context, size, follower.options()), UMSH_OUT_OF_MEMORY,
                 std::to_string(size).c_str());
    assert_true(std::strstr(umsh_error_message(), "budget of") != nullptr ||
                std::strstr(umsh_error_message(), "device's limit of") != nullptr);
    const umsh_bind_options options = follower.options();
    assert_fails(umsh_reserve(context.get(), mib, size / mib, &options), UMSH_OUT_OF_MEMORY, "budget of");
    assert_true(follower.done.empty());
    assert_int_equal(usage(context).pooled, before.pooled); // freeing it could not have helped
}

bool refused_as_inherited(umsh_context *context, umsh_memory *memory) {
    umsh_memory *another = nullptr;
    void *pointer = nullptr;
    umsh_binding_report report{sizeof report};
    umsh_usage_report figures{sizeof figures};
    const umsh_status statuses[] = {umsh_bind(context, 1, nullptr, &another),
                                    umsh_reserve(context, 1, 1, nullptr),
                                    umsh_trim(context, 0),
                                    umsh_usage_info(context, &figures),
                                    umsh_binding_info(memory, &report),
                                    umsh_device_pointer(memory, &pointer),
                                    umsh_hand_to_gpu(memory, 0, UMSH_WHOLE, nullptr),
                                    umsh_hand_to_cpu(memory, 0, UMSH_WHOLE, nullptr, 0),
                                    umsh_discard(memory, 0, UMSH_WHOLE, nullptr, 0),
                                    umsh_destroy_after(memory, nullptr)};
    return std::count(std::begin(statuses), std::end(statuses), UMSH_FORKED) == std::ssize(statuses) &&
           umsh_host_pointer(memory) == nullptr && std::strstr(umsh_error_message(), "fork") != nullptr;
}

void a_forked_child_is_refused_and_harms_nothing(void ** /*state*/) {
    const Context context = open_with_pool();
    launch::Program program(context.get(), memory_kernels);
    for (const umsh_bind_options &options : usable_routes(context)) {
        const Memory memory = bind(context, mib + 4 * kib, options);
        std::memset(bytes(memory), 0x5a, mib);
        const pid_t child = fork();
        if (child == 0) {
            const bool refused = refused_as_inherited(context.get(), memory.get());
            umsh_unbind(memory.get());
            umsh_close(context.get());
            _exit(refused ? 0 : 1);
        }
        int status = -1;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
        assert_true(all_equal(bytes(memory), mib, 0x5a));
        check_with_kernel(program, memory); // a copy-on-write would have parted the two sides
    }
}

} // namespace

int run_bind_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_default_binding_is_shared_and_says_how_it_knows),
        cmocka_unit_test(results_are_never_read_back_from_uncached_memory),
        cmocka_unit_test(bad_arguments_are_refused_by_name),
        cmocka_unit_test(queries_refuse_what_is_no_binding),
        cmocka_unit_test(each_combination_is_met_or_refused),
        cmocka_unit_test(alignment_is_met_on_each_route),
        cmocka_unit_test(zeroing_clears_reused_pages),
        cmocka_unit_test(base_pages_are_read_back),
        cmocka_unit_test(huge_pages_are_read_back),
        cmocka_unit_test(huge_pages_that_the_kernel_withholds_are_not_claimed),
        cmocka_unit_test(gigantic_pages_are_given_or_refused_with_the_remedy),
        cmocka_unit_test(direct_reads_work_where_the_report_says_so),
        cmocka_unit_test(progress_rises_to_the_size),
        cmocka_unit_test(a_cancelled_bind_rolls_back),
        cmocka_unit_test(a_bind_past_the_budget_is_refused_before_any_fault),
        cmocka_unit_test(a_forked_child_is_refused_and_harms_nothing),
    };
    return cmocka_run_group_tests_name("bind", tests, nullptr, nullptr);
}

} // namespace test
