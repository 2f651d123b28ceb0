// SPDX-License-Identifier: Apache-2.0
// The CPU's wide ways of packing and unpacking tagged slots, against a GPU's end that is played word by word.
#include <algorithm>

#include <umsh/device/slots.h>

#include "fixture.h"

using namespace test;

namespace {

using Bytes = std::vector<uint8_t>;

constexpr uint8_t untouched = 0xA5;

class Slots {
public:
    explicit Slots(const Owner<umsh_channel> &channel) : end_{.shared = line_of(channel.get(), 0)} {
        std::memcpy(&end_.descriptor, end_.shared, sizeof end_.descriptor);
    }

    uint32_t words() const { return umsh_words_for(end_.descriptor.message_size); }

    uint64_t &word(uint32_t position, uint32_t index) const {
        const uint32_t shift = umsh_slots_interleaved(&end_.descriptor, words());
        return umsh_tagged_slot(&end_, position, words(), shift)[size_t{index} << shift];
    }

    uint64_t packed(uint32_t position, uint32_t index, const uint8_t *message) const {
        const size_t first = size_t{index} * 7;
        uint64_t bytes = 0;
        std::memcpy(&bytes, message + first, std::min<size_t>(7, end_.descriptor.message_size - first));
        return umsh_tag(&end_, position) | bytes;
    }

    void give_back(uint32_t position) const { *umsh_line_of(&end_, UMSH_LINE_COUNT, UMSH_GPU) = position; }

private:
    umsh_endpoint end_;
};

Bytes random_bytes(std::minstd_rand &random, size_t count) {
    Bytes bytes(count);
    std::generate(bytes.begin(), bytes.end(), [&] { return static_cast<uint8_t>(random()); });
    return bytes;
}

// Expects `count` messages from a receive that has room for `room`, in a buffer of any alignment.
void expect_batch(const Owner<umsh_channel> &channel, const uint8_t *messages, size_t size, size_t count,
                  size_t room, size_t skew) {
    Bytes buffer(skew + room * size + 32, untouched);
    size_t received = 0;
    assert_int_equal(umsh_receive_batch(channel.get(), &buffer[skew], size, room, 0, &received),
                     count != 0 ? UMSH_OK : UMSH_TIMEOUT);
    assert_int_equal(received, count);
    assert_true(std::equal(messages, messages + count * size, &buffer[skew]));
    buffer.erase(buffer.begin() + static_cast<ptrdiff_t>(skew), buffer.end() - 32);
    assert_true(buffer == Bytes(skew + 32, untouched));
}

void a_receive_stops_at_any_word_that_is_late(void **state) {
    for (const uint32_t size : {8U, 16U, 24U, 32U, 33U, 40U, 57U, 128U, 129U, 141U, 142U, 143U, 1000U})
        for (const auto &form : {std::pair{8U, 0U}, {16U, 0U}, {128U, 0U}, {128U, 1U}}) {
            const uint32_t capacity = form.first;
            std::minstd_rand random(size + capacity);
            const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
            const auto channel = device_of(state).channel(
                UMSH_TO_CPU, size, {.capacity = capacity, .single_sender = form.second});
            const Slots slots(channel);
            for (uint32_t round = 0, first = 0; round < 60; ++round) {
                const uint32_t count = below(2) == 0 ? capacity : 1 + below(capacity);
                const Bytes sent = random_bytes(random, size_t{count} * size);
                const uint32_t late = below(count);
                uint64_t &late_word = slots.word(first + late, below(slots.words()));
                uint64_t held = late_word;
                for (uint32_t i = 0; i < count; ++i)
                    for (uint32_t word = 0; word < slots.words(); ++word)
                        slots.word(first + i, word) = slots.packed(first + i, word, &sent[size_t{i} * size]);

                uint32_t taken = 0;
                const auto drain = [&](uint32_t arrived) {
                    std::swap(held, late_word);
                    for (uint32_t due = 1; due != 0; taken += due) {
                        const uint32_t room = 1 + below(2 * capacity);
                        due = std::min(room, arrived - taken);
                        expect_batch(channel, sent.data() + size_t{taken} * size, size, due, room, below(16));
                    }
                };
                drain(late);
                drain(count);
                first += count;
            }
        }
}

void a_send_tags_every_word_at_any_size(void **state) {
    std::minstd_rand random(1);
    for (uint32_t size = 1; size <= 300; ++size) {
        const auto channel = device_of(state).channel(UMSH_TO_GPU, size, {.capacity = 2});
        const Slots slots(channel);
        for (uint32_t position = 0; position < 5; ++position) {
            const Bytes sent = random_bytes(random, size);
            assert_ok(umsh_send(channel.get(), sent.data(), size, 0));
            for (uint32_t word = 0; word < slots.words(); ++word)
                assert_int_equal(slots.word(position, word), slots.packed(position, word, sent.data()));
            slots.give_back(position + 1);
        }
    }
}

} // namespace

int run_channel_slot_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_receive_stops_at_any_word_that_is_late),
        cmocka_unit_test(a_send_tags_every_word_at_any_size),
    };
    return cmocka_run_group_tests_name("channel slots", tests, open_device, nullptr);
}
