// SPDX-License-Identifier: Apache-2.0
// The port that runs the protocols on the simulated machine, for both sides. It gives no more than port.h's
// table promises, so that what is right here is right on every port that keeps those promises.
#pragma once

#include "machine/machine.h"

// One copy of each function in the program, so that each call site has one address.
#define UMSH_INLINE inline
#define UMSH_SHARED
#define UMSH_UNROLL
#define UMSH_PORT_HAS_SEQ_CST 1
#define UMSH_PORT_WORDS_IN_FLIGHT 2
#define UMSH_PORT_UNITS_IN_FLIGHT 2

inline uint64_t umsh_port_load(const uint64_t *word) {
    return model::load(word, model::Scope::link);
}
inline void umsh_port_store(uint64_t *word, uint64_t value) {
    model::store(word, value, model::Scope::link);
}

inline void umsh_port_acquire() {
    model::order(model::Order::acquire);
}
inline void umsh_port_release() {
    model::order(model::Order::release);
}
inline void umsh_port_seq_cst() {
    model::order(model::Order::seq_cst);
}
inline void umsh_port_flush() {
    model::order(model::Order::flush);
}
inline void umsh_port_invalidate() {
    model::order(model::Order::invalidate);
}
inline void umsh_port_own_acquire() {
    model::order(model::Order::own_acquire);
}
inline void umsh_port_own_release() {
    model::order(model::Order::own_release);
}

inline uint64_t umsh_port_own_load(const uint64_t *word) {
    return model::load(word, model::Scope::side);
}
inline void umsh_port_own_store(uint64_t *word, uint64_t value) {
    model::store(word, value, model::Scope::side);
}
inline uint64_t umsh_port_own_add(uint64_t *word, uint64_t amount) {
    return model::modify(word, model::Change::add, amount);
}
inline uint64_t umsh_port_own_or(uint64_t *word, uint64_t bits) {
    return model::modify(word, model::Change::set_bits, bits);
}
inline bool umsh_port_own_swap_if(uint64_t *word, uint64_t expected, uint64_t value) {
    return model::modify(word, model::Change::swap_if, value, expected) == expected;
}

using umsh_team = model::Team;

inline umsh_team umsh_thread() {
    return {0, 1};
}

inline void umsh_team_sync(umsh_team team) {
    if (team.size > 1)
        model::order(model::Order::sync);
}

inline uint32_t umsh_team_min(umsh_team team, uint32_t value) {
    return team.size > 1 ? model::team_min(value) : value;
}

// A caller's buffer is in the machine's memory too, since a team's members share it.
using umsh_bytes = uint8_t *;

struct umsh_unit {
    uint64_t words[2];
};

inline umsh_bytes umsh_bytes_at(const void *buffer) {
    return static_cast<uint8_t *>(const_cast<void *>(buffer));
}

// A port may leave anything in the bytes that were not asked for.
inline uint64_t umsh_bytes_get(umsh_bytes bytes, size_t offset, uint32_t count, size_t /*size*/) {
    uint64_t value = 0xa5a5a5a5a5a5a5a5;
    model::read(&value, bytes + offset, count, model::Path::cached);
    return value;
}

inline void umsh_bytes_put(umsh_bytes bytes, size_t offset, uint32_t count, size_t /*size*/, uint64_t value) {
    model::write(bytes + offset, &value, count, model::Path::cached);
}

inline umsh_unit umsh_bytes_get_unit(umsh_bytes bytes, size_t offset) {
    umsh_unit unit;
    model::read(&unit, bytes + offset, sizeof unit, model::Path::cached);
    return unit;
}

inline void umsh_bytes_put_unit(umsh_bytes bytes, size_t offset, umsh_unit unit) {
    model::write(bytes + offset, &unit, sizeof unit, model::Path::cached);
}

#define MODEL_ACCESSORS(name, Value, Pointee)                                                                \
    inline Value umsh_port_read_##name(const Pointee *from, bool bypass) {                                   \
        Value value;                                                                                         \
        model::read(&value, from, sizeof value, model::Path{bypass});                                        \
        return value;                                                                                        \
    }                                                                                                        \
    inline void umsh_port_write_##name(std::add_pointer_t<Pointee> to, Value value, bool bypass) {           \
        model::write(to, &value, sizeof value, model::Path{bypass});                                         \
    }

MODEL_ACCESSORS(unit, umsh_unit, uint8_t)
MODEL_ACCESSORS(byte, uint8_t, uint8_t)
MODEL_ACCESSORS(u32, uint32_t, uint32_t)
MODEL_ACCESSORS(u64, uint64_t, uint64_t)

using umsh_timer = model::Timer;

inline umsh_timer umsh_port_timer(uint64_t timeout_ns, uint32_t /*poll_ns*/, umsh_team /*team*/) {
    return model::start_timer(timeout_ns);
}
inline umsh_status umsh_port_pause(umsh_timer *timer) {
    return model::pause(*timer);
}
inline bool umsh_port_due(const umsh_timer * /*timer*/) {
    return model::is_due();
}
inline void umsh_port_back_off(uint32_t /*ahead*/) {}
