// SPDX-License-Identifier: Apache-2.0
// What a faulty peer can do to a descriptor, a header or an index.
#include <algorithm>
#include <array>
#include <map>

#include <umsh/device/layout.h>

#include "fixture.h"

namespace test {
namespace {

constexpr size_t line_words = UMSH_LINE / 8;

using Image = std::vector<uint8_t>;

Image image_of(const umsh_object *object) {
    const Descriptor descriptor = export_of(object);
    Image image(lseek(descriptor.get(), 0, SEEK_END));
    assert_int_equal(pread(descriptor.get(), image.data(), image.size(), 0), image.size());
    return image;
}

Descriptor memfd_of(const Image &image, int seals = F_SEAL_SHRINK) {
    Descriptor memfd = make_memfd(image.size(), seals);
    assert_int_equal(pwrite(memfd.get(), image.data(), image.size(), 0), image.size());
    return memfd;
}

umsh_status try_attach(const Descriptor &descriptor, umsh_side side = UMSH_CPU, Channel *channel = nullptr) {
    const umsh_attach_options options{sizeof options, side};
    umsh_channel *attached = nullptr;
    const umsh_status status = umsh_channel_attach(nullptr, descriptor.get(), &options, &attached);
    Channel owner(attached);
    assert_int_equal(attached != nullptr, status == UMSH_OK);
    if (channel != nullptr)
        *channel = std::move(owner);
    return status;
}

void each_fault_is_named(void ** /*state*/) {
    const Image sound = image_of(make_channel(UMSH_TO_GPU).get());
    const auto with = [&](size_t offset, uint32_t value) {
        Image image = sound;
        std::memcpy(&image[offset], &value, sizeof value);
        return try_attach(memfd_of(image));
    };
    const auto cut = [&](size_t size) { return try_attach(memfd_of({sound.begin(), sound.begin() + size})); };
    assert_ok(cut(sound.size()));
    assert_fails(with(offsetof(umsh_descriptor, version), 77), UMSH_BAD_LAYOUT, "layout version 77");
    assert_fails(with(offsetof(umsh_descriptor, kind), UMSH_LAYOUT_MUTEX), UMSH_BAD_LAYOUT,
                 "holds no channel");
    assert_fails(with(offsetof(umsh_descriptor, flags), UMSH_LAYOUT_DETACHED), UMSH_BAD_LAYOUT, "corrupt");
    assert_fails(with(offsetof(umsh_descriptor, message_size), 0), UMSH_BAD_LAYOUT, "corrupt");
    assert_fails(with(offsetof(umsh_descriptor, message_size), ~0U), UMSH_BAD_LAYOUT, "corrupt");
    assert_fails(with(offsetof(umsh_descriptor, capacity_log2), 64), UMSH_BAD_LAYOUT, "corrupt");
    assert_fails(with(offsetof(umsh_descriptor, capacity_log2), 24), UMSH_BAD_LAYOUT, "truncated");
    assert_fails(cut(sound.size() - page), UMSH_BAD_LAYOUT, "truncated");
    assert_fails(cut(31), UMSH_BAD_LAYOUT, "truncated");
    assert_fails(try_attach(memfd_of(sound, 0)), UMSH_BAD_LAYOUT, "not sealed");
    assert_fails(try_attach(memfd_of(sound), static_cast<umsh_side>(2)), UMSH_INVALID_ARGUMENT, "side");
    assert_fails(try_attach(Descriptor(open("/dev/zero", O_RDWR))), UMSH_BAD_LAYOUT, "not a memfd");
    assert_fails(try_attach(Descriptor()), UMSH_INVALID_ARGUMENT, "not an open descriptor");
    assert_fails(try_attach(export_of(make_signal(UMSH_TO_GPU).get())), UMSH_BAD_LAYOUT, "holds no channel");
    assert_fails(try_attach(export_of(bind(page, UMSH_EXPORT_MEMFD).get())), UMSH_BAD_LAYOUT,
                 "holds no channel");
    umsh_signal *signal = nullptr;
    assert_fails(umsh_signal_attach(nullptr, memfd_of(sound).get(), nullptr, &signal), UMSH_BAD_LAYOUT,
                 "holds no signal");
}

void an_impossible_count_is_an_error(void ** /*state*/) {
    const auto corrupt_count = [](const Channel &channel) {
        View(page, export_of(channel.get()).get()).words()[(UMSH_LINE_COUNT + 1) * line_words] = 1000;
    };
    uint64_t messages[5] = {};
    for (const uint32_t single_sender : {0, 1}) {
        const Channel channel = make_channel(UMSH_TO_GPU, {.capacity = 4, .single_sender = single_sender});
        corrupt_count(channel);
        assert_fails(umsh_send_batch(channel.get(), messages, 8, 5, patience, nullptr), UMSH_BAD_LAYOUT,
                     "corrupt");
    }
    const Channel channel =
        make_channel(UMSH_TO_CPU, {.capacity = 4, .format = UMSH_SLOTS_PLAIN, .single_sender = 1});
    corrupt_count(channel);
    assert_fails(umsh_receive(channel.get(), messages, 8, patience), UMSH_BAD_LAYOUT, "corrupt");
}

void a_header_rewritten_later_misleads_neither_side(void ** /*state*/) {
    const Channel channel = make_channel(UMSH_TO_GPU, {.capacity = 4});
    const View view(page, export_of(channel.get()).get());
    auto &header = *reinterpret_cast<umsh_descriptor *>(view.bytes);
    header.capacity_log2 = 24;
    header.message_size = UMSH_MAX_MESSAGE;
    const uint64_t messages[] = {0, 1, 2};
    assert_ok(umsh_send_batch(channel.get(), messages, 8, 3, 0, nullptr));
    assert_ok(umsh_channel_close(channel.get()));
    const Memory result = bind(16);
    program().run("drain", 1, 1, channel, uint64_t{0}, result);
    assert_int_equal(launch::host<uint64_t>(result)[0], 3);
    assert_int_equal(launch::host<uint64_t>(result)[1], UMSH_CLOSED);
}

class Fuzzer {
public:
    explicit Fuzzer(uint64_t seed) : random_(seed) {}

