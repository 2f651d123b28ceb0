// SPDX-License-Identifier: Apache-2.0
// From a producer's finished YUYV frame to an RGBA result that it can read. Filling and checking are not
// timed. The baselines run on one thread, so only libumsh pays for the hand-offs between producer and
// converter.
#include <future>
#include <unistd.h>

#include "../../doc/examples/frame_pipeline/yuyv.h"
#include "vendor.h"

extern const launch::Kernels frame_kernels;

namespace bench {
namespace {

constexpr uint32_t threads = 256;
constexpr uint64_t patience = 60 * UMSH_SECOND;

using Signal = launch::Owner<umsh_signal>;

// Times `convert`, with a new frame each time and a check of the last result.
template <typename Convert>
Timing measure_frames(size_t samples, size_t words, uint32_t *frame, const uint32_t *result,
                      Convert &&convert) {
    uint32_t number = 0;
    const auto check_result = [&] {
        for (size_t word = number % 61; number != 0 && word < words; word += 61)
            require(result[2 * word] == RGBA(frame[word], 0) && result[2 * word + 1] == RGBA(frame[word], 1),
                    "a converted frame is wrong");
    };
    const auto next_frame = [&] {
        check_result();
        ++number;
        for (size_t word = 0; word < words; ++word)
            frame[word] = word + number * 0x01030507;
    };
    const Timing timing = measure_prepared(samples, next_frame, convert);
    check_result();
    return timing;
}

// Calls `use` with a descriptor of `object`.
template <typename Use>
auto through_descriptor(const umsh_object *object, Use &&use) {
    int fd = -1;
    check(umsh_export(object, &fd));
    const std::shared_ptr<void> closer(nullptr, [fd](void *) { close(fd); });
    return use(fd);
}

Memory cpu_view_of(const Memory &memory) {
    return through_descriptor(memory.get(), [](int fd) {
        const umsh_import_options options{sizeof options, UMSH_IMPORT_DESCRIPTOR, fd};
        return launch::make<umsh_memory>(umsh_import, nullptr, &options);
    });
}

Signal end_of(const Signal &signal, umsh_side side) {
    return through_descriptor(signal.get(), [side](int fd) {
        const umsh_attach_options options{sizeof options, side};
        return launch::make<umsh_signal>(umsh_signal_attach, nullptr, fd, &options);
    });
}

// The example's pipeline. The producer is a thread, but has only what another process would: descriptors.
Timing measure_shared(const Row &row, launch::Program &program, size_t samples, size_t words) {
    const umsh_bind_options exportable{.struct_size = sizeof exportable, .exportable = UMSH_EXPORT_MEMFD};
    const Memory frame = launch::bind(row.context, words * 4, &exportable);
    const Memory result = launch::bind(row.context, words * 8, &exportable);
    const umsh_signal_options options{sizeof options, UMSH_SCOPE_KERNEL_BOUNDARY, 1};
    const Signal filled = launch::make<umsh_signal>(umsh_signal_create, row.context, UMSH_TO_GPU, &options);
    Signal converted = launch::make<umsh_signal>(umsh_signal_create, row.context, UMSH_TO_GPU, &options);

    std::future<void> converter; // ends, with "peer gone" at the latest, after `setter`
    const Signal setter = end_of(filled, UMSH_CPU);
    const Signal waiter = end_of(converted, UMSH_GPU);
    converter = std::async(std::launch::async, [&] {
        const Signal done = std::move(converted);
        umsh_queue queue = program.queue().handle();
        for (uint64_t number = 1; number <= calls_for(samples); ++number) {
            check(umsh_wait(filled.get(), number, patience));
            check(umsh_hand_to_gpu(frame.get(), 0, UMSH_WHOLE, queue));
            check(umsh_hand_to_gpu(result.get(), 0, UMSH_WHOLE, queue));
            program.launch("convert", words / threads, threads, frame, result);
            check(umsh_hand_to_cpu(result.get(), 0, UMSH_WHOLE, queue, patience));
            check(umsh_discard(frame.get(), 0, UMSH_WHOLE, queue, patience));
            check(umsh_set(done.get(), number));
        }
    });

    const Memory views[] = {cpu_view_of(frame), cpu_view_of(result)};
    uint64_t number = 0;
    const Timing timing = measure_frames(
        samples, words, launch::host<uint32_t>(views[0]), launch::host<uint32_t>(views[1]), [&] {
            check(umsh_set(setter.get(), ++number));
            const umsh_status status = umsh_wait(waiter.get(), number, patience);
            if (status == UMSH_PEER_GONE)
                converter.get(); // throws what ended it
            check(status);
        });
    converter.get();
    return timing;
}

void measure_row(Row &row, size_t width, size_t height) {
    const size_t words = width * height / 2;
    const size_t samples = row.pick(300, 3);
    launch::Program program(row.context, frame_kernels);
    row.result = measure_shared(row, program, samples, words);
    row.note = "with two signals";

    const std::unique_ptr<Vendor> vendor = vendor_of(row);
    const DeviceBuffer input = vendor->allocate(words * 4);
    const DeviceBuffer output = vendor->allocate(words * 8);
    const auto copying = [&](void *frame, void *result) {
        return measure_frames(samples, words, static_cast<uint32_t *>(frame), static_cast<uint32_t *>(result),
                              [&] {
                                  vendor->copy_in(input, frame, words * 4);
                                  program.launch("convert", words / threads, threads, input, output);
                                  vendor->copy_out(result, output, words * 8);
                                  program.finish();
                              });
    };
    std::vector<uint32_t> pageable(words * 3);
    row.baseline = {"copies from and to pageable memory", copying(pageable.data(), &pageable[words])};
    row.for_scale.push_back(
        {"copies from and to pinned memory",
         copying(vendor->allocate_pinned(words * 4), vendor->allocate_pinned(words * 8))});
}

const Rows rows([] {
    add("frame/360p", [](Row &row) { measure_row(row, 640, 360); });
    add("frame/1080p", [](Row &row) { measure_row(row, 1920, 1080); });
});

} // namespace
} // namespace bench
