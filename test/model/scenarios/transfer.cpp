// SPDX-License-Identifier: Apache-2.0
#include "transfer.h"

#include <array>

#include <umsh/device/policy.h>

#include "endpoint.h"
#include "policy/modes.h"
#include "scenarios.h"

namespace model {
namespace {

using umsh::plan::Modes;
using umsh::plan::Plan;

// Two unaligned pieces, of which the second crosses into another line.
constexpr size_t piece_size = 41;
constexpr size_t pieces = 2;
constexpr size_t first_offset = 67;

using Piece = std::array<std::byte, piece_size>;

Piece piece_of(uint64_t version, size_t index) {
    Piece piece;
    for (size_t at = 0; at < piece_size; ++at)
        piece[at] = static_cast<std::byte>(version * 101 + index * piece_size + at);
    return piece;
}

void cpu_write(const Plan &plan, umsh_write_mode mode, void *shared, const void *from, size_t size) {
    umsh::copy(plan, mode, static_cast<std::byte *>(shared), static_cast<const std::byte *>(from), size,
               [](void *to, const void *bytes, size_t length) { write(to, bytes, length, Path::cached); });
}

void cpu_read(const Plan &plan, umsh_read_mode mode, void *to, const void *shared, size_t size) {
    umsh::copy(plan, mode, static_cast<std::byte *>(to), static_cast<const std::byte *>(shared), size,
               [](void *bytes, const void *from, size_t length) { read(bytes, from, length, Path::cached); });
}

// A range of a binding. A team uses its buffer straight before and after each call, as policy.h allows.
class Range {
public:
    explicit Range(const Plan &plan)
        : plan_(plan), begin_(allocate<std::byte>("data", Region::payload, 256) + first_offset),
          buffer_(allocate<Piece>("buffer", Region::buffer)) {}

    void fill(uint64_t version, umsh_write_mode mode, umsh_side side, Team team) const {
        for (size_t index = 0; index < pieces; ++index) {
            const Piece piece = piece_of(version, index);
            if (side == UMSH_CPU) {
                cpu_write(plan_, mode, begin_ + index * piece_size, &piece, piece_size);
                continue;
            }
            if (is_last(team))
                write(buffer_, &piece, piece_size, Path::cached);
            umsh_write(team, begin_ + index * piece_size, buffer_, piece_size, mode);
        }
    }

    void check(uint64_t version, umsh_read_mode mode, umsh_side side, Team team) const {
        for (size_t index = 0; index < pieces; ++index) {
            Piece piece;
            if (side == UMSH_CPU) {
                cpu_read(plan_, mode, &piece, begin_ + index * piece_size, piece_size);
            } else {
                umsh_read(team, begin_ + index * piece_size, buffer_, piece_size, mode);
                read(&piece, buffer_, piece_size, Path::cached);
            }
            if (piece != piece_of(version, index))
                violate("wrong data in piece %zu", index);
        }
    }

    // Reads one version and writes the next.
    void advance_on_gpu(uint64_t version, Team team) const {
        check(version, plan_.gpu.read, UMSH_GPU, team);
        umsh_team_sync(team);
        fill(version + 1, plan_.gpu.write, UMSH_GPU, team);
    }

    // What the library does round a hand-over, and round a guarded range.
    void take(uint64_t version) const {
        umsh::invalidate_if_needed(plan_, begin_, pieces * piece_size);
        check(version, UMSH_READ_ALONE, UMSH_CPU, umsh_thread());
    }