    size_t below(size_t limit) { return random_() % limit; }

    // Changes a word of the control lines, or now and then of the slots.
    void mutate(uint8_t *bytes, size_t size) {
        const size_t in_lines = below(UMSH_LINE_SLOTS) * UMSH_LINE + below(6) * 4;
        const size_t offset = below(8) == 0 ? below(size / 4) * 4 : in_lines;
        uint32_t word = 0;
        std::memcpy(&word, bytes + offset, 4);
        const auto any = static_cast<uint32_t>(random_());
        const std::array values{
            0U, ~0U, any, any % 40, word + 1, word - 1, word ^ 1U << any % 32, 1U << any % 32};
        std::memcpy(bytes + offset, &values[below(values.size())], 4);
    }

    // One call, on a buffer that ends at a guard page.
    umsh_status call(const Channel &channel) {
        umsh_channel_report shape{sizeof shape};
        assert_ok(umsh_channel_info(channel.get(), &shape));
        const size_t size = shape.message_size;
        const size_t count = 1 + below(std::min<size_t>(buffer_size / size, 40));
        uint8_t *messages = buffer_.bytes + buffer_size - size * count;
        size_t done = 0;
        void *slot = nullptr;
        umsh_status status = UMSH_OK;
        switch (below(7)) {
        case 0:
        case 1:
            status = umsh_send_batch(channel.get(), messages, size, count, 0, &done);
            break;
        case 2:
        case 3:
            status = umsh_receive_batch(channel.get(), messages, size, count, 0, &done);
            break;
        case 4:
        case 5:
            if ((status = umsh_borrow(channel.get(), 0, &slot)) == UMSH_OK) {
                assert_inside(channel, slot, size);
                status =
                    umsh_publish(channel.get(), slot) == UMSH_OK ? UMSH_OK : umsh_return(channel.get(), slot);
            }
            break;
        default:
            int watched = -1;
            status = below(10) == 0 ? umsh_watch(channel.get(), 0, &watched) : umsh_resume(channel.get());
        }
        assert_in_range(done, 0, count);
        return status;
    }

private:
    static constexpr size_t buffer_size = 1U << 20U;

    static void assert_inside(const Channel &channel, const void *slot, size_t size) {
        const umsh_memory *memory = umsh_control_memory(channel.get());
        umsh_binding_report report{sizeof report};
        assert_ok(umsh_binding_info(memory, &report));
        const auto begin = reinterpret_cast<uintptr_t>(umsh_host_pointer(memory));
        assert_in_range(reinterpret_cast<uintptr_t>(slot), begin + UMSH_LINE_SLOTS * UMSH_LINE,
                        begin + report.size - size);
    }

