// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fixture.h"

namespace test {
namespace {

constexpr uid_t nobody = 65534;

void write_pattern(uint64_t seed, uint64_t offset, unsigned char *bytes, size_t length) {
    std::vector<uint64_t> words(length / 8 + 2);
    uint64_t index = offset / 8 + seed;
    for (uint64_t &word : words)
        word = ++index * 0x9e3779b97f4a7c15U;
    std::memcpy(bytes, reinterpret_cast<unsigned char *>(words.data()) + offset % 8, length);
}

} // namespace

bool as_another_user = false;

size_t page_size() {
    return static_cast<size_t>(getpagesize());
}

File::File(const char *file_name, uint64_t file_size, Contents contents)
    : name(file_name), size(file_size), descriptor_(open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0644)),
      seed_(std::hash<std::string>{}(name)) {
    assert_true(descriptor_ >= 0);
    truncate(size);
    if (contents == patterned)
        fill(0, size);
}

File::~File() {
    close(descriptor_);
    unlink(path);
}

void File::fill(uint64_t offset, size_t length) {
    filled_.emplace_back(offset, offset + length);
    std::vector<unsigned char> bytes(std::min(length, MiB));
    for (size_t done = 0; done < length; done += MiB) {
        const size_t part = std::min(MiB, length - done);
        write_pattern(seed_, offset + done, bytes.data(), part);
        assert_int_equal(pwrite(descriptor_, bytes.data(), part, offset + done), part);
    }
}

void File::truncate(uint64_t to) const {
    assert_int_equal(ftruncate(descriptor_, to), 0);
}

void File::expected(uint64_t offset, unsigned char *bytes, size_t length) const {
    std::memset(bytes, 0, length);
    for (const auto &[first, last] : filled_) {
        const uint64_t begin = std::max(first, offset);
        const uint64_t end = std::min(last, offset + length);
        if (begin < end)
            write_pattern(seed_, begin, bytes + (begin - offset), end - begin);
    }
}

void File::assert_holds(uint64_t offset, const unsigned char *bytes, size_t length) const {
    std::vector<unsigned char> wanted(std::min(length, 64 * KiB));
    for (size_t done = 0; done < length; done += wanted.size()) {
        const size_t part = std::min(wanted.size(), length - done);
        expected(offset + done, wanted.data(), part);
        if (std::memcmp(wanted.data(), bytes + done, part) != 0)
            fail_with("%zu bytes from offset %zu of %s are wrong after %zu", length, size_t{offset}, path,
                      done);
    }
}

bool File::takes_direct_io() const {
    return close(open(path, O_RDONLY | O_DIRECT)) == 0;
}

void File::evict() const {
    assert_int_equal(fdatasync(descriptor_), 0);
    assert_int_equal(posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED), 0);
}

void File::cache(uint64_t offset, size_t length) const {
    posix_fadvise(descriptor_, 0, 0, POSIX_FADV_RANDOM);
    std::vector<char> bytes(length);
    assert_int_equal(pread(descriptor_, bytes.data(), length, offset), length);
}

std::vector<unsigned char> File::cached_pages() const {
    std::vector<unsigned char> pages((size + page_size() - 1) / page_size());
    void *mapped = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor_, 0);
    assert_int_equal(mincore(mapped, size, pages.data()), 0);
    munmap(mapped, size);
    return pages;
}

size_t File::cached_bytes() const {
    const std::vector<unsigned char> pages = cached_pages();
    return std::count(pages.begin(), pages.end(), 1) * page_size();
}

Target::Target(void **state, size_t bytes)
    : owner(launch::bind(context_of(state), bytes)), memory(owner.get()),
      host(launch::host<unsigned char>(owner)), size(bytes) {
    reset();
}

void Target::assert_untouched(size_t begin, size_t end) const {
    if (begin < end &&
        (host[begin] != untouched || std::memcmp(host + begin, host + begin + 1, end - begin - 1) != 0))
        fail_with("bytes between %zu and %zu were written", begin, end);
}

Options::Options(umsh_load_method method, uint32_t threads) : options{sizeof options, method, threads} {
    options.report = &report;
    options.progress_data = this;
    options.progress = [](void *data, uint64_t done, uint64_t total) {
        const Options &self = *static_cast<Options *>(data);
        return self.progress && self.progress(done, total) ? 1 : 0;
    };
}

umsh_status as_reader(const std::function<umsh_status()> &call) {
    if (!as_another_user)
        return call();
    assert_int_equal(seteuid(nobody), 0);
    const umsh_status status = call();
    assert_int_equal(seteuid(0), 0);
    return status;
}

umsh_status load(const Target &target, const File &file, const Options &options) {
    return as_reader(
        [&] { return umsh_load_file(target.memory, 0, file.path, 0, UMSH_WHOLE, &options.options); });
}

void assert_loads(const Target &target, size_t offset, const File &file, uint64_t file_offset, size_t length,
                  const Options &options) {
    const umsh_status status = as_reader([&] {
        return umsh_load_file(target.memory, offset, file.path, file_offset, length, &options.options);
    });
    if (options.options.method == UMSH_LOAD_DIRECT && length != 0 && !file.takes_direct_io()) {
        assert_fails(status, UMSH_UNSUPPORTED, "direct I/O");
        return target.assert_untouched(0, target.size);
    }
    assert_ok(status);
    file.assert_holds(file_offset, target.host + offset, length);
    target.assert_untouched(0, offset);
    target.assert_untouched(offset + length, target.size);
    std::memset(target.host + offset, untouched, length);

    const umsh_load_report &report = options.report;
    assert_int_equal(report.buffered_bytes + report.mapped_bytes + report.direct_bytes, length);
    const uint64_t by_method[] = {length, report.buffered_bytes, report.mapped_bytes, report.direct_bytes};
    assert_int_equal(by_method[options.options.method], length);
}

} // namespace test
