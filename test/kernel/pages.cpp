// SPDX-License-Identifier: Apache-2.0
// What umsh_pages promises.
#include <algorithm>
#include <csignal>
#include <linux/dma-buf.h>
#include <linux/io_uring.h>
#include <list>
#include <sys/uio.h>

#include "camera.h"
#include "cgroup.h"

namespace test {
namespace {

void assert_type(const umsh_pages_query &found, umsh_memory_type type) {
    const bool non_cacheable = arm64 && type != UMSH_TYPE_WRITE_BACK;
    assert_int_equal(found.type, non_cacheable ? UMSH_TYPE_NORMAL_NON_CACHEABLE : type);
    assert_int_equal(found.direct_map_type, arm64 ? UMSH_TYPE_UNKNOWN : type);
}

std::vector<uint64_t> frames_of(const Mapped &mapping) {
    std::vector<uint64_t> frames(mapping.size / page);
    const size_t bytes = frames.size() * sizeof frames[0];
    assert_int_equal(pread(open_file("/proc/self/pagemap", O_RDONLY).get(), frames.data(), bytes,
                           mapping.address() / page * sizeof frames[0]),
                     bytes);
    for (uint64_t &frame : frames)
        frame &= (uint64_t{1} << 55U) - 1;
    return frames;
}

void each_type_is_zeroed_and_in_the_page_tables(const Cgroup &) {
    for (const umsh_memory_type type : types) {
        for (const size_t size : {page, run + 3 * page}) {
            const Buffer buffer(type, size);
            assert_type(buffer.query(buffer.map), type);
            assert_int_equal(std::memcmp(buffer.map.bytes, Mapped(size).bytes, size), 0);
            fill(buffer.map, type);
            assert_true(holds(Mapped(buffer.device.get(), size), type));
        }
    }
}

void the_type_survives_changes_to_the_mapping(const Cgroup &) {
    for (const umsh_memory_type type : types) {
        const Buffer buffer(type, 8 * page);
        const Mapped &map = buffer.map;
        fill(map, 1);
        assert_int_equal(mprotect(map.bytes, map.size, PROT_NONE), 0);
        assert_int_equal(mprotect(map.bytes, map.size, PROT_READ | PROT_WRITE), 0);
        assert_type(buffer.query(map), type);

        assert_int_equal(madvise(map.bytes, map.size, MADV_DONTNEED), 0);
        assert_int_equal(
            send(buffer.device, UMSH_PAGES_QUERY, umsh_pages_query{version, 0, map.address(), page}), ENXIO);
        assert_true(holds(map, 1));
        assert_int_equal(in_child([&] {
                             fill(map, 2);
                             assert_type(buffer.query(map), type);
                         }),
                         0);
        assert_true(holds(map, 2));
        assert_type(buffer.query(map), type);
    }
}

void runs_are_contiguous(const Cgroup &) {
    const Buffer buffer(UMSH_TYPE_WRITE_COMBINED, 9 * run, UMSH_ALLOCATE_CONTIGUOUS);
    assert_int_equal(buffer.query(buffer.map).contiguous_bytes, 9 * run);
    assert_type(buffer.query(buffer.map), UMSH_TYPE_WRITE_COMBINED);
    const std::vector<uint64_t> frames = frames_of(buffer.map);
    for (size_t index = 0; index < frames.size(); ++index) {
        const size_t within = index % (run / page);
        assert_int_equal(frames[index] % (run / page), within);
        assert_int_equal(frames[index], frames[index - within] + within);
    }
    assert_int_equal(buffer.query(Mapped(buffer.device.get(), 2 * run - page)).contiguous_bytes, run);
}

void freed_pages_are_ordinary_again(const Cgroup &) {
    run_on(0); // Each CPU hands its own freed pages out first.
    for (const umsh_memory_type type : {UMSH_TYPE_WRITE_COMBINED, UMSH_TYPE_UNCACHED}) {
        const std::vector<uint64_t> freed = frames_of(Buffer(type, 256 * page).map);
        std::list<Buffer> later;
        for (bool reused = false; !reused;) {
            const Buffer &buffer = later.emplace_back(UMSH_TYPE_WRITE_BACK, 256 * page);
            assert_type(buffer.query(buffer.map), UMSH_TYPE_WRITE_BACK);
            reused = std::ranges::find_first_of(freed, frames_of(buffer.map)) != freed.end();
        }
    }
}

void direct_io_reads_into_them(const Cgroup &) {
    for (const umsh_memory_type type : types) {
        const Buffer buffer(type, 40 * page);
        const Mapped source(buffer.map.size);
        fill(source, type);
        const Descriptor disk = open_file("/dev/vda", O_RDWR | O_DIRECT);
        assert_int_equal(pwrite(disk.get(), source.bytes, source.size, 0), source.size);
        assert_int_equal(pread(disk.get(), buffer.map.bytes, buffer.map.size, 0), source.size);
        assert_true(holds(buffer.map, type));
    }
}

void a_pin_may_outlive_the_descriptor(const Cgroup &cgroup) {
    constexpr size_t size = 256 * page;
    io_uring_params parameters{};
    const Descriptor ring(static_cast<int>(syscall(SYS_io_uring_setup, 1, &parameters)));
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(fcntl(ends[1], F_SETPIPE_SZ, size), size);
    {
        // io_uring takes the GPU drivers' long-term pin. Linux 6.1's takes no device's mapping at all.
        const Buffer buffer(UMSH_TYPE_UNCACHED, size);
        const iovec range{buffer.map.bytes, size};
        if (syscall(SYS_io_uring_register, ring.get(), IORING_REGISTER_BUFFERS, &range, 1) != 0) {
            assert_int_equal(errno, EOPNOTSUPP);
            assert_int_equal(vmsplice(ends[1], &range, 1, 0), size);
        }
    }
    assert_int_equal(used_pages(), 0);
    assert_true(cgroup.kernel_pages() >= size / page);
}

void a_dma_buf_shares_the_pages_and_keeps_them(const Cgroup &) {
    for (const umsh_memory_type type : types) {
        Descriptor exported;
        {
            const Buffer buffer(type, run + page);
            exported = export_pages(buffer.device);
            fill(buffer.map, type);
            assert_type(buffer.query(Mapped(exported.get(), run)), type);
        }
        assert_int_equal(fcntl(exported.get(), F_GETFD), FD_CLOEXEC);
        assert_int_equal(lseek(exported.get(), 0, SEEK_END), run + page);

        // DRM_IOCTL_PRIME_FD_TO_HANDLE: vgem attaches to it and maps it for DMA.
        const Descriptor gpu = open_file("/dev/dri/card0");
        const std::array<int, 3> import{0, 0, exported.get()};
        assert_int_equal(send(gpu, _IOWR('d', 0x2e, int[3]), import), 0);
        assert_int_equal(send(exported, DMA_BUF_IOCTL_SYNC, dma_buf_sync{DMA_BUF_SYNC_RW}), 0);
        assert_true(holds(Mapped(exported.get(), run + page), type));
        assert_int_equal(send(exported, DMA_BUF_IOCTL_SYNC, dma_buf_sync{DMA_BUF_SYNC_RW | DMA_BUF_SYNC_END}),
                         0);
    }
}

void a_camera_writes_into_a_dma_buf(const Cgroup &) {
    for (const umsh_memory_type type : types) {
        const Buffer buffer(type, 43 * page);
        Camera(V4L2_MEMORY_DMABUF).film(Camera::red, export_pages(buffer.device).get());
        Camera::assert_shows(Camera::red, buffer.map.bytes);
    }
}

void mappings_stay_within_the_pages(const Cgroup &) {
    const auto map_error = [](const Descriptor &file, size_t size, int flags, off_t offset) {
        return mmap(nullptr, size, PROT_READ, flags, file.get(), offset) == MAP_FAILED ? errno : 0;
    };
    assert_int_equal(map_error(open_pages(), page, MAP_SHARED, 0), ENODATA);

    const Buffer buffer(UMSH_TYPE_WRITE_COMBINED, 2 * page);
    const Descriptor exported = export_pages(buffer.device);
    for (const Descriptor *file : {&buffer.device, &exported}) {
        assert_int_equal(map_error(*file, page, MAP_PRIVATE, 0), EINVAL);
        assert_int_equal(map_error(*file, 3 * page, MAP_SHARED, 0), EINVAL);
        assert_int_equal(map_error(*file, 2 * page, MAP_SHARED, page), EINVAL);
        assert_int_equal(map_error(*file, page, MAP_SHARED, off_t{1} << 62), EINVAL);
    }
    assert_int_equal(in_child([&] {
                         std::signal(SIGBUS, SIG_DFL);
                         void *grown = mremap(buffer.map.bytes, 2 * page, 3 * page, MREMAP_MAYMOVE);
                         static_cast<volatile uint8_t *>(grown)[2 * page] = 1;
                     }),
                     SIGBUS);
}

void pages_are_charged_and_limited(const Cgroup &cgroup) {
    set_limit_mib(8);
    const Buffer held(UMSH_TYPE_WRITE_COMBINED, 3 * run);
    assert_int_equal(used_pages(), 3 * run / page);
    assert_true(cgroup.kernel_pages() >= 3 * run / page);
    assert_int_equal(allocate(open_pages(), UMSH_TYPE_WRITE_BACK, run + page), EDQUOT);
    assert_int_equal(allocate(open_pages(), UMSH_TYPE_WRITE_BACK, run), 0);
    set_limit_mib(0);

    // The refusal comes part of the way through, and kills nobody.
    cgroup.limit(15 * run);
    for (const uint64_t flags : {0, UMSH_ALLOCATE_CONTIGUOUS})
        assert_int_equal(allocate(open_pages(), UMSH_TYPE_UNCACHED, 20 * run, flags), ENOMEM);
    assert_int_equal(used_pages(), 3 * run / page);
}

} // namespace

int run_pages_tests() {
    const CMUnitTest tests[] = {
        leak_free_test(each_type_is_zeroed_and_in_the_page_tables),
        leak_free_test(the_type_survives_changes_to_the_mapping),
        leak_free_test(runs_are_contiguous),
        leak_free_test(freed_pages_are_ordinary_again),
        leak_free_test(direct_io_reads_into_them),
        leak_free_test(a_pin_may_outlive_the_descriptor),
        leak_free_test(a_dma_buf_shares_the_pages_and_keeps_them),
        leak_free_test(a_camera_writes_into_a_dma_buf),
        leak_free_test(mappings_stay_within_the_pages),
        leak_free_test(pages_are_charged_and_limited),
    };
    return cmocka_run_group_tests_name("umsh_pages", tests, nullptr, nullptr);
}

} // namespace test