    std::mt19937_64 random_;
    const View buffer_{buffer_size + page};
    const int guard_ = mprotect(buffer_.bytes + buffer_size, page, PROT_NONE);
};

std::vector<Image> sound_channels() {
    std::vector<Image> images;
    for (unsigned bits = 0; bits < 8; ++bits)
        for (const size_t size : {1, 20, 5000})
            images.push_back(
                image_of(make_channel((bits & 1U) != 0 ? UMSH_TO_GPU : UMSH_TO_CPU,
                                      {.capacity = 8,
                                       .format = (bits & 2U) != 0 ? UMSH_SLOTS_TAGGED : UMSH_SLOTS_PLAIN,
                                       .single_sender = bits / 4},
                                      size)
                             .get()));
    return images;
}

void mutated_channels_give_only_errors(void ** /*state*/) {
    const std::vector<Image> images = sound_channels();
    Fuzzer fuzzer(25);
    std::map<umsh_status, size_t> attaches;
    std::map<umsh_status, size_t> calls;
    for (size_t round = 0; round < scaled(1500); ++round) {
        Image image = images[fuzzer.below(images.size())];
        for (size_t count = fuzzer.below(8); count > 0; --count)
            fuzzer.mutate(image.data(), image.size());
        if (fuzzer.below(8) == 0)
            image.resize(1 + fuzzer.below(image.size()));
        const Descriptor memfd = memfd_of(image);
        std::array<Channel, 2> ends;
        ++attaches[try_attach(memfd, UMSH_CPU, &ends[0])];
        ++attaches[try_attach(memfd, UMSH_GPU, &ends[1])];
        if (!ends[0])
            continue;
        const View view(image.size(), memfd.get());
        for (int step = 0; step < 40; ++step) {
            if (fuzzer.below(4) == 0)
                fuzzer.mutate(view.bytes, image.size());
            ++calls[fuzzer.call(ends[fuzzer.below(2)])];
        }
    }
    assert_int_equal(attaches.size(), 2);
    assert_true(attaches[UMSH_OK] > 100 && attaches[UMSH_BAD_LAYOUT] > 100);
    assert_true(calls[UMSH_OK] > 100 && calls[UMSH_BAD_LAYOUT] > 10);
    assert_int_equal(calls.count(UMSH_SYSTEM_ERROR) + calls.count(UMSH_INVALID_ARGUMENT), 0);
}

void mutated_signals_give_only_errors(void ** /*state*/) {
    const Image sound = image_of(make_signal(UMSH_TO_GPU).get());
    Fuzzer fuzzer(26);
    size_t refused = 0;
    for (size_t round = 0; round < scaled(500); ++round) {
        Image image = sound;
        for (size_t count = fuzzer.below(8); count > 0; --count)
            fuzzer.mutate(image.data(), image.size());
        // All that is checked comes before poll_ns, but for the flag that gives the direction.
        image[offsetof(umsh_descriptor, flags)] &= ~UMSH_LAYOUT_GPU_LEADS;
        const bool intact = std::equal(&sound[0], &sound[offsetof(umsh_descriptor, poll_ns)], image.begin());
        umsh_signal *attached = nullptr;
        assert_fails(umsh_signal_attach(nullptr, memfd_of(image).get(), nullptr, &attached),
                     intact ? UMSH_OK : UMSH_BAD_LAYOUT, "");
        const Signal signal(attached);
        refused += intact ? 0 : 1;
        if (uint64_t value = 0; intact) {
            assert_ok(umsh_signal_value(signal.get(), &value));
            assert_ok(umsh_set(signal.get(), value + 1));
            assert_ok(umsh_wait(signal.get(), value + 1, 0));
        }
    }
    assert_true(refused > 20);
}

void one_thread_watches_all_that_is_attached_without_a_context(void ** /*state*/) {
    const Signal original = make_signal(UMSH_TO_CPU);
    const Descriptor exported = export_of(original.get());
    const uint64_t before = own_status("Threads:");
    std::vector<Signal> signals;
    for (int fd = -1; signals.size() < 20;) {
        signals.push_back(launch::make<umsh_signal>(umsh_signal_attach, nullptr, exported.get(), nullptr));
        assert_ok(umsh_watch(signals.back().get(), 1, &fd));
    }
    assert_true(own_status("Threads:") <= before + 1);
}

} // namespace

int run_attach_tests() {
    const CMUnitTest tests[] = {leak_test(each_fault_is_named),
                                leak_test(an_impossible_count_is_an_error),
                                leak_test(a_header_rewritten_later_misleads_neither_side),
                                leak_test(mutated_channels_give_only_errors),
                                leak_test(mutated_signals_give_only_errors),
                                leak_test(one_thread_watches_all_that_is_attached_without_a_context)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

} // namespace test
