// SPDX-License-Identifier: Apache-2.0
// Real dma-bufs. It needs the guest of test/kernel/.
#include <algorithm>
#include <cstdarg>
#include <linux/dma-buf.h>
#include <linux/dma-heap.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "fixture.h"

namespace {

// The library's syncs: '(' and ')' for reading and writing, '[' and ']' for reading alone.
std::string syncs;

} // namespace

extern "C" int ioctl(int fd, unsigned long request, ...) noexcept {
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (request == DMA_BUF_IOCTL_SYNC) {
        const uint64_t flags = static_cast<const dma_buf_sync *>(argument)->flags;
        syncs += ((flags & DMA_BUF_SYNC_WRITE) != 0 ? "()" : "[]")[(flags & DMA_BUF_SYNC_END) != 0 ? 1 : 0];
    }
    return static_cast<int>(syscall(SYS_ioctl, fd, request, argument));
}

namespace test {
namespace {

const size_t size = 4 * page;

Descriptor open_node(const char *path) {
    Descriptor node(open(path, O_RDWR | O_CLOEXEC));
    assert_true(static_cast<bool>(node));
    return node;
}

Descriptor from_heap(uint32_t access = O_RDWR) {
    dma_heap_allocation_data request{.len = size, .fd_flags = access | O_CLOEXEC};
    assert_int_equal(ioctl(open_node("/dev/dma_heap/system").get(), DMA_HEAP_IOCTL_ALLOC, &request), 0);
    return Descriptor(static_cast<int>(request.fd));
}

Descriptor from_udmabuf() {
    const Descriptor memfd = make_memfd(size);
    udmabuf_create request{static_cast<uint32_t>(memfd.get()), UDMABUF_FLAGS_CLOEXEC, 0, size};
    return Descriptor(ioctl(open_node("/dev/udmabuf").get(), UDMABUF_CREATE, &request));
}

void every_exporters_buffer_is_shared_at_an_offset(void ** /*state*/) {
    for (const Descriptor &dma_buf :
         {from_heap(), from_udmabuf(), export_of(bind(size, UMSH_EXPORT_DMA_BUF).get())}) {
        const View view(size, dma_buf.get());
        umsh_import_options options = from_descriptor(dma_buf);
        options.offset = page + 256;
        const Memory memory = import(options);
        const umsh_binding_report report = info(memory);
        assert_int_equal(report.size, size - options.offset);
        assert_int_equal(report.scope, UMSH_SCOPE_KERNEL_BOUNDARY);
        assert_int_equal(report.cpu_cache_source, UMSH_SOURCE_UNKNOWN);
        for (int reuse = 0; reuse < 3; ++reuse)
            assert_shared(memory, view.bytes + options.offset);
        assert_int_equal(std::count(view.bytes, view.bytes + options.offset, 0), options.offset);
    }
}

void syncs_bracket_the_cpus_access(void ** /*state*/) {
    for (const bool imported : {true, false}) {
        syncs.clear();
        Memory memory =
            imported ? import(from_descriptor(from_heap()), nullptr) : bind(size, UMSH_EXPORT_DMA_BUF);
        const auto after = [](umsh_status status) {
            assert_ok(status);
            return syncs.c_str();
        };
        assert_string_equal(syncs.c_str(), "(");
        assert_string_equal(after(umsh_hand_to_gpu(memory.get(), 0, UMSH_WHOLE, nullptr)), "()");
        assert_string_equal(after(umsh_hand_to_gpu(memory.get(), 0, UMSH_WHOLE, nullptr)), "()");
        assert_string_equal(after(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, nullptr, patience)), "()(");
        assert_string_equal(after(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, nullptr, patience)), "()()(");
        assert_fails(umsh_hand_to_gpu(memory.get(), 0, page, nullptr), UMSH_UNSUPPORTED, "only the whole");
        memory = nullptr;
        assert_string_equal(after(umsh_trim(context(), 0)), "()()()");
    }
}

void a_read_only_buffer_is_synced_for_reading(void ** /*state*/) {
    const Descriptor dma_buf = from_heap(O_RDONLY);
    umsh_import_options options = from_descriptor(dma_buf);
    assert_refused(options, UMSH_UNSUPPORTED, "read_only");
    options.read_only = 1;
    syncs.clear();
    import(options, nullptr);
    assert_string_equal(syncs.c_str(), "[]");
}

