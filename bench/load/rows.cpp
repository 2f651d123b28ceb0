// SPDX-License-Identifier: Apache-2.0
// The load/... rows: a 2 GiB file, and 500 files of about 1 MiB in the rows that end in /small.
#include <numeric>

#include "launch/vendor.h"
#include "load/by_hand.h"
#include "load/scratch.h"

extern const launch::Kernels load_kernels;

namespace bench::load {
namespace {

// Written once, and kept until the program ends.
const DataSet &data_for(const Row &row, bool small) {
    static std::unique_ptr<Scratch> sets[2];
    std::unique_ptr<Scratch> &set = sets[small ? 1 : 0];
    if (!set)
        set = small ? std::make_unique<Scratch>(row.pick(500, 20), row.pick(500, 4) * mib)
                    : std::make_unique<Scratch>(1, row.pick(2048, 8) * mib);
    return set->data;
}

void load_into(const Memory &memory, const DataSet &data, const umsh_load_options *options = nullptr) {
    const std::vector<umsh_file_range> ranges = data.ranges(memory.get());
    check(umsh_load_files(ranges.data(), ranges.size(), options));
}

// So that the next bind gets fresh pages, as the baselines do.
void empty_pool(const Row &row) {
    check(umsh_trim(row.context, 0));
}

// Times two bodies turn about, since the speed of fresh pages and of a drive drifts.
template <typename Prepare, typename Ours, typename Theirs>
void race(Row &row, const char *baseline, size_t samples, const Prepare &prepare, const Ours &ours,
          const Theirs &theirs) {
    const auto turn = [&](Samples &first, Samples &second) {
        prepare();
        first.take(ours);
        prepare();
        second.take(theirs);
    };
    Samples warm_up, our_samples, their_samples;
    turn(warm_up, warm_up);
    while (our_samples.seconds.size() < samples)
        turn(our_samples, their_samples);
    row.result = our_samples.timing();
    row.baseline = {baseline, their_samples.timing()};
}

void warm(Row &row, const DataSet &data) {
    data.cache();
    row.note = "bind and free counted";
    data.check(umsh_host_pointer(bind_and_load(row, data).get()));
    data.check(load_into_huge_pages(data, row.on_cuda()).get());
    const auto ours = [&] {
        bind_and_load(row, data);
        empty_pool(row);
    };
    empty_pool(row);
    race(
        row, row.on_cuda() ? "huge pages, 16 threads, register" : "huge pages, 16 threads, no device",
        row.pick(9, 1), [] {}, ours, [&] { load_into_huge_pages(data, row.on_cuda()); });
    row.for_scale.push_back({"umsh_bind, then umsh_load_files", measure(row.pick(3, 1), [&] {
                                 load_into(launch::bind(row.context, data.span), data);
                                 empty_pool(row);
                             })});
#ifdef HAVE_CUDA
    if (!row.on_cuda())
        return;
    const Timing usual = measure(row.pick(2, 1), [&] { load_into_pinned_memory(data); });
    row.for_scale.push_back({"cudaHostAlloc, one thread of read", usual});
    row.figures.emplace_back("speedup_over_host_alloc", usual.median / row.result->median);
#endif
}

void warm_into(Row &row, const DataSet &data) {
    data.cache();
    const Memory memory = launch::bind(row.context, data.span);
    void *host = umsh_host_pointer(memory.get());
    load_into(memory, data);
    data.check(host);
    race(
        row, "16 threads of pread", row.pick(15, 1), [] {}, [&] { load_into(memory, data); },
        [&] { read_in_parallel(data, host, 16, 4 * mib, O_RDONLY); });
    const umsh_load_options mapped{sizeof mapped, UMSH_LOAD_MAPPED};
    row.for_scale.push_back(
        {"the mapped method", measure(row.pick(3, 1), [&] { load_into(memory, data, &mapped); })});
    data.check(host);
}

void cold(Row &row, const DataSet &data) {
    data.evict();
    umsh_load_report report{sizeof report};
    const umsh_load_options options{.struct_size = sizeof options, .report = &report};
    const Memory existing = bind_and_load(row, data, &options);
    void *host = umsh_host_pointer(existing.get());
    data.check(host);
    skip_unless_direct(report, data);

    // The drive's rate is the better of two depths of queue, into memory that is already there.
    const auto time = [&](unsigned threads, size_t piece) {
        const double start = now();
        read_in_parallel(data, host, threads, piece, O_RDONLY | O_DIRECT);
        return now() - start;
    };
    const bool deep = time(32, 2 * mib) < time(8, 16 * mib);
    Memory loaded;
    const auto release = [&] {
        loaded.reset();
        empty_pool(row);
    };
    row.note = "bind counted";
    race(
        row, deep ? "32 threads of O_DIRECT, no bind" : "8 threads of O_DIRECT, no bind", row.pick(3, 1),
        release, [&] { loaded = bind_and_load(row, data, &options); },
        [&] { deep ? time(32, 2 * mib) : time(8, 16 * mib); });
    require(report.direct_bytes == data.bytes, "a load left the files in the page cache");
}

void map(Row &row, const DataSet &data) {
    data.cache();
    // A CPU device's threads run one after another, so each must have a stretch of memory to itself.
    const bool cpu = row.device.kind == UMSH_DEVICE_CPU;
    const uint32_t threads = cpu ? 1 : 256;
    const uint32_t groups = cpu ? 1 : data.files.size() == 1 ? 512 : 16;
    const Memory sums = launch::bind(row.context, size_t{groups} * threads * sizeof(uint64_t));
    auto *const first = launch::host<uint64_t>(sums);
    launch::Program program(row.context, load_kernels);
    umsh_queue queue = program.queue().handle();

    std::vector<std::shared_ptr<const void>> mappings;
    const auto release = [&] {
        mappings.clear();
        empty_pool(row);
    };
    const auto add_all = [&](const auto &map_file) {
        std::fill_n(first, groups * threads, 0);
        check(umsh_hand_to_gpu(sums.get(), 0, UMSH_WHOLE, queue));
        for (const File &file : data.files)
            program.launch("add_words", groups, threads, sums, map_file(file), uint64_t{file.size / 8});
        check(umsh_hand_to_cpu(sums.get(), 0, UMSH_WHOLE, queue, UMSH_FOREVER));
        require(std::accumulate(first, first + groups * threads, uint64_t{0}) == data.sum,
                "the kernel's sum differs from the files'");
    };
    const auto ours = [&] {
        add_all([&](const File &file) {
            Memory memory = launch::make<umsh_memory>(umsh_map_file, row.context, file.path.c_str(), 0,
                                                      UMSH_WHOLE, nullptr);
            const umsh_memory *mapped = memory.get();
            mappings.emplace_back(std::move(memory));
            check(umsh_hand_to_gpu(mapped, 0, UMSH_WHOLE, queue));
            return mapped;
        });
    };
    row.note = "until a kernel has read it all";
#ifdef HAVE_CUDA
    const auto by_hand = [&] {
        add_all([&](const File &file) {
            const std::shared_ptr<uint64_t> address = map_and_register(file);
            mappings.push_back(address);
            return *address;
        });
    };
    if (row.on_cuda())
        return race(row, "mmap, register read-only", row.pick(5, 1), release, ours, by_hand);
#endif
    row.result = measure_prepared(row.pick(5, 1), release, ours);
}

const Rows rows([] {
    using Body = void (*)(Row &, const DataSet &);
    const std::pair<const char *, Body> bodies[] = {
        {"load/warm", warm}, {"load/warm/into", warm_into}, {"load/map", map}, {"load/cold", cold}};
    for (const bool small : {false, true})
        for (const auto &[name, body] : bodies)
            add(std::string(name) + (small ? "/small" : ""), [small, body = body](Row &row) {
                const DataSet &data = data_for(row, small);
                row.unit = gigabytes_per_second(data.bytes);
                body(row, data);
            });
});

} // namespace
} // namespace bench::load
