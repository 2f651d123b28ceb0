// SPDX-License-Identifier: Apache-2.0
#include "traffic.h"

#include <algorithm>

#include "endpoint.h"
#include "scenarios.h"

namespace model {
namespace {

constexpr uint32_t most_senders = 4;
constexpr uint32_t most_messages = 64; // so that a byte names a message
constexpr uint32_t largest_message = 80;
constexpr uint32_t batch_size = 3;
constexpr uint32_t loans_at_once = 2;

struct Ledger {
    uint32_t sent[most_senders];
    uint8_t received[most_senders][most_messages];
};

uint8_t byte_of(uint32_t number, uint32_t index) {
    return static_cast<uint8_t>(number + index * 37);
}

// What the senders and receivers share.
struct Shared {
    Traffic traffic;
    Object channel;
    uint64_t *notes; // a word beside each message, which ordered calls must carry with it
    Ledger *ledger;

    uint64_t *note(uint32_t number) const {
        return notes + number / most_messages * traffic.messages + number % most_messages;
    }
    bool is_ordered() const {
        return traffic.sending != Style::relaxed && traffic.receiving != Style::relaxed;
    }

    // Whether the ending explains a call's failure.
    void expect_end(umsh_status status) const {
        const Ending ending = traffic.ending;
        expect_status(status, ending == Ending::counted     ? UMSH_OK
                              : ending == Ending::cancelled ? UMSH_CANCELLED
                                                            : UMSH_CLOSED);
    }
};

// One member of a sending or receiving team.
class Party {
protected:
    Party(const Shared &shared, umsh_side side, Team team, uint8_t *buffer)
        : shared_(shared), traffic_(shared.traffic), side_(side), team_(team), buffer_(buffer),
          end_(shared.channel, side, team) {}

    void finish_call() {
        if (traffic_.attaches_each_time)
            end_.attach_again();
    }

    // Waits for one slot, and takes more only if they are there: a sender that held one and waited could
    // deadlock.
    umsh_status borrow(void **slots, uint32_t wanted, uint32_t &count) {
        const umsh_status status =
            insist(traffic_.impatient, [&](uint64_t timeout_ns) { return end_.borrow(timeout_ns, slots); });
        count = status == UMSH_OK ? 1 : 0;
        while (count != 0 && count < wanted && end_.borrow(0, slots + count) == UMSH_OK)
            ++count;
        return status;
    }

    const Shared &shared_;
    const Traffic &traffic_;
    const umsh_side side_;
    const Team team_;
    uint8_t *const buffer_;
    Endpoint end_;
};

class Sender : Party {
public:
    Sender(const Shared &shared, Team team, uint8_t *buffer, uint32_t index)
        : Party(shared, shared.traffic.from, team, buffer), index_(index) {}

    void run() {
        umsh_status status = UMSH_OK;
        while (status == UMSH_OK && sent_ < traffic_.messages) {
            status = traffic_.sending == Style::loan ? lend() : copy();
            finish_call();
        }
        if (status != UMSH_OK)
            shared_.expect_end(status);
        shared_.ledger->sent[index_] = sent_;
        if (traffic_.ending == Ending::sender_closes && index_ == 0) {
            expect_ok(end_.close());
            finish_call();
            size_t late = 0;
            expect_status(end_.send(buffer_, 1, UMSH_FOREVER, &late, true), UMSH_CLOSED);
        }
    }

private:
    void compose(void *message, uint32_t sequence) const {
        const uint32_t number = index_ * most_messages + sequence;
        uint8_t bytes[largest_message];
        for (uint32_t at = 0; at < traffic_.size; ++at)
            bytes[at] = byte_of(number, at);
        if (is_last(team_))
            write(message, bytes, traffic_.size, usual_path(message, side_));
        put(shared_.note(number), number + 1, side_, team_);
    }

    umsh_status copy() {
        const uint32_t count =
            std::min(traffic_.sending == Style::batch ? batch_size : 1, traffic_.messages - sent_);
        for (uint32_t i = 0; i < count; ++i)
            compose(buffer_ + i * traffic_.size, sent_ + i);
        uint32_t done = 0;
        const umsh_status status = insist(traffic_.impatient, [&](uint64_t timeout_ns) {
            size_t more = 0;
            const umsh_status result = end_.send(buffer_ + done * traffic_.size, count - done, timeout_ns,
                                                 &more, traffic_.sending != Style::relaxed);
            done += more;
            return result;
        });
        sent_ += done;
        return status;
    }

    umsh_status lend() {
        void *slots[loans_at_once];
        uint32_t count = 0;
        const umsh_status status = borrow(slots, std::min(loans_at_once, traffic_.messages - sent_), count);
        for (uint32_t i = 0; i < count; ++i) {
            const uint32_t next = traffic_.single_sender ? i : count - 1 - i;
            compose(slots[next], sent_ + next);
            expect_ok(end_.end_loan(slots[next]));
        }
        sent_ += count;
        return status;
    }

    const uint32_t index_;
    uint32_t sent_ = 0;
};

class Receiver : Party {
public:
    Receiver(const Shared &shared, Team team, uint8_t *buffer)
        : Party(shared, other(shared.traffic.from), team, buffer) {}

