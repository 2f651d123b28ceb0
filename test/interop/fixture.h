// SPDX-License-Identifier: Apache-2.0
// What the tests of sharing have in common.
#pragma once

#include <atomic>
#include <fcntl.h>
#include <functional>
#include <random>
#include <string>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

#include "descriptor.h"
#include "launch/owners.h"

#include "check.h"

extern const launch::Kernels interop_kernels;

namespace test {

using umsh::Descriptor;
using Memory = launch::Owner<umsh_memory>;
using Signal = launch::Owner<umsh_signal>;
using Channel = launch::Owner<umsh_channel>;

constexpr uint64_t patience = 30 * UMSH_SECOND;
inline const size_t page = getpagesize();

// The device under test, and its kernels.
umsh_context *context();
launch::Program &program();
umsh_device_report device();

// UMSH_TEST_SCALE times `count`.
size_t scaled(size_t count);

// Around each test: it must leave no binding, and no descriptor or mapping of a memfd or dma-buf.
int note_resources(void **state);
int check_resources(void **state);
#define leak_test(name) cmocka_unit_test_setup_teardown(name, test::note_resources, test::check_resources)

umsh_binding_report info(const Memory &memory);
Memory bind(size_t size, umsh_export_kind exportable = UMSH_EXPORT_NONE);
Descriptor export_of(const umsh_object *object);
Descriptor make_memfd(size_t size, int seals = F_SEAL_SHRINK);

umsh_import_options from_address(void *address, size_t size);
umsh_import_options from_descriptor(const Descriptor &descriptor);
Memory import(const umsh_import_options &options, umsh_context *into = context());

// The import must fail, and give no handle.
void check_refusal(const umsh_import_options &options, umsh_status status, const char *words,
                   const char *file, int line);
#define assert_refused(options, status, words) test::check_refusal(options, status, words, __FILE__, __LINE__)

uint64_t checksum(const void *words, size_t size);
uint64_t kernel_checksum(const Memory &memory);

// A kernel must see what is written through `view`, and its writes must show there.
void assert_shared(const Memory &memory, void *view);

// The widest scope of an exportable control object. A CPU device shares live whatever it promises.
umsh_scope exportable_scope();

Signal make_signal(umsh_direction direction);
Channel make_channel(umsh_direction direction, umsh_channel_options options = {}, size_t size = 8);
Signal attach_signal(const Descriptor &descriptor, umsh_side side, umsh_context *into = nullptr);
Channel attach_channel(const Descriptor &descriptor, umsh_side side, umsh_context *into = nullptr);

// A mapping of the test's own.
class View {
public:
    explicit View(size_t size, int fd = -1, int protection = PROT_READ | PROT_WRITE, int flags = MAP_SHARED);
    View(const View &) = delete;
    View &operator=(const View &) = delete;
    ~View() { munmap(bytes, size_); }

    uint64_t *words() const { return reinterpret_cast<uint64_t *>(bytes); }

    uint8_t *bytes;

private:
    size_t size_;
};

// A child process. It succeeds if its body returns.
class Peer {
public:
    // A forked one, which can open no device.
    explicit Peer(const std::function<void()> &body);

    // This program anew, in run_second_gpu_process().
    Peer(const Descriptor &binding, const Descriptor &to_cpu);

    Peer(const Peer &) = delete;
    Peer &operator=(const Peer &) = delete;
    ~Peer() { kill(); }

    // In the child: tells the parent, and waits to be killed.
    [[noreturn]] static void stop();

    void wait_until_stopped() const;
    void assert_succeeds();
    void kill();

private:
    pid_t pid_;
};

int run_dlpack_tests();
int run_import_tests();
int run_export_tests();
int run_peer_tests();
int run_attach_tests();
int run_application_tests();
int run_dma_buf_tests();
[[noreturn]] void run_second_gpu_process(const Descriptor &binding, const Descriptor &to_cpu);

} // namespace test
