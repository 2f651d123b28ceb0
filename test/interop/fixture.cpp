// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <csignal>
#include <dirent.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "fixture.h"

namespace test {
namespace {

umsh_context *opened = nullptr;
std::unique_ptr<launch::Program> built;
size_t resources_before = 0;

bool is_shared_file(const char *name) {
    return std::strstr(name, "/memfd:") != nullptr || std::strstr(name, "dmabuf") != nullptr ||
           std::strstr(name, "/dev/umsh") != nullptr;
}

// Runtimes open descriptors of their own at any time, so only these kinds are counted.
size_t count_resources() {
    size_t count = 0;
    char text[512];
    DIR *descriptors = opendir("/proc/self/fd");
    while (const dirent *entry = readdir(descriptors)) {
        text[std::max<ssize_t>(readlinkat(dirfd(descriptors), entry->d_name, text, sizeof text - 1), 0)] = 0;
        count += is_shared_file(text) ? 1 : 0;
    }
    closedir(descriptors);
    std::FILE *maps = std::fopen("/proc/self/maps", "re");
    while (std::fgets(text, sizeof text, maps) != nullptr)
        count += is_shared_file(text) ? 1 : 0;
    std::fclose(maps);
    return count;
}

// Outside cmocka's runner, as in a child, a failed assertion must end the process.
void abort_on_failure() {
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

} // namespace

umsh_context *context() {
    if (opened == nullptr)
        opened = open_or_skip();
    return opened;
}

launch::Program &program() {
    if (!built)
        built = std::make_unique<launch::Program>(context(), interop_kernels);
    return *built;
}

umsh_device_report device() {
    umsh_device_report report{sizeof report};
    assert_ok(umsh_context_info(context(), &report));
    return report;
}

size_t scaled(size_t count) {
    const char *scale = std::getenv("UMSH_TEST_SCALE");
    return scale != nullptr ? static_cast<size_t>(std::strtod(scale, nullptr) * count) : count;
}

int note_resources(void ** /*state*/) {
    assert_ok(umsh_trim(context(), 0));
    resources_before = count_resources();
    return 0;
}

int check_resources(void ** /*state*/) {
    assert_true(eventually([] {
        umsh_usage_report usage{sizeof usage};
        assert_ok(umsh_trim(context(), 0));
        assert_ok(umsh_usage_info(context(), &usage));
        return usage.bindings == 0 && count_resources() == resources_before;
    }));
    return 0;
}

umsh_binding_report info(const Memory &memory) {
    umsh_binding_report report{sizeof report};
    assert_ok(umsh_binding_info(memory.get(), &report));
    return report;
}

Memory bind(size_t size, umsh_export_kind exportable) {
    const umsh_bind_options options{.struct_size = sizeof options, .exportable = exportable};
    umsh_memory *memory = nullptr;
    assert_ok(umsh_bind(context(), size, &options, &memory));
    return Memory(memory);
}

Descriptor export_of(const umsh_object *object) {
    int fd = -1;
    assert_ok(umsh_export(object, &fd));
    assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
    return Descriptor(fd);
}

Descriptor make_memfd(size_t size, int seals) {
    Descriptor memfd(memfd_create("test", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    assert_int_equal(ftruncate(memfd.get(), static_cast<off_t>(size)), 0);
    assert_int_equal(fcntl(memfd.get(), F_ADD_SEALS, seals), 0);
    return memfd;
}

umsh_import_options from_address(void *address, size_t size) {
    return {.struct_size = sizeof(umsh_import_options),
            .kind = UMSH_IMPORT_ADDRESS,
            .address = address,
            .size = size};
}

umsh_import_options from_descriptor(const Descriptor &descriptor) {
    return {sizeof(umsh_import_options), UMSH_IMPORT_DESCRIPTOR, descriptor.get()};
}

Memory import(const umsh_import_options &options, umsh_context *into) {
    umsh_memory *memory = nullptr;
    assert_ok(umsh_import(into, &options, &memory));
    return Memory(memory);
}

void check_refusal(const umsh_import_options &options, umsh_status status, const char *words,
                   const char *file, int line) {
    auto *memory = reinterpret_cast<umsh_memory *>(&line);
    check_status(umsh_import(context(), &options, &memory), status, words, file, line);
    assert_null(memory);
}

uint64_t checksum(const void *words, size_t size) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < size / 4; ++i)
        sum += static_cast<const uint32_t *>(words)[i] * (i + 1);
    return sum;
}

uint64_t kernel_checksum(const Memory &memory) {
    const Memory result = bind(8);
    program().run("checksum", 1, 1, memory, uint64_t{info(memory).size / 4}, result);
    return *launch::host<uint64_t>(result);
}

void assert_shared(const Memory &memory, void *view) {
    auto *words = static_cast<uint32_t *>(view);
    const uint64_t count = info(memory).size / 4;
    for (uint32_t i = 0; i < count; ++i)
        words[i] = 7 * i;
    program().run("increment", 8, 64, memory, count);
    for (uint32_t i = 0; i < count; ++i)
        assert_int_equal(words[i], 7 * i + 1);
}

umsh_scope exportable_scope() {
    static const umsh_scope scope = [] {
        const umsh_signal_options options{.struct_size = sizeof options, .exportable = 1};
        umsh_signal *signal = nullptr;
        const umsh_status status = umsh_signal_create(context(), UMSH_TO_GPU, &options, &signal);
        umsh_signal_destroy(signal);
        if (status == UMSH_OK)
            return UMSH_SCOPE_RUNNING_KERNEL;
        assert_fails(status, UMSH_UNSUPPORTED, "UMSH_SCOPE_KERNEL_BOUNDARY");
        return UMSH_SCOPE_KERNEL_BOUNDARY;
    }();
    return scope;
}

Signal make_signal(umsh_direction direction) {
    const umsh_signal_options options{sizeof options, exportable_scope(), 1};
    umsh_signal *signal = nullptr;
    assert_ok(umsh_signal_create(context(), direction, &options, &signal));
    return Signal(signal);
}

Channel make_channel(umsh_direction direction, umsh_channel_options options, size_t size) {
    options.struct_size = sizeof options;
    options.scope = exportable_scope();
    options.exportable = 1;
    umsh_channel *channel = nullptr;
    assert_ok(umsh_channel_create(context(), direction, size, &options, &channel));
    return Channel(channel);
}

Signal attach_signal(const Descriptor &descriptor, umsh_side side, umsh_context *into) {
    const umsh_attach_options options{sizeof options, side,
                                      into != nullptr ? exportable_scope() : umsh_scope{}};
    umsh_signal *signal = nullptr;
    assert_ok(umsh_signal_attach(into, descriptor.get(), &options, &signal));
    return Signal(signal);
}

Channel attach_channel(const Descriptor &descriptor, umsh_side side, umsh_context *into) {
    const umsh_attach_options options{sizeof options, side,
                                      into != nullptr ? exportable_scope() : umsh_scope{}};
    umsh_channel *channel = nullptr;
    assert_ok(umsh_channel_attach(into, descriptor.get(), &options, &channel));
    return Channel(channel);
}

View::View(size_t size, int fd, int protection, int flags)
    : bytes(static_cast<uint8_t *>(
          mmap(nullptr, size, protection, fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : flags, fd, 0))),
      size_(size) {
    assert_ptr_not_equal(bytes, MAP_FAILED);
}

Peer::Peer(const std::function<void()> &body) : pid_(fork()) {
    assert_true(pid_ >= 0);
    if (pid_ != 0)
        return;
    abort_on_failure();
    body();
    _exit(EXIT_SUCCESS);
}

Peer::Peer(const Descriptor &binding, const Descriptor &to_cpu) : pid_(0) {
    std::string words[] = {"test-interop", std::to_string(binding.get()), std::to_string(to_cpu.get())};
    char *arguments[] = {words[0].data(), words[1].data(), words[2].data(), nullptr};
    posix_spawn_file_actions_t inherited;
    posix_spawn_file_actions_init(&inherited);
    for (const int fd : {binding.get(), to_cpu.get()})
        posix_spawn_file_actions_adddup2(&inherited, fd, fd);
    assert_int_equal(posix_spawn(&pid_, "/proc/self/exe", &inherited, nullptr, arguments, environ), 0);
    posix_spawn_file_actions_destroy(&inherited);
}

void Peer::stop() {
    for (;;)
        raise(SIGSTOP);
}

void Peer::wait_until_stopped() const {
    siginfo_t outcome{};
    assert_int_equal(waitid(P_PID, pid_, &outcome, WSTOPPED | WEXITED | WNOWAIT), 0);
    assert_int_equal(outcome.si_code, CLD_STOPPED);
}

void Peer::assert_succeeds() {
    int status = -1;
    waitpid(std::exchange(pid_, 0), &status, 0);
    assert_int_equal(status, 0);
}

void Peer::kill() {
    if (pid_ != 0 && ::kill(pid_, SIGKILL) == 0)
        waitpid(std::exchange(pid_, 0), nullptr, 0);
}

} // namespace test

int main(int argc, char **argv) {
    using namespace test;
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const std::pair<std::string, int (*)()> groups[] = {
        {"dlpack", run_dlpack_tests},  {"import", run_import_tests},           {"export", run_export_tests},
        {"peers", run_peer_tests},     {"application", run_application_tests}, {"attach", run_attach_tests},
        {"dma-buf", run_dma_buf_tests}};
    const launch::Owner<umsh_context> owner(context());
    int failures = -1;
    for (const auto &[name, run] : groups)
        if (arguments.size() == 1 && name == arguments[0])
            failures = run();
    if (arguments.size() == 2) {
        abort_on_failure();
        run_second_gpu_process(Descriptor(std::stoi(arguments[0])), Descriptor(std::stoi(arguments[1])));
    }
    built = nullptr;
    if (failures < 0)
        std::fputs("usage: test-interop dlpack|import|export|peers|attach|application|dma-buf\n", stderr);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
