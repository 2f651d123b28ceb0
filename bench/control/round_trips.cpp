// SPDX-License-Identifier: Apache-2.0
// Requests to a resident kernel and their replies, over two channels.
#include <algorithm>

#include "resident.h"

namespace bench {

NamedTiming launch_and_finish(const Row &row, Exchanges exchanges) {
    const auto request = launch::bind(row.context, exchanges.size + 4);
    const auto reply = launch::bind(row.context, exchanges.size + 4);
    launch::Program program(row.context, control_kernels);
    exchanges.samples = exchanges.samples / 10 + 1;
    return {"launch and clFinish",
            exchanges.time_through(launch::host<void>(request), launch::host<void>(reply), [&] {
                program.launch("answer_once", 1, 1, request, reply, static_cast<uint32_t>(exchanges.size));
                program.finish();
            })};
}

Timing over_channels(const Row &row, const Exchanges &exchanges, Calls calls, bool single_sender) {
    const umsh_channel_options options{.struct_size = sizeof options, .single_sender = single_sender};
    const auto size = static_cast<uint32_t>(exchanges.size);
    const auto requests =
        launch::make<umsh_channel>(umsh_channel_create, row.context, UMSH_TO_GPU, size, &options);
    const auto replies =
        launch::make<umsh_channel>(umsh_channel_create, row.context, UMSH_TO_CPU, size, &options);
    launch::Program program(row.context, control_kernels);
    const launch::KernelStopper stopper{requests.get(), program.queue()};
    const uint32_t ordered = calls == Calls::ordered;
    const uint32_t thread_a_word = std::min(((size + 6) / 7 + 31) / 32 * 32, 1024U);
    if (size == 64)
        program.launch("serve_64", 1, team_size(row, 32), requests, replies, ordered);
    else if (size <= 4096)
        program.launch("serve_small", 1, team_size(row, thread_a_word), requests, replies, ordered, size);
    else
        program.launch("serve_large", 1, team_size(row, 1024), requests, replies, size);
    const auto send = ordered ? umsh_send : umsh_send_relaxed;
    const auto receive = ordered ? umsh_receive : umsh_receive_relaxed;
    return exchanges.time([&](const void *request, void *reply) {
        check(send(requests.get(), request, size, PATIENCE_NS));
        check(receive(replies.get(), reply, size, PATIENCE_NS));
    });
}

namespace {

void add_round_trip(const std::string &suffix, size_t size, Calls calls, bool random_pauses = false) {
    add("roundtrip/" + std::to_string(size) + suffix, [=](Row &row) {
        const Exchanges exchanges{size, row.pick(size <= 4096 ? 20000 : 4000, 1000), random_pauses};
        row.note = calls == Calls::ordered ? "ordered calls, single_sender" : "_relaxed calls, single_sender";
        row.result = over_channels(row, exchanges, calls, true);
        if (!row.on_cuda())
            row.baseline = launch_and_finish(row, exchanges);
        if (svm_baseline::available(row))
            row.for_scale.push_back(svm_baseline::resident_kernel(row, exchanges));
        if (size == 64)
            row.for_scale.push_back(
                {"libumsh without single_sender", over_channels(row, exchanges, calls, false)});
        ON_CUDA(row, {
            const Exchanges fewer{size, exchanges.samples / 10, random_pauses};
            row.baseline = cuda_baseline::resident_kernel(exchanges);
            row.for_scale.push_back({"graph launch", cuda_baseline::graph_launch(fewer)});
            row.for_scale.push_back({"copy, launch, copy", cuda_baseline::copy_launch_copy(fewer)});
            row.for_scale.push_back({"bare unordered flag", cuda_baseline::flag_round_trip(
                                                                exchanges, cuda_baseline::Flag::unordered)});
            if (size % 8 == 0 && size <= 4096 && calls == Calls::relaxed)
                row.for_scale.push_back({"bare echo of the bytes", cuda_baseline::bare_echo(exchanges)});
        })
    });
}

const Rows rows([] {
    add_round_trip("", 64, Calls::relaxed);
    add_round_trip("/random", 64, Calls::relaxed, true);
    add_round_trip("/ordered", 64, Calls::ordered);
    add_round_trip("", 4096, Calls::relaxed);
    add_round_trip("/ordered", 4096, Calls::ordered);
    for (const size_t size : {1U, 24U, 100U, 1000U, 65536U})
        add_round_trip("", size, Calls::relaxed);
});

} // namespace
} // namespace bench
