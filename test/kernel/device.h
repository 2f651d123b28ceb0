// SPDX-License-Identifier: Apache-2.0
// The modules' ioctls, for the tests that run in a guest.
#pragma once

#include <cerrno>
#include <chrono>
#include <fcntl.h>
#include <functional>
#include <string>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <thread>
#include <vector>

#include "../../kernel/umsh_ioctl.h"
#include "../../lib/descriptor.h"
#include "check.h"

namespace test {

using umsh::Descriptor;

#ifdef __aarch64__
constexpr bool arm64 = true;
#else
constexpr bool arm64 = false;
#endif
constexpr size_t page = 4096;
constexpr size_t run = UMSH_RUN_SIZE;
constexpr uint32_t version = UMSH_IOCTL_VERSION;
constexpr uid_t nobody = 65534;
constexpr umsh_memory_type types[] = {UMSH_TYPE_WRITE_BACK, UMSH_TYPE_WRITE_COMBINED, UMSH_TYPE_UNCACHED};

// These tests load and unload modules, which must never happen on a real machine.
inline void require_guest() {
    if (std::getenv("UMSH_GUEST_MODULES") == nullptr) {
        std::fputs("Run this through test/kernel/guest.\n", stderr);
        std::exit(EXIT_FAILURE);
    }
}

inline Descriptor open_file(const std::string &path, int flags = O_RDWR) {
    Descriptor file(open(path.c_str(), flags | O_CLOEXEC));
    if (!file)
        print_error("%s: %s\n", path.c_str(), std::strerror(errno));
    assert_true(file.get() >= 0);
    return file;
}

inline void write_file(const std::string &path, const std::string &text) {
    assert_int_equal(write(open_file(path, O_WRONLY).get(), text.data(), text.size()), text.size());
}

inline uint64_t read_number(const std::string &path) {
    char text[32]{};
    assert_true(read(open_file(path, O_RDONLY).get(), text, sizeof text - 1) > 0);
    return std::strtoull(text, nullptr, 10);
}

inline uint64_t used_pages() {
    return read_number("/sys/module/umsh_pages/parameters/used_pages");
}

inline void set_limit_mib(unsigned limit) {
    write_file("/sys/module/umsh_pages/parameters/limit_mib", std::to_string(limit));
}

// These return 0, or errno.
inline int error_of(long result) {
    return result < 0 ? errno : 0;
}

template <typename Request>
int send(const Descriptor &device, unsigned long command, Request request) {
    return error_of(ioctl(device.get(), command, &request));
}

inline int allocate(const Descriptor &device, uint32_t type, uint64_t size, uint64_t flags = 0) {
    return send(device, UMSH_PAGES_ALLOCATE, umsh_pages_allocate{version, type, size, flags});
}

inline int unload(const char *module) {
    return error_of(syscall(SYS_delete_module, module, O_NONBLOCK));
}

inline int load(const char *module) {
    const std::string path = std::string(std::getenv("UMSH_GUEST_MODULES")) + "/" + module + ".ko";
    return error_of(syscall(SYS_finit_module, open_file(path, O_RDONLY).get(), "", 0));
}

inline Descriptor open_pages() {
    return open_file("/dev/umsh_pages");
}

inline Descriptor export_pages(const Descriptor &device) {
    const umsh_pages_export request{version};
    Descriptor exported(ioctl(device.get(), UMSH_PAGES_EXPORT, &request));
    assert_true(exported.get() >= 0);
    return exported;
}

struct Mapped {
    Mapped(int file, size_t length, int flags = MAP_SHARED)
        : bytes(static_cast<uint8_t *>(mmap(nullptr, length, PROT_READ | PROT_WRITE, flags, file, 0))),
          size(length) {
        assert_ptr_not_equal(bytes, MAP_FAILED);
    }
    explicit Mapped(size_t length) : Mapped(-1, length, MAP_PRIVATE | MAP_ANONYMOUS) {}
    Mapped(const Mapped &) = delete;
    ~Mapped() { munmap(bytes, size); }

    uint64_t address() const { return reinterpret_cast<uintptr_t>(bytes); }

    uint8_t *bytes;
    size_t size;
};

struct Buffer {
    Buffer(umsh_memory_type type, size_t size, uint64_t flags = 0)
        : device(allocated(type, size, flags)), map(device.get(), size) {}

    static Descriptor allocated(umsh_memory_type type, size_t size, uint64_t flags) {
        Descriptor opened = open_pages();
        assert_int_equal(allocate(opened, type, size, flags), 0);
        return opened;
    }

    umsh_pages_query query(const Mapped &mapping) const {
        umsh_pages_query request{version, 0, mapping.address(), mapping.size};
        assert_int_equal(error_of(ioctl(device.get(), UMSH_PAGES_QUERY, &request)), 0);
        return request;
    }

    Descriptor device;
    Mapped map;
};

// Bytes that differ from page to page and from seed to seed.
inline std::vector<uint8_t> pattern(size_t size, unsigned seed) {
    std::vector<uint8_t> bytes(size);
    for (size_t index = 0; index < size; ++index)
        bytes[index] = static_cast<uint8_t>(index * 7 + index / page + seed);
    return bytes;
}

inline void fill(const Mapped &mapping, unsigned seed) {
    std::memcpy(mapping.bytes, pattern(mapping.size, seed).data(), mapping.size);
}

inline bool holds(const Mapped &mapping, unsigned seed) {
    return std::memcmp(mapping.bytes, pattern(mapping.size, seed).data(), mapping.size) == 0;
}

// A failed assertion aborts the child.
inline pid_t start_child(const std::function<void()> &body) {
    std::fflush(nullptr);
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        body();
        std::_Exit(0);
    }
    return child;
}

// The signal that ended it, or its exit status negated.
inline int finish_child(pid_t child) {
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFSIGNALED(status) ? WTERMSIG(status) : -WEXITSTATUS(status);
}

inline int in_child(const std::function<void()> &body) {
    return finish_child(start_child(body));
}

} // namespace test
