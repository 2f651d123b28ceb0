// SPDX-License-Identifier: Apache-2.0
// Round trips through the C++ wrapper, against the same calls in C on the same channels and kernel.
#include <array>

#include <umsh/channel.hpp>

#include "control/resident.h"

namespace bench {
namespace {

using Message = std::array<uint32_t, 16>;

// One of two ways to carry a request, which take turns so that both meet the same noise.
class Contender {
public:
    template <typename Exchange>
    void take_turn(size_t count, Exchange exchange) {
        Message request{}, reply{};
        const double cpu_start = cpu_seconds();
        double start = now();
        for (size_t i = 0; i < count; ++i) {
            request.fill(static_cast<uint32_t>(seconds_.size()));
            exchange(request, reply);
            request.fill(request[0] ^ REPLY_MASK);
            require(reply == request, "a reply does not match its request");
            const double end = now();
            seconds_.push_back(end - start);
            start = end;
        }
        cpu_ += cpu_seconds() - cpu_start;
    }

    Timing timing() const { return summarize(seconds_, cpu_); }

private:
    std::vector<double> seconds_;
    double cpu_ = 0;
};

void time_wrapper(Row &row) {
    const umsh_channel_options options{.struct_size = sizeof options, .single_sender = 1};
    const auto create = [&](umsh_direction direction) {
        return launch::make<umsh_channel>(umsh_channel_create, row.context, direction, sizeof(Message),
                                          &options)
            .release();
    };
    const auto requests = UMSH_CHECK(umsh::Sender<Message>::adopt(create(UMSH_TO_GPU)));
    const auto replies = UMSH_CHECK(umsh::Receiver<Message>::adopt(create(UMSH_TO_CPU)));
    launch::Program program(row.context, control_kernels);
    const launch::KernelStopper stopper{requests.get(), program.queue()};
    program.launch("serve_64", 1, team_size(row, 32), requests.get(), replies.get(), uint32_t{0});

    const auto in_c = [in = requests.get(), out = replies.get()](const Message &request, Message &reply) {
        check(umsh_send_relaxed(in, &request, sizeof request, PATIENCE_NS));
        check(umsh_receive_relaxed(out, &reply, sizeof reply, PATIENCE_NS));
    };
    const auto wrapped = [&](const Message &request, Message &reply) {
        UMSH_CHECK(requests.send_relaxed(request, std::chrono::nanoseconds(PATIENCE_NS)));
        UMSH_CHECK(replies.receive_relaxed(reply, std::chrono::nanoseconds(PATIENCE_NS)));
    };
    constexpr size_t turn = 100;
    Contender().take_turn(turn, in_c); // Waits for the kernel to start.
    Contender c, cxx;
    for (size_t turns = row.pick(400, 10); turns != 0; --turns) {
        c.take_turn(turn, in_c);
        cxx.take_turn(turn, wrapped);
    }
    row.result = cxx.timing();
    row.baseline = {"the same calls in C", c.timing()};
    row.note = "64-byte round trips, _relaxed calls, single_sender";
}

const Rows rows([] { add("wrapper/cxx", time_wrapper); });

} // namespace
} // namespace bench
