// SPDX-License-Identifier: Apache-2.0
// What umsh_cache accepts and refuses. QEMU has no caches, so it cannot show the operations' effect.
#include "cgroup.h"

namespace test {
namespace {

constexpr umsh_cache_operation cleans[] = {UMSH_CACHE_CLEAN, UMSH_CACHE_CLEAN_INVALIDATE};

int maintain(umsh_cache_operation operation, uint64_t address, uint64_t length) {
    return send(open_file("/dev/umsh_cache"), UMSH_CACHE_RANGE,
                umsh_cache_range{version, operation, address, length});
}

int invalidate(const Mapped &mapping) {
    return maintain(UMSH_CACHE_INVALIDATE, mapping.address() + 1, mapping.size - 2);
}

void any_readable_range_can_be_cleaned(const Cgroup &) {
    const Mapped ordinary(130 * page);
    const Buffer buffer(UMSH_TYPE_WRITE_COMBINED, ordinary.size);
    for (const Mapped *mapping : {&ordinary, &buffer.map}) {
        fill(*mapping, 3);
        assert_int_equal(mprotect(mapping->bytes, page, PROT_READ), 0);
        for (const umsh_cache_operation operation : cleans) {
            for (const size_t offset : {size_t{0}, size_t{63}, page - 1})
                for (const size_t length : {size_t{0}, size_t{1}, 64 * page, mapping->size - offset})
                    assert_int_equal(maintain(operation, mapping->address() + offset, length), 0);
        }
        assert_true(holds(*mapping, 3));
    }
}

void other_addresses_are_refused(const Cgroup &) {
    const Mapped mapping(3 * page);
    assert_int_equal(mprotect(mapping.bytes + 2 * page, page, PROT_NONE), 0);
    for (const umsh_cache_operation operation : cleans) {
        assert_int_equal(maintain(operation, mapping.address(), 2 * page), 0);
        assert_int_equal(maintain(operation, mapping.address(), 2 * page + 1), EFAULT);
        assert_int_equal(maintain(operation, mapping.address(), UINT64_MAX), EFAULT);
        assert_int_equal(maintain(operation, 0, 1), EFAULT);
        assert_int_equal(maintain(operation, UINT64_MAX - page, 1), EFAULT);
    }
}

void invalidating_needs_writable_pages_of_the_module(const Cgroup &) {
    const Buffer buffer(UMSH_TYPE_WRITE_BACK, 70 * page);
    if (!arm64) {
        assert_int_equal(invalidate(buffer.map), EOPNOTSUPP);
        return;
    }
    assert_int_equal(invalidate(buffer.map), 0);
    assert_int_equal(invalidate(Mapped(export_pages(buffer.device).get(), page)), 0);
    assert_int_equal(mprotect(buffer.map.bytes + 69 * page, page, PROT_READ), 0);
    assert_int_equal(invalidate(buffer.map), EACCES);
    assert_int_equal(maintain(UMSH_CACHE_INVALIDATE, 0, 1), EFAULT);

    // Memory may still hold what these pages held before the kernel zeroed them.
    const Descriptor file(memfd_create("file", 0));
    assert_int_equal(ftruncate(file.get(), page), 0);
    assert_int_equal(invalidate(Mapped(file.get(), page, MAP_SHARED | MAP_POPULATE)), EACCES);
    assert_int_equal(invalidate(Mapped(page)), EACCES);
}

void flushing_everything_needs_privilege(const Cgroup &) {
    const Descriptor device = open_file("/dev/umsh_cache");
    const auto flush = [&] { return send(device, UMSH_CACHE_FLUSH_ALL, umsh_cache_flush_all{version}); };
    assert_int_equal(flush(), arm64 ? EOPNOTSUPP : 0);
    assert_int_equal(in_child([&] {
                         assert_int_equal(setuid(nobody), 0);
                         assert_int_equal(flush(), arm64 ? EOPNOTSUPP : EPERM);
                     }),
                     0);
}

} // namespace

int run_cache_tests() {
    const CMUnitTest tests[] = {
        leak_free_test(any_readable_range_can_be_cleaned),
        leak_free_test(other_addresses_are_refused),
        leak_free_test(invalidating_needs_writable_pages_of_the_module),
        leak_free_test(flushing_everything_needs_privilege),
    };
    return cmocka_run_group_tests_name("umsh_cache", tests, nullptr, nullptr);
}

} // namespace test
