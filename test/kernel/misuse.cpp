// SPDX-License-Identifier: Apache-2.0
// Bad requests, races and sudden ends, which must cause no kernel warning and leak no page.
#include <atomic>
#include <barrier>
#include <csignal>
#include <map>
#include <random>

#include "cgroup.h"

namespace test {
namespace {

// Any request: the version and a 32-bit field, then 64-bit fields.
struct Request {
    uint32_t version, second;
    std::array<uint64_t, 4> rest;
};

void the_nodes_are_for_root_alone(const Cgroup &) {
    for (const char *path : {"/dev/umsh_pages", "/dev/umsh_cache"}) {
        struct stat node {};
        assert_int_equal(stat(path, &node), 0);
        assert_int_equal(node.st_mode, S_IFCHR | 0600);
    }
}

void each_field_is_checked(const Cgroup &) {
    const Buffer buffer(UMSH_TYPE_WRITE_BACK, 2 * page);
    const Buffer other(UMSH_TYPE_WRITE_BACK, page);
    const Descriptor &full = buffer.device;
    const Descriptor empty = open_pages();
    const Descriptor cache = open_file("/dev/umsh_cache");
    const uint64_t at = buffer.map.address();
    const struct {
        const Descriptor &device;
        unsigned long command;
        Request request;
        int error;
    } cases[] = {
        {empty, UMSH_PAGES_ALLOCATE, {version, 0, {page}}, EINVAL},
        {empty, UMSH_PAGES_ALLOCATE, {version, 4, {page}}, EINVAL},
        {empty, UMSH_PAGES_ALLOCATE, {version, 1, {0}}, EINVAL},
        {empty, UMSH_PAGES_ALLOCATE, {version, 1, {page + 1}}, EINVAL},
        {empty, UMSH_PAGES_ALLOCATE, {version, 1, {page, UMSH_ALLOCATE_CONTIGUOUS}}, EINVAL},
        {empty, UMSH_PAGES_ALLOCATE, {version, 1, {run, 2}}, EINVAL},
        {empty, UMSH_PAGES_ALLOCATE, {version, 1, {run, 1UL << 32U}}, EINVAL},
        {empty, UMSH_PAGES_ALLOCATE, {version, 1, {1UL << 36U}}, EDQUOT},
        {empty, UMSH_PAGES_ALLOCATE, {version, 1, {-page}}, EDQUOT},
        {full, UMSH_PAGES_ALLOCATE, {version, 1, {page}}, EBUSY},
        {empty, UMSH_PAGES_QUERY, {version, 0, {at, page}}, ENODATA},
        {full, UMSH_PAGES_QUERY, {version, 0, {at, page}}, 0},
        {full, UMSH_PAGES_QUERY, {version, 1, {at, page}}, EINVAL},
        {full, UMSH_PAGES_QUERY, {version, 0, {at + 1, page}}, EINVAL},
        {full, UMSH_PAGES_QUERY, {version, 0, {at, 0}}, EINVAL},
        {full, UMSH_PAGES_QUERY, {version, 0, {at, 1}}, EINVAL},
        {full, UMSH_PAGES_QUERY, {version, 0, {at, page, 1}}, EINVAL},
        {full, UMSH_PAGES_QUERY, {version, 0, {at, page, 1UL << 32U}}, EINVAL},
        {full, UMSH_PAGES_QUERY, {version, 0, {at, page, 0, 1}}, EINVAL},
        {full, UMSH_PAGES_QUERY, {version, 0, {at, 3 * page}}, EFAULT},
        {full, UMSH_PAGES_QUERY, {version, 0, {at, -page}}, EFAULT},
        {full, UMSH_PAGES_QUERY, {version, 0, {0, page}}, EFAULT},
        {full, UMSH_PAGES_QUERY, {version, 0, {other.map.address(), page}}, EFAULT},
        {empty, UMSH_PAGES_EXPORT, {version}, ENODATA},
        {full, UMSH_PAGES_EXPORT, {version, 1}, EINVAL},
        {cache, UMSH_CACHE_RANGE, {version, 0, {at, page}}, EINVAL},
        {cache, UMSH_CACHE_RANGE, {version, 4, {at, page}}, EINVAL},
        {cache, UMSH_CACHE_FLUSH_ALL, {version, 1}, EINVAL},
    };
    for (const auto &[device, command, request, error] : cases) {
        assert_int_equal(send(device, command, request), error);
        assert_int_equal(send(device, command, Request{version + 1, request.second, request.rest}), EPROTO);
        assert_int_equal(send(device, command + (8U << _IOC_SIZESHIFT), request), ENOTTY);
        assert_int_equal(error_of(ioctl(device.get(), command, nullptr)), EFAULT);
        assert_int_equal(ioctl(device.get(), UMSH_GET_VERSION, nullptr), version);
        assert_int_equal(send(device, UMSH_GET_VERSION, request), EINVAL);
    }
}

void random_requests_do_no_harm(const Cgroup &) {
    set_limit_mib(16);
    std::mt19937_64 random(7);
    const auto pick = [&](std::initializer_list<uint64_t> values) {
        return random() % 12 == 0 ? random() >> random() % 64 : values.begin()[random() % values.size()];
    };
    const Buffer kept(UMSH_TYPE_WRITE_COMBINED, 16 * page);
    const Descriptor cache = open_file("/dev/umsh_cache");
    Descriptor changing = open_pages();
    const uint64_t at = kept.map.address();
    fill(kept.map, 5);

    std::map<uint64_t, unsigned> accepted;
    for (unsigned round = 0; round < 10'000; ++round) {
        if (round % 40 == 0)
            changing = open_pages();
        const uint64_t known = std::array{UMSH_PAGES_ALLOCATE, UMSH_PAGES_QUERY, UMSH_PAGES_EXPORT,
                                          UMSH_CACHE_RANGE, UMSH_CACHE_FLUSH_ALL}[random() % 5];
        // Only the modules' own numbers: others would reach the file layer instead.
        const uint64_t command = known ^ (pick({0}) & ~(uint64_t{_IOC_TYPEMASK} << _IOC_TYPESHIFT));
        Request request{uint32_t(pick({version})),
                        uint32_t(pick({0, 0, 1, 2, 3})),
                        {pick({at, at + page, at + 1, page, 3 * page, run}), pick({0, 0, 1, page, 9 * page}),
                         pick({0}), pick({0})}};
        const Descriptor &pages = random() % 2 == 0 ? changing : kept.device;
        const Descriptor &device = _IOC_NR(known) >= _IOC_NR(UMSH_CACHE_RANGE) ? cache : pages;
        const int result = ioctl(device.get(), command, random() % 32 == 0 ? nullptr : &request);
        if (result >= 0)
            ++accepted[uint32_t(command)];
        if (result >= 0 && uint32_t(command) == UMSH_PAGES_EXPORT)
            close(result);
    }
    for (const uint64_t command :
         {UMSH_PAGES_ALLOCATE, UMSH_PAGES_QUERY, UMSH_PAGES_EXPORT, UMSH_CACHE_RANGE})
        assert_true(accepted[command] >= 20);
    assert_true(holds(kept.map, 5));
}

void one_of_two_racing_allocations_wins(const Cgroup &) {
    for (unsigned round = 0; round < 30; ++round) {
        const Descriptor device = open_pages();
        std::barrier start(2);
        int theirs = 0;
        std::thread rival([&] {
            start.arrive_and_wait();
            theirs = allocate(device, UMSH_TYPE_UNCACHED, 64 * page);
        });
        start.arrive_and_wait();
        const int ours = allocate(device, UMSH_TYPE_WRITE_COMBINED, 64 * page);
        rival.join();
        assert_int_equal(ours + theirs, EBUSY);
        assert_int_equal(used_pages(), 64);
    }
}

void mapping_races_with_closing(const Cgroup &) {
    const Descriptor contested = open_pages();
    const Descriptor cache = open_file("/dev/umsh_cache");
    const Mapped window(4 * page);
    std::atomic<unsigned> mapped{0};
    std::atomic<bool> done{false};
    std::thread mapper([&] {
        while (!done) {
            void *view = mmap(nullptr, window.size, PROT_READ | PROT_WRITE, MAP_SHARED, contested.get(), 0);
            if (view == MAP_FAILED)
                continue;
            static_cast<volatile uint8_t *>(view)[page] = 1;
            mremap(view, window.size, window.size, MREMAP_MAYMOVE | MREMAP_FIXED, window.bytes);
            ++mapped;
        }
    });
    for (unsigned round = 0; round < 200 || mapped < 200; ++round) {
        dup2(open_pages().get(), contested.get()); // closes the one that the mapper is using
        assert_int_equal(allocate(contested, types[round % 3], window.size), 0);
        send(contested, UMSH_PAGES_QUERY, umsh_pages_query{version, 0, window.address(), window.size});
        send(cache, UMSH_CACHE_RANGE,
             umsh_cache_range{version, 1 + round % 3, window.address(), window.size});
    }
    done = true;
    mapper.join();
}

void a_process_is_killed_in_mid_call(const Cgroup &) {
    // The count rises as an allocation begins, and this one takes long.
    for (const umsh_memory_type type : types) {
        const pid_t child = start_child([&] {
            for (;;)
                allocate(open_pages(), type, 90 * run);
        });
        assert_true(eventually([] { return used_pages() != 0; }));
        kill(child, SIGKILL);
        assert_int_equal(finish_child(child), SIGKILL);
        assert_int_equal(used_pages(), 0);
    }

    const pid_t child = start_child([] {
        const Buffer buffer(UMSH_TYPE_WRITE_BACK, 4 * run);
        const Descriptor cache = open_file("/dev/umsh_cache");
        for (;;)
            send(cache, UMSH_CACHE_RANGE,
                 umsh_cache_range{version, UMSH_CACHE_CLEAN, buffer.map.address(), buffer.map.size});
    });
    assert_true(eventually([] { return read_number("/sys/module/umsh_cache/refcnt") != 0; }));
    kill(child, SIGKILL);
    assert_int_equal(finish_child(child), SIGKILL);
}

void a_module_in_use_stays_loaded(void **) {
    {
        const Descriptor cache = open_file("/dev/umsh_cache");
        assert_int_equal(unload("umsh_cache"), EWOULDBLOCK);
    }
    assert_int_equal(unload("umsh_cache"), 0);
    {
        Descriptor holder = open_pages();
        assert_int_equal(unload("umsh_pages"), EWOULDBLOCK);
        assert_int_equal(allocate(holder, UMSH_TYPE_UNCACHED, page), 0);
        holder = export_pages(holder);
        assert_int_equal(unload("umsh_pages"), EWOULDBLOCK);
        const Mapped mapping(holder.get(), page);
        holder = {};
        assert_int_equal(unload("umsh_pages"), EWOULDBLOCK);
        fill(mapping, 1);
    }
    assert_int_equal(unload("umsh_pages"), 0);
    assert_int_equal(load("umsh_pages"), 0);
    assert_int_equal(load("umsh_cache"), 0);
}

} // namespace

int run_misuse_tests() {
    const CMUnitTest tests[] = {
        leak_free_test(the_nodes_are_for_root_alone),   leak_free_test(each_field_is_checked),
        leak_free_test(random_requests_do_no_harm),     leak_free_test(one_of_two_racing_allocations_wins),
        leak_free_test(mapping_races_with_closing),     leak_free_test(a_process_is_killed_in_mid_call),
        cmocka_unit_test(a_module_in_use_stays_loaded),
    };
    return cmocka_run_group_tests_name("misuse", tests, nullptr, nullptr);
}

} // namespace test
