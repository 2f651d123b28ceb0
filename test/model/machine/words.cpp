// SPDX-License-Identifier: Apache-2.0
// Control words and fences.
//
// Each word keeps every value that it has held, and a load returns any that the thread is not ordered after
// the replacement of. That one rule stands for stores that wait in a buffer, stores that pass stores and
// loads that pass loads. Fences order as in C++, PTX and OpenCL C: a release, a store, a load of it, an
// acquire.
#include <algorithm>
#include <cinttypes>
#include <utility>
#include <vector>

#include "schedule.h"
#include "state.h"
#include "trace.h"

namespace model {
namespace {

struct Value {
    uint64_t bits;
    Scoped released;
    Clock met; // each thread's first step that stored or loaded it; 0 for none
    umsh_side writer;
    bool in_gpu_cache; // the GPU's own atomics left it where the CPU cannot look
};

using Counts = std::array<uint16_t, max_threads>;

struct Word {
    std::vector<Value> history; // begins with the initial value
    Counts stores{};            // by each thread
    Counts most_stores{};       // in any schedule so far
};

Word words[memory_size / 8];
Word seq_cst_fences;
std::vector<Word *> touched;
std::array<uint8_t, memory_size / line_size> line_writers; // a bit for each side
bool new_writer = false;

Word &touch(Word &word, uint64_t initial) {
    if (word.history.empty()) {
        word.history.push_back({initial});
        touched.push_back(&word);
    }
    return word;
}

Word &word_at(const uint64_t *address) {
    if (offset_of(address) % 8 != 0 || region_of(address) != Region::words)
        violate("%s is no control word", name_of(address).c_str());
    return touch(words[offset_of(address) / 8], *address);
}

bool is_among(Clock steps, Clock seen) {
    for (unsigned id = 0; id < max_threads; ++id)
        if (steps[id] != 0 && steps[id] <= seen[id])
            return true;
    return false;
}

size_t oldest_readable(const Word &word, const Thread &thread) {
    size_t index = word.history.size() - 1;
    while (index > 0 && !is_among(word.history[index].met, thread.seen))
        --index;
    return index;
}

bool others_may_store(const Word &word, const Thread &thread) {
    const unsigned others = live_threads() & ~(1U << thread.id);
    for (unsigned id = 0; id < max_threads; ++id)
        if ((others >> id & 1U) != 0 && word.stores[id] < word.most_stores[id])
            return true;
    return false;
}

// An exhaustive schedule's only way to switch threads: a step waits until another thread has stored to its
// word. Running a step later has no other effect, so this gives each distinct execution once.
bool put_off(Word &word, Thread &thread, bool contested) {
    if (schedule->is_seeded())
        return false;
    const bool allowed = !contested || thread.overtaken < schedule->bounds().overtakes;
    const bool possible = schedule->is_replayed() || (allowed && others_may_store(word, thread));
    if (schedule->choose(possible ? 2 : 1) == 0)
        return false;
    thread.overtaken += contested ? 1 : 0;
    wait_for(&word, Waiting::put_off);
    return true;
}

void race_to_store(Word &word, Thread &thread) {
    while (put_off(word, thread, true)) {
    }
}

void append(Word &word, const Thread &thread, Value value) {
    value.met = Clock{};
    value.met[thread.id] = thread.now();
    value.writer = thread.side;
    word.history.push_back(value);
    if (++word.stores[thread.id] > word.most_stores[thread.id] && !schedule->calm) {
        word.most_stores[thread.id] = word.stores[thread.id];
        new_writer = true;
    }
    notify(&word);
}

bool stays_in_gpu_cache(const uint64_t *address, const Thread &thread, Scope scope) {
    return thread.side == UMSH_GPU && scope == Scope::side && !cache_of(address, UMSH_GPU).snooped;
}

void observe(const uint64_t *address, Word &word, size_t index, Thread &thread, Scope scope) {
    Value &value = word.history[index];
    const bool crosses = index != 0 && value.writer != thread.side;
    if (crosses && (value.in_gpu_cache || stays_in_gpu_cache(address, thread, scope)))
        violate("stale data: %s crosses the link through the GPU's own atomics", name_of(address).c_str());
    if (value.met[thread.id] == 0)
        value.met[thread.id] = thread.now();
    if (!crosses)
        join(thread.heard.side, value.released.side);
    join(thread.heard.link, value.released.link);
}

void publish(uint64_t *address, Word &word, const Thread &thread, Value value, Scope scope) {
    uint8_t &writers = line_writers[offset_of(address) / line_size];
    writers |= 1U << thread.side;
    if (writers == 3 && !(cache_of(address, UMSH_CPU).snooped && cache_of(address, UMSH_GPU).snooped))
        violate("lost write: both sides store to the line of %s", name_of(address).c_str());
    value.released.absorb(thread.released);
    value.in_gpu_cache = stays_in_gpu_cache(address, thread, scope);
    append(word, thread, value);
    if (std::exchange(*address, value.bits) != value.bits)
        note_progress();
}

// Until another thread has loaded it, an unordered store may still be buffered, and so land after this one.
void check_last_store_landed(const uint64_t *address, const Word &word, const Thread &thread) {
    const Clock &met = word.history.back().met;
    if (word.history.size() > 1 && !is_among(met, thread.seen) &&
        std::ranges::count(met, 0) == max_threads - 1)
        violate("lost write: another thread's store to %s may land after this one", name_of(address).c_str());
}

uint64_t apply(Change change, uint64_t old, uint64_t operand, uint64_t expected) {
    if (change == Change::swap_if)
        return old == expected ? operand : old;
    return change == Change::add ? old + operand : old | operand;
}

// Fences are cumulative: what one thread has released across the link precedes any store ordered after that.
void acquire_within_side(Thread &thread, const Scoped &heard) {
    join(thread.seen, heard.side);
    join(thread.released.link, heard.link);
}

// All such fences fall in one order, and each comes after everything before those that precede it.
void take_place_in_order(Thread &thread) {
    Word &fences = touch(seq_cst_fences, 0);
    race_to_store(fences, thread);
    join(thread.seen, fences.history.back().released.link);
    append(fences, thread, {0, {{}, thread.seen}});
}

} // namespace

void reset_words() {
    for (Word *word : touched) {
        word->history.clear();
        word->stores = {};
    }
    touched.clear();
    line_writers = {};
}

void forget_writers() {
    for (Word &word : words)
        word.most_stores = {};
    seq_cst_fences.most_stores = {};
}

bool found_new_writer() {
    return std::exchange(new_writer, false);
}

uint64_t load(const uint64_t *word, Scope scope, const void *caller) {
    if (current == nullptr)
        return *word;
    if (region_of(word) != Region::words) {
        uint64_t bits = 0;
        read(&bits, word, 8, Path::bypass, caller);
        return bits;
    }
    Thread &thread = begin_visible_step();
    Word &loaded = word_at(word);
    size_t oldest = oldest_readable(loaded, thread);
    const bool contested = loaded.stores[thread.id] != 0;
    for (size_t known = loaded.history.size(); put_off(loaded, thread, contested);
         known = loaded.history.size())
        oldest = known;
    const size_t behind = schedule->choose(loaded.history.size() - oldest);
    const size_t index = loaded.history.size() - 1 - behind;
    if (tracing)
        trace(caller, "load %s = %#" PRIx64 "%s", name_of(word).c_str(), loaded.history[index].bits,
              behind == 0 ? "" : " (stale)");
    observe(word, loaded, index, thread, scope);
    return loaded.history[index].bits;
}

void store(uint64_t *word, uint64_t value, Scope scope, const void *caller) {
    if (current == nullptr || region_of(word) != Region::words)
        return write(word, &value, 8, Path::bypass, caller);
    Thread &thread = begin_visible_step();
    Word &stored = word_at(word);
    race_to_store(stored, thread);
    if (tracing)
        trace(caller, "store %s = %#" PRIx64, name_of(word).c_str(), value);
    check_last_store_landed(word, stored, thread);
    publish(word, stored, thread, {value}, scope);
}

uint64_t modify(uint64_t *word, Change change, uint64_t operand, uint64_t expected, const void *caller) {
    if (current == nullptr)
        return std::exchange(*word, apply(change, *word, operand, expected));
    Thread &thread = begin_visible_step();
    Word &modified = word_at(word);
    race_to_store(modified, thread);

    // The other side's stores can fall between its two halves.
    const size_t newest = modified.history.size() - 1;
    size_t oldest = newest;
    for (const size_t limit = oldest_readable(modified, thread);
         oldest > limit && modified.history[oldest].writer != thread.side;)
        --oldest;
    const size_t index = newest - schedule->choose(newest - oldest + 1);

    const Value old = modified.history[index];
    const uint64_t bits = apply(change, old.bits, operand, expected);
    if (tracing)
        trace(caller, "modify %s from %#" PRIx64 "%s to %#" PRIx64, name_of(word).c_str(), old.bits,
              index == newest ? "" : " (stale)", bits);
    observe(word, modified, index, thread, Scope::side);
    publish(word, modified, thread, {bits, old.writer == thread.side ? old.released : Scoped{}}, Scope::side);
    return old.bits;
}

void fence(Order operation) {
    const bool seq_cst = operation == Order::seq_cst;
    Thread &thread = seq_cst ? begin_visible_step() : begin_step();
    if (seq_cst || operation == Order::acquire)
        join(thread.seen, thread.heard.link);
    if (seq_cst || operation == Order::acquire || operation == Order::own_acquire)
        acquire_within_side(thread, thread.heard);
    if (seq_cst)
        take_place_in_order(thread);
    if (seq_cst || operation == Order::release)
        thread.released.link = thread.seen;
    if (seq_cst || operation == Order::release || operation == Order::own_release)
        thread.released.side = thread.seen;
}

void lock(uint64_t *word, const void *caller) {
    Thread &thread = begin_visible_step();
    Word &mutex = word_at(word);
    race_to_store(mutex, thread);
    while (mutex.history.back().bits != 0)
        wait_for(&mutex, Waiting::blocked);
    if (tracing)
        trace(caller, "lock %s", name_of(word).c_str());
    acquire_within_side(thread, mutex.history.back().released);
    append(mutex, thread, {1});
}

void unlock(uint64_t *word, const void *caller) {
    const Thread &thread = begin_visible_step();
    if (tracing)
        trace(caller, "unlock %s", name_of(word).c_str());
    append(word_at(word), thread, {0, {thread.seen, thread.released.link}});
}

} // namespace model