    void give(uint64_t version) const {
        fill(version, UMSH_WRITE_ALONE, UMSH_CPU, umsh_thread());
        umsh::flush_if_needed(plan_, begin_, pieces * piece_size);
    }

private:
    Plan plan_;
    std::byte *begin_;
    Piece *buffer_;
};

Object signal_from(umsh_side side) {
    return {side == UMSH_CPU ? "from-cpu" : "from-gpu", {.kind = UMSH_LAYOUT_SIGNAL, .flags = led_by(side)}};
}

// A mode that flushes or invalidates must order by itself, so it gets a relaxed signal.
bool needs_order(umsh_write_mode mode) {
    return mode != UMSH_WRITE_THEN_FLUSH;
}

bool needs_order(umsh_read_mode mode) {
    return mode != UMSH_READ_AFTER_INVALIDATE;
}

template <typename Word>
void exchange_word(const Plan &plan, Modes gpu, Word (*read_word)(const Word *, umsh_read_mode),
                   void (*write_word)(Word *, Word, umsh_write_mode)) {
    const Object asked = signal_from(UMSH_CPU);
    const Object answered = signal_from(UMSH_GPU);
    auto *word = allocate<Word>("word", Region::payload);
    add_team(UMSH_CPU, 1, [=](Team team) {
        Word value = 1;
        cpu_write(plan, plan.cpu.write, word, &value, sizeof value);
        expect_ok(Endpoint(asked, UMSH_CPU, team).set(1));
        expect_ok(Endpoint(answered, UMSH_CPU, team).wait(1, UMSH_FOREVER));
        cpu_read(plan, plan.cpu.read, &value, word, sizeof value);
        if (value != 2)
            violate("wrong data in the answer");
    });
    add_team(UMSH_GPU, 1, [=](Team team) {
        expect_ok(Endpoint(asked, UMSH_GPU, team).wait(1, UMSH_FOREVER, needs_order(gpu.read)));
        write_word(word, read_word(word, gpu.read) + 1, gpu.write);
        expect_ok(Endpoint(answered, UMSH_GPU, team).set(1, needs_order(gpu.write)));
    });
}

} // namespace

void stream(const Plan &plan, umsh_side from, umsh_write_mode write_mode, umsh_read_mode read_mode) {
    const umsh_side to = other(from);
    const Object filled = signal_from(from);
    const Object emptied = signal_from(to);
    const Range range(plan);
    add_team(from, team_on(from, 2), [=](Team team) {
        Endpoint tell(filled, from, needs_order(write_mode) ? team : umsh_thread());
        Endpoint ask(emptied, from, team);
        for (uint64_t version = 1; version <= 2; ++version) {
            expect_ok(ask.wait(version - 1, UMSH_FOREVER));
            range.fill(version, write_mode, from, team);
            if (needs_order(write_mode) || is_last(team))
                expect_ok(tell.set(version, needs_order(write_mode)));
        }
    });
    add_team(to, team_on(to, 2), [=](Team team) {
        Endpoint ask(filled, to, team);
        Endpoint tell(emptied, to, team);
        for (uint64_t version = 1; version <= 2; ++version) {
            expect_ok(ask.wait(version, UMSH_FOREVER, needs_order(read_mode)));
            range.check(version, read_mode, to, team);
            expect_ok(tell.set(version));
        }
    });
}

void exchange_words(const Plan &plan, Modes gpu) {
    exchange_word<uint32_t>(plan, gpu, umsh_read_u32, umsh_write_u32);
    exchange_word<uint64_t>(plan, gpu, umsh_read_u64, umsh_write_u64);
}

void share_under_token(const Plan &plan) {
    const Object token("token", {.kind = UMSH_LAYOUT_TOKEN});
    const Range range(plan);
    add_team(UMSH_CPU, 1, [=](Team team) {
        Endpoint end(token, UMSH_CPU, team);
        for (uint64_t version = 0; version <= 4; version += 2) {
            expect_ok(end.acquire(UMSH_FOREVER));
            if (version != 0)
                range.take(version);
            range.give(version + 1);
            expect_ok(end.release());
        }
    });
    add_team(UMSH_GPU, 2, [=](Team team) {
        Endpoint end(token, UMSH_GPU, team);
        for (const uint64_t version : {1, 3}) {
            expect_ok(end.acquire(UMSH_FOREVER));
            range.advance_on_gpu(version, team);
            expect_ok(end.release());
        }
    });
}

void hand_over_at_boundaries(const Plan &plan) {
    const Range range(plan);
    std::array<unsigned, 2> kernels{};
    for (uint64_t index = 0; index < kernels.size(); ++index)
        kernels[index] = add_team(
            UMSH_GPU, 2, [=](Team team) { range.advance_on_gpu(2 * index + 1, team); }, Start::on_launch);
    add_team(UMSH_CPU, 1, [=](Team) {
        for (uint64_t index = 0; index < kernels.size(); ++index) {
            range.give(2 * index + 1);
            launch(kernels[index]);
            finish(kernels[index]);
            range.take(2 * index + 2);
        }
    });
}

} // namespace model
