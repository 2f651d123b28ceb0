// SPDX-License-Identifier: Apache-2.0
// The traffic to try: a grid of small cases, and larger ones drawn from every option.
#include "endpoint.h"
#include "scenarios.h"
#include "traffic.h"

namespace model {
namespace {

constexpr uint32_t last_position = ~0U;

constexpr Traffic small_cases[] = {
    {.start = last_position, .team = 2},
    {.size = 4, .messages = 3, .sending = Style::relaxed, .receiving = Style::relaxed},
    {.size = 4,
     .capacity_log2 = 1,
     .messages = 3,
     .team = 2,
     .sending = Style::batch,
     .receiving = Style::batch},
    {.team = 2, .sending = Style::loan, .receiving = Style::loan},
    {.size = 4, .team = 2, .attaches_each_time = true},
    {.size = 4, .impatient = true},
    {.size = 4, .ending = Ending::sender_closes},
    {.size = 4, .ending = Ending::receiver_closes},
    {.size = 4, .ending = Ending::cancelled},
    {.size = 4, .messages = 1, .senders = 2},
    {.size = 4, .capacity_log2 = 1, .messages = 1, .senders = 2, .ending = Ending::sender_closes},
};

void add_small_cases(Scenarios &all, umsh_side from, bool tagged, bool single_sender) {
    for (Traffic traffic : small_cases) {
        if ((tagged && traffic.sending == Style::loan) || (single_sender && traffic.senders > 1))
            continue;
        traffic.from = from;
        traffic.tagged = tagged;
        traffic.single_sender = single_sender;
        const Bounds bounds = traffic.senders > 1 ? Bounds{.retries = 0, .overtakes = 2} : Bounds{};
        add_everywhere(all, traffic.name(), bounds, [=] { traffic.build(); });
    }
}

// A third party on the receiver's side learns that a message was sent, and only then closes.
void close_on_news(umsh_side from, bool tagged) {
    const umsh_side to = other(from);
    const uint32_t flags = led_by(from) | (tagged ? uint32_t{UMSH_LAYOUT_TAGGED} : 0);
    const Object channel("channel", {.kind = UMSH_LAYOUT_CHANNEL, .flags = flags, .message_size = 4});
    const Object news("news", {.kind = UMSH_LAYOUT_SIGNAL, .flags = led_by(from)});
    auto *buffers = allocate<uint8_t>("buffers", Region::buffer, 8);
    add_team(from, 1, [=](Team team) {
        size_t sent = 0;
        expect_ok(Endpoint(channel, from, team).send(buffers, 1, UMSH_FOREVER, &sent, false));
        expect_ok(Endpoint(news, from, team).set(1));
    });
    add_team(to, 1, [=](Team team) {
        expect_ok(Endpoint(news, to, team).wait(1, UMSH_FOREVER));
        expect_ok(Endpoint(channel, to, team).close());
    });
    add_team(to, 1, [=](Team team) {
        size_t received = 0;
        if (Endpoint(channel, to, team).receive(buffers + 4, 1, UMSH_FOREVER, &received, false) != UMSH_OK)
            violate("lost message: it was sent before the close");
    });
}

// A process sends and ends, which drains its stores, and the kernel is then told that it has gone.
void outlive_sender(bool tagged) {
    const uint32_t flags = tagged ? uint32_t{UMSH_LAYOUT_TAGGED} : 0;
    const Object channel("channel", {.kind = UMSH_LAYOUT_CHANNEL, .flags = flags, .message_size = 4});
    auto *buffers = allocate<uint8_t>("buffers", Region::buffer, 8);
    add_team(UMSH_CPU, 1, [=](Team team) {
        size_t sent = 0;
        expect_ok(Endpoint(channel, UMSH_CPU, team).send(buffers, 1, UMSH_FOREVER, &sent, false));
        order(Order::release);
        channel.cancel(UMSH_CANCEL_PEER_GONE);
    });
    add_team(UMSH_GPU, 2, [=](Team team) {
        Endpoint end(channel, UMSH_GPU, team);
        size_t received = 0;
        if (end.receive(buffers + 4, 1, UMSH_FOREVER, &received, false) != UMSH_OK)
            violate("lost message: it was sent before its sender ended");
        expect_status(end.receive(buffers + 4, 1, UMSH_FOREVER, &received, false), UMSH_PEER_GONE);
    });
}

Traffic draw_traffic(Schedule &dice) {
    const auto pick = [&](std::initializer_list<uint32_t> options) {
        return options.begin()[dice.random(options.size())];
    };
    Traffic traffic;
    traffic.from = static_cast<umsh_side>(dice.random(2));
    traffic.tagged = dice.random(2) != 0;
    traffic.single_sender = dice.random(3) == 0;
    traffic.size = pick({1, 7, 8, 15, 24, 40, 70});
    traffic.capacity_log2 = pick({0, 1, 1, 2, 2, 3});
    traffic.start = pick({0, last_position - 2, last_position / 2 - 2, 253});
    traffic.messages = pick({3, 4, 7});
    traffic.team = pick({1, 2, 3});
    traffic.sending = static_cast<Style>(dice.random(traffic.tagged ? 3 : 4));
    traffic.receiving = static_cast<Style>(dice.random(traffic.tagged ? 3 : 4));
    traffic.ending = static_cast<Ending>(pick({0, 0, 1, 1, 1, 2, 3}));
    traffic.impatient = dice.random(3) == 0;
    traffic.attaches_each_time = dice.random(4) == 0;

    // CPU threads may share any end, but then a loan is not for one of them to hold.
    const bool cpu_sends = traffic.from == UMSH_CPU;
    if (!traffic.single_sender || (cpu_sends && traffic.sending != Style::loan))
        traffic.senders = cpu_sends || traffic.team == 1 ? pick({2, 3}) : 2;
    if (!cpu_sends && traffic.ending == Ending::sender_closes && traffic.receiving != Style::loan)
        traffic.receivers = pick({1, 2});
    return traffic;
}

} // namespace

Scenarios channel_scenarios() {
    Scenarios all;
    for (const umsh_side from : {UMSH_CPU, UMSH_GPU})
        for (const bool tagged : {true, false}) {
            add_everywhere(all,
                           std::string("channel/") + (tagged ? "tagged/" : "plain/") + name_of(other(from)) +
                               "-closes-on-news",
                           Bounds{.retries = 2}, [=] { close_on_news(from, tagged); });
            for (const bool single_sender : {true, false})
                add_small_cases(all, from, tagged, single_sender);
        }

    add_everywhere(all, "channel/tagged/sender-gone", Bounds{.retries = 2}, [] { outlive_sender(true); });
    add_everywhere(all, "channel/plain/sender-gone", Bounds{.retries = 2}, [] { outlive_sender(false); });

    // Enough slots for the senders' limit to be rounded, and for their words to be interleaved.
    const Traffic wide{.from = UMSH_GPU,
                       .tagged = true,
                       .size = 8,
                       .capacity_log2 = 6,
                       .start = last_position - 40,
                       .messages = 30,
                       .senders = 3,
                       .sending = Style::batch,
                       .receiving = Style::batch,
                       .ending = Ending::sender_closes};
    all.push_back({wide.name() + "@one-way", hardware::one_way, [=] { wide.build(); }});

    Schedule dice(uint64_t{1});
    for (unsigned index = 0; index < 240; ++index) {
        const Traffic traffic = draw_traffic(dice);
        const Hardware &machine = every_machine()[index % 2 == 0 ? 0 : dice.random(every_machine().size())];
        all.push_back({traffic.name() + '@' + machine.name, machine, [=] { traffic.build(); }});
    }
    return all;
}

} // namespace model