// The few of DRM's requests that give a buffer with a fence, spelt out to spare a dependency.
void a_pending_fence_times_out(void ** /*state*/) {
    struct Dumb {
        uint32_t height, width, bits, flags, handle, pitch;
        uint64_t size;
    } dumb{64, 64, 32};
    const Descriptor vgem = open_node("/dev/dri/card0");
    assert_int_equal(ioctl(vgem.get(), _IOWR('d', 0xb2, Dumb), &dumb), 0);
    uint32_t prime[3] = {dumb.handle, O_RDWR | O_CLOEXEC};
    assert_int_equal(ioctl(vgem.get(), _IOWR('d', 0x2d, prime), prime), 0);
    const Memory memory = import(from_descriptor(Descriptor(static_cast<int>(prime[2]))), nullptr);

    assert_ok(umsh_hand_to_gpu(memory.get(), 0, UMSH_WHOLE, nullptr));
    uint32_t write_fence[4] = {dumb.handle, 1};
    assert_int_equal(ioctl(vgem.get(), _IOWR('d', 0x41, write_fence), write_fence), 0);
    assert_fails(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, nullptr, UMSH_MILLISECOND), UMSH_TIMEOUT,
                 "dma-buf");
    uint32_t signalled[2] = {write_fence[2]};
    assert_int_equal(ioctl(vgem.get(), _IOW('d', 0x42, signalled), signalled), 0);
    assert_ok(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, nullptr, patience));
}

void refusals_give_the_reason(void ** /*state*/) {
    const Descriptor dma_buf = from_heap();
    umsh_import_options options = from_descriptor(dma_buf);
    options.size = size + 1;
    assert_refused(options, UMSH_INVALID_ARGUMENT, "outside");
    options.size = 0;
    options.route = UMSH_ROUTE_DMA_BUF;
    assert_refused(options, UMSH_UNSUPPORTED, "dma-buf");
    options.purpose.scope = UMSH_SCOPE_RUNNING_KERNEL;
    assert_refused(options, UMSH_UNSUPPORTED, "UMSH_SCOPE_KERNEL_BOUNDARY");
}

void check_export(const umsh_bind_options &options, const char *exporter) {
    const Memory memory = launch::bind(context(), size - 4, &options);
    const Descriptor dma_buf = export_of(memory.get());
    std::string facts(512, 0);
    const Descriptor file(open(("/proc/self/fdinfo/" + std::to_string(dma_buf.get())).c_str(), O_RDONLY));
    assert_true(read(file.get(), facts.data(), facts.size()) > 0);
    assert_true(facts.find(exporter) != std::string::npos);
    const size_t whole = lseek(dma_buf.get(), 0, SEEK_END);
    const View view(whole, dma_buf.get());
    assert_int_equal(std::count(view.bytes, view.bytes + whole, 0), whole);
    assert_shared(memory, view.bytes);
}

void exports_come_from_the_module_or_else_udmabuf(void ** /*state*/) {
    umsh_bind_options options{.struct_size = sizeof options, .exportable = UMSH_EXPORT_DMA_BUF};
    check_export(options, "umsh");
    assert_int_equal(rename("/dev/umsh_pages", "/dev/umsh_pages.hidden"), 0);
    check_export(options, "udmabuf");
    assert_int_equal(rename("/dev/umsh_pages.hidden", "/dev/umsh_pages"), 0);
    options.attributes.cpu_cache = UMSH_CPU_CACHE_WRITE_COMBINED;
    check_export(options, "umsh");
    options.exportable = UMSH_EXPORT_MEMFD;
    umsh_memory *memory = nullptr;
    assert_fails(umsh_bind(context(), size, &options, &memory), UMSH_UNSUPPORTED, "only write-back");
    umsh_plan_report plan{sizeof plan};
    assert_fails(umsh_plan(context(), &options, &plan), UMSH_UNSUPPORTED, "only write-back");
}

void huge_memfds_come_from_the_kernels_pool(void ** /*state*/) {
    const Descriptor pool = open_node("/proc/sys/vm/nr_hugepages");
    assert_int_equal(write(pool.get(), "2", 1), 1);
    const umsh_bind_options options{
        .struct_size = sizeof options, .attributes = {UMSH_PAGES_2M}, .exportable = UMSH_EXPORT_MEMFD};
    const Memory memory = launch::bind(context(), size, &options);
    assert_int_equal(info(memory).effective.page_size, UMSH_PAGES_2M);
    const Descriptor memfd = export_of(memory.get());
    umsh_import_options part = from_descriptor(memfd);
    part.offset = part.size = page;
    assert_shared(import(part), launch::host<char>(memory) + page);
}

// The first such bind runs a self-test, whose pages the context keeps.
int test_write_combining_ahead(void ** /*state*/) {
    const umsh_bind_options options{.struct_size = sizeof options,
                                    .attributes = {.cpu_cache = UMSH_CPU_CACHE_WRITE_COMBINED},
                                    .exportable = UMSH_EXPORT_DMA_BUF};
    launch::bind(context(), size, &options);
    return 0;
}

} // namespace

int run_dma_buf_tests() {
    const CMUnitTest tests[] = {leak_test(every_exporters_buffer_is_shared_at_an_offset),
                                leak_test(syncs_bracket_the_cpus_access),
                                leak_test(a_read_only_buffer_is_synced_for_reading),
                                leak_test(a_pending_fence_times_out),
                                leak_test(refusals_give_the_reason),
                                leak_test(exports_come_from_the_module_or_else_udmabuf),
                                leak_test(huge_memfds_come_from_the_kernels_pool)};
    return cmocka_run_group_tests(tests, test_write_combining_ahead, nullptr);
}

} // namespace test
