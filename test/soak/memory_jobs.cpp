// SPDX-License-Identifier: Apache-2.0
// Binds and loads.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "harness/process.h"
#include "jobs.h"

namespace soak {
namespace {

constexpr size_t live_bindings = 64;
constexpr unsigned binding_bits = 22;

uint8_t pattern_at(uint64_t place) {
    return static_cast<uint32_t>(place) * 0x9E3779B1U >> 24U;
}

void fill(uint8_t *bytes, size_t size, uint64_t start) {
    for (size_t i = 0; i < size; ++i)
        bytes[i] = pattern_at(start + i);
}

void verify(const Patterned &binding, const char *otherwise) {
    const auto *bytes = launch::host<uint8_t>(binding.memory);
    unsigned differences = 0;
    for (size_t i = 0; i < binding.size; ++i)
        differences |= bytes[i] ^ pattern_at(binding.start + i);
    require(differences == 0, otherwise);
}

Patterned bind_patterned(Worker &worker, umsh_export_kind exportable = UMSH_EXPORT_NONE) {
    const umsh_bind_options options{.struct_size = sizeof options,
                                    .alignment = worker.below(4) == 0 ? size_t{256} << worker.below(5) : 0,
                                    .zeroed = worker.below(4) == 0,
                                    .exportable = exportable};
    const size_t size = worker.size_up_to(binding_bits);
    Patterned binding{launch::bind(worker.context, size, &options), size, worker.random()};
    auto *bytes = launch::host<uint8_t>(binding.memory);
    require(options.alignment == 0 || reinterpret_cast<uintptr_t>(bytes) % options.alignment == 0,
            "a binding is not aligned as asked");
    require(options.zeroed == 0 || std::count(bytes, bytes + size, 0) == static_cast<ptrdiff_t>(size),
            "a zeroed binding is not");
    fill(bytes, size, binding.start);
    return binding;
}

// Has a kernel copy `source`, which is released while that kernel may still be waiting for its turn.
void release_behind_a_copy(Worker &worker, Patterned source) {
    const Patterned copy{launch::bind(worker.context, source.size), source.size, source.start};
    umsh_queue queue = worker.queue.handle();
    for (const umsh_memory *memory : {source.memory.get(), copy.memory.get()})
        check(umsh_hand_to_gpu(memory, 0, UMSH_WHOLE, queue));
    worker.program.launch_on(worker.queue, "copy_bytes", 1, 32, source.memory, copy.memory,
                             uint64_t{source.size});
    check(umsh_destroy_after(source.memory.release(), queue));
    check(umsh_hand_to_cpu(copy.memory.get(), 0, UMSH_WHOLE, queue, PATIENCE));
    verify(copy, "a kernel's copy differs from its source");
}

} // namespace

PatternFile::PatternFile() : path(bench::scratch_template()), descriptor_(mkostemp(path.data(), O_CLOEXEC)) {
    require(descriptor_ >= 0, "cannot create a file in TMPDIR or /var/tmp");
    std::vector<uint8_t> bytes(size_t{1} << size_bits);
    fill(bytes.data(), bytes.size(), 0);
    const bool written = write(descriptor_, bytes.data(), bytes.size()) == std::ssize(bytes);
    if (!written || fsync(descriptor_) != 0) {
        unlink(path.c_str());
        throw std::runtime_error("cannot write " + path);
    }
}

PatternFile::~PatternFile() {
    unlink(path.c_str());
    close(descriptor_);
}

void PatternFile::evict() const {
    posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
}

void rebind(Worker &worker) {
    worker.live.resize(live_bindings);
    for (size_t count = 0; count < live_bindings; ++count) {
        Patterned &slot = worker.live[worker.below(live_bindings)];
        verify(slot, "a live binding's bytes changed");
        slot = bind_patterned(worker);
    }
    if (worker.below(64) == 0)
        check(umsh_trim(worker.context, worker.size_up_to(26)));
}

void share(Worker &worker) {
    Patterned binding = bind_patterned(worker, UMSH_EXPORT_MEMFD);
    umsh_import_options options{sizeof options, UMSH_IMPORT_DESCRIPTOR};
    check(umsh_export(binding.memory.get(), &options.fd));
    binding.memory = launch::make<umsh_memory>(umsh_import, worker.context, &options);
    close(options.fd);
    release_behind_a_copy(worker, std::move(binding));
}

void release_in_use(Worker &worker) {
    release_behind_a_copy(worker, bind_patterned(worker));
}

void load(Worker &worker, const PatternFile &file) {
    const size_t size = worker.size_up_to(PatternFile::size_bits);
    const uint64_t start = worker.below((size_t{1} << PatternFile::size_bits) - size + 1);
    if (worker.below(16) == 0)
        file.evict(); // so that the default method reads directly
    const umsh_load_options options{sizeof options,
                                    static_cast<umsh_load_method>(worker.below(UMSH_LOAD_MAPPED + 1))};
    const umsh_file_range range{sizeof range, nullptr, 0, file.path.c_str(), start, size};
    Patterned loaded{
        launch::make<umsh_memory>(umsh_bind_files, worker.context, UMSH_WHOLE, nullptr, &range, 1, &options),
        size, start};
    verify(loaded, "what umsh_bind_files loaded differs from the file");

    loaded.start = start / 2;
    check(umsh_load_file(loaded.memory.get(), 0, range.path, loaded.start, size, &options));
    release_behind_a_copy(worker, std::move(loaded));

    const uint64_t page_start = start - start % getpagesize();
    umsh_memory *mapped = nullptr;
    const umsh_status status = umsh_map_file(worker.context, range.path, page_start, size, nullptr, &mapped);
    if (status == UMSH_UNSUPPORTED) // as on Orin, which takes no read-only pages
        return;
    check(status);
    release_behind_a_copy(worker, {Memory(mapped), size, page_start});
}

void release_live(Worker &worker) {
    for (const Patterned &binding : worker.live)
        verify(binding, "a live binding's bytes changed");
    worker.live.clear();
}

} // namespace soak