    void run() {
        const bool counted = traffic_.ending == Ending::counted;
        umsh_status status = UMSH_OK;
        for (bool first = true; status == UMSH_OK; first = false) {
            if (counted && received_ == traffic_.senders * traffic_.messages)
                return;
            status = traffic_.receiving == Style::loan ? take_in_place() : copy();
            finish_call();
            if (first && traffic_.ending == Ending::receiver_closes)
                expect_ok(end_.close());
        }
        shared_.expect_end(status);
    }

private:
    void check(const void *message) {
        uint8_t bytes[largest_message];
        read(bytes, message, traffic_.size, usual_path(message, side_));
        const uint32_t number = bytes[0];
        const uint32_t sender = number / most_messages;
        const uint32_t sequence = number % most_messages;
        for (uint32_t at = 0; at < traffic_.size; ++at)
            if (bytes[at] != byte_of(number, at) || sender >= traffic_.senders ||
                sequence >= traffic_.messages)
                violate("torn message: byte %u of message %u is %u", at, number, bytes[at]);
        if (team_.rank == 0 && ++shared_.ledger->received[sender][sequence] > 1)
            violate("doubled message: %u of sender %u", sequence, sender);
        if (sequence < expected_[sender] || (sequence > expected_[sender] && traffic_.receivers == 1))
            violate("lost or late message: %u of sender %u came for %u", sequence, sender, expected_[sender]);
        expected_[sender] = sequence + 1;
        ++received_;
        if (shared_.is_ordered())
            expect_value(shared_.note(number), number + 1, side_);
    }

    umsh_status copy() {
        size_t count = 0;
        const umsh_status status = insist(traffic_.impatient, [&](uint64_t timeout_ns) {
            return end_.receive(buffer_, traffic_.receiving == Style::batch ? batch_size : 1, timeout_ns,
                                &count, traffic_.receiving != Style::relaxed);
        });
        for (size_t i = 0; i < count; ++i)
            check(buffer_ + i * traffic_.size);
        return status;
    }

    umsh_status take_in_place() {
        void *slots[loans_at_once];
        uint32_t count = 0;
        const umsh_status status = borrow(slots, loans_at_once, count);
        for (uint32_t i = 0; i < count; ++i) {
            check(slots[i]);
            expect_ok(end_.end_loan(slots[i]));
        }
        return status;
    }

    uint32_t expected_[most_senders] = {};
    uint32_t received_ = 0;
};

// Leaves the channel as it would be after `position` messages.
void fast_forward(const Object &channel, uint32_t position, uint8_t *scratch) {
    for (const umsh_side side : {UMSH_CPU, UMSH_GPU}) {
        umsh_endpoint end = channel.view(side);
        umsh_endpoint_save(&end, umsh_claim(position, position));
        umsh_ring_settle(&end, position);
        const bool tagged = umsh_has(&end, UMSH_LAYOUT_TAGGED);
        if (umsh_leads(&end) && (tagged || !umsh_has(&end, UMSH_LAYOUT_SINGLE_SENDER)))
            for (uint32_t back = umsh_ring_capacity(&end); back != 0; --back)
                umsh_tagged_write(&end, {position - back, 1}, scratch, 0,
                                  tagged ? end.descriptor.message_size : 0);
    }
}

void audit(const Shared &shared) {
    const Traffic &traffic = shared.traffic;
    const bool drained = traffic.ending == Ending::counted || traffic.ending == Ending::sender_closes;
    for (uint32_t sender = 0; sender < traffic.senders; ++sender) {
        for (uint32_t sequence = 0; sequence < traffic.messages; ++sequence) {
            const bool sent = sequence < shared.ledger->sent[sender];
            const bool received = shared.ledger->received[sender][sequence] != 0;
            if (received && !sent)
                violate("a message arrived whose send had failed: %u of sender %u", sequence, sender);
            if (sent && !received && drained)
                violate("lost message: %u of sender %u", sequence, sender);
        }
    }
}

} // namespace

std::string Traffic::name() const {
    static constexpr const char *styles[] = {"ordered", "relaxed", "batch", "loan"};
    static constexpr const char *endings[] = {"", "/closed", "/refused", "/cancelled"};
    using std::to_string;
    return std::string("channel/") + (tagged ? "tagged" : "plain") + (single_sender ? "-single/" : "/") +
           to_string(senders) + name_of(from) + '-' + styles[static_cast<size_t>(sending)] + "-to-" +
           to_string(receivers) + '-' + styles[static_cast<size_t>(receiving)] + "/team" + to_string(team) +
           '/' + to_string(messages) + 'x' + to_string(size) + "B-in-" + to_string(1U << capacity_log2) +
           (start != 0 ? "/from-" + to_string(start) : "") + endings[static_cast<size_t>(ending)] +
           (impatient ? "/timeouts" : "") + (attaches_each_time ? "/reattaching" : "");
}

void Traffic::build() const {
    const uint32_t flags = led_by(from) | (tagged ? uint32_t{UMSH_LAYOUT_TAGGED} : 0) |
                           (single_sender ? uint32_t{UMSH_LAYOUT_SINGLE_SENDER} : 0);
    const Shared shared{
        *this,
        {"channel",
         {.kind = UMSH_LAYOUT_CHANNEL, .flags = flags, .message_size = size, .capacity_log2 = capacity_log2}},
        allocate<uint64_t>("notes", Region::payload, senders * messages),
        allocate<Ledger>("ledger", Region::ghost)};
    const auto new_buffer = [&] { return allocate<uint8_t>("buffer", Region::buffer, batch_size * size); };
    if (start != 0)
        fast_forward(shared.channel, start, new_buffer());
    for (uint32_t index = 0; index < senders; ++index)
        add_team(from, team_on(from, team),
                 [=, buffer = new_buffer()](Team member) { Sender(shared, member, buffer, index).run(); });
    for (uint32_t index = 0; index < receivers; ++index)
        add_team(other(from), team_on(other(from), team),
                 [=, buffer = new_buffer()](Team member) { Receiver(shared, member, buffer).run(); });
    if (ending == Ending::cancelled)
        add_team(UMSH_CPU, 1, [=](Team) { shared.channel.cancel(); });
    at_end([=] { audit(shared); });
}

} // namespace model
