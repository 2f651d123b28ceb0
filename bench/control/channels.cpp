// SPDX-License-Identifier: Apache-2.0
// One-way streams through a channel.
#include <algorithm>
#include <array>

#include "resident.h"

namespace bench {
namespace {

Timing flood_channel(const Row &row, const Flood &flood, bool ordered) {
    const umsh_channel_options options{.struct_size = sizeof options, .capacity = RING_SLOTS};
    const auto channel =
        launch::make<umsh_channel>(umsh_channel_create, row.context, UMSH_TO_CPU, sizeof(Message), &options);
    launch::Program program(row.context, control_kernels);
    const launch::KernelStopper stopper{channel.get(), program.queue()};
    program.launch("flood", flood.blocks(), flood.threads_per_block(), channel, flood.senders,
                   flood.each_in_all(), uint32_t{ordered});
    std::array<Message, 1024> batch{};
    return flood.time([&](size_t left) {
        uint64_t sum = 0;
        for (size_t count = 0; left != 0; left -= count) {
            check(umsh_receive_batch(channel.get(), batch.data(), sizeof(Message),
                                     std::min(left, batch.size()), PATIENCE_NS, &count));
            for (size_t i = 0; i < count; ++i)
                sum += batch[i].first + batch[i].second;
        }
        return sum;
    });
}

void time_flood(Row &row, uint32_t senders, bool ordered) {
    const size_t messages = std::min(row.pick(2'000'000, 20'000), size_t{senders} * 10'000);
    const Flood flood{senders, static_cast<uint32_t>(messages / senders), row.pick(9, 3)};
    row.unit = millions_per_second(flood.per_sample());
    row.note = ordered ? "ordered sends, batched receives" : "_relaxed sends, batched receives";
    row.result = flood_channel(row, flood, ordered);
    if (svm_baseline::available(row))
        row.baseline = svm_baseline::claiming_queue(row, flood);
    ON_CUDA(row, {
        row.baseline = {"libcu++ queue, a release store a message",
                        cuda_baseline::claiming_queue(flood, true)};
        row.for_scale.push_back(
            {"that queue without its fence", cuda_baseline::claiming_queue(flood, false)});
    })
}

void time_feed(Row &row) {
    const Feed feed{row.pick(4096, 64), row.pick(9, 3)};
    row.unit = millions_per_second(feed.per_sample());
    row.note = "batches of 1024, plain slots, single_sender";
    {
        const umsh_channel_options options{.struct_size = sizeof options,
                                           .capacity = RING_SLOTS,
                                           .format = UMSH_SLOTS_PLAIN,
                                           .single_sender = 1};
        const auto channel = launch::make<umsh_channel>(umsh_channel_create, row.context, UMSH_TO_GPU,
                                                        sizeof(Message), &options);
        const uint32_t threads = team_size(row, Feed::threads);
        const auto sums = launch::bind(row.context, threads * sizeof(uint64_t));
        launch::Program program(row.context, control_kernels);
        const launch::KernelStopper stopper{channel.get(), program.queue()};
        program.launch("drain", 1, threads, channel, sums);
        const auto send = [&](const Message *messages) {
            check(
                umsh_send_batch(channel.get(), messages, sizeof(Message), Feed::batch, PATIENCE_NS, nullptr));
        };
        row.result = feed.time(threads, send, [&] {
            check(umsh_channel_close(channel.get()));
            check(umsh_hand_to_cpu(sums.get(), 0, UMSH_WHOLE, program.queue().handle(), PATIENCE_NS));
            return launch::host<uint64_t>(sums);
        });
    }
    if (svm_baseline::available(row))
        row.baseline = svm_baseline::batched_ring(row, feed);
    ON_CUDA(row, row.baseline =
                     NamedTiming{"libcu++ ring, drained in batches", cuda_baseline::batched_ring(feed)};)
}

void time_frames(Row &row) {
    constexpr uint32_t size = 1U << 20U;
    const uint32_t groups = team_size(row, 16);
    const size_t frames = row.pick(256, 16);
    const size_t samples = row.pick(9, 3);
    row.unit = gigabytes_per_second(frames * size);
    row.note = "blocks fill borrowed slots, the CPU checks each frame's ends";
    {
        const umsh_channel_options options{.struct_size = sizeof options, .capacity = 64};
        const auto channel =
            launch::make<umsh_channel>(umsh_channel_create, row.context, UMSH_TO_CPU, size, &options);
        launch::Program program(row.context, control_kernels);
        const launch::KernelStopper stopper{channel.get(), program.queue()};
        const uint64_t total = calls_for(samples) * frames;
        program.launch("send_frames", groups, team_size(row, 512), channel,
                       static_cast<uint32_t>(total / groups), size);
        uint64_t sum = 0;
        row.result = measure(samples, [&] {
            for (size_t i = 0; i < frames; ++i) {
                void *slot = nullptr;
                check(umsh_borrow(channel.get(), PATIENCE_NS, &slot));
                const auto *words = static_cast<const uint64_t *>(slot);
                require(words[0] == words[size / 8 - 1], "a frame is torn");
                sum += words[0];
                check(umsh_return(channel.get(), slot));
            }
        });
        require(sum == total * (total - 1) / 2, "a frame was lost");
    }
    ON_CUDA(row, row.baseline = NamedTiming{"pinned cudaMemcpy",
                                            cuda_baseline::pinned_copy_to_host(frames * size, samples)};)
}

const Rows rows([] {
    for (const uint32_t senders : {1U, 32U, 512U, 4096U, 3U, 100U, 10000U}) {
        const std::string name = "channel/to-cpu/" + std::to_string(senders);
        add(name, [=](Row &row) { time_flood(row, senders, false); });
        add(name + "/ordered", [=](Row &row) { time_flood(row, senders, true); });
    }
    add("channel/to-gpu/16", time_feed);
    add("channel/frames", time_frames);
});

} // namespace
} // namespace bench
