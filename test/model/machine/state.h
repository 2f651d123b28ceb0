// SPDX-License-Identifier: Apache-2.0
// What the machine's parts share.
#pragma once

#include <array>
#include <string>

#include "machine.h"

namespace model {

inline constexpr unsigned max_threads = 8;
inline constexpr size_t memory_size = 16384;
inline constexpr size_t line_size = 128;

// For each thread, the last of its steps that is ordered before some point.
using Clock = std::array<int16_t, max_threads>;

inline void join(Clock &into, Clock other) {
    for (unsigned id = 0; id < max_threads; ++id)
        into[id] = into[id] > other[id] ? into[id] : other[id];
}

// One clock for each scope of fence.
struct Scoped {
    Clock side{};
    Clock link{};

    void absorb(const Scoped &other) {
        join(side, other.side);
        join(link, other.link);
    }
};

struct Thread {
    unsigned id = 0;
    umsh_side side = UMSH_CPU;
    Clock seen{};      // ordered before its next step
    Scoped heard;      // released in the words that it has loaded: an acquire adds this to `seen`
    Scoped released;   // `seen` at its last release: its stores carry this
    int overtaken = 0; // see Bounds::overtakes

    int16_t now() const { return seen[id]; }
};

// Null outside a thread.
extern Thread *current;

// memory.cpp

size_t offset_of(const void *address);
Region region_of(const void *address);
const Cache &cache_of(const void *address, umsh_side side);
std::string name_of(const void *address);
void clear_memory(const Hardware &hardware);
void save_memory();
void restore_memory();

// words.cpp

void reset_words();
void forget_writers();
bool found_new_writer(); // since the last call
void fence(Order operation);

// caches.cpp

// How a flush or invalidate is done, which decides the caches that it works on.
enum class Means : uint8_t {
    port,   // those that Cache says
    lines,  // all
    barrier // write-combining buffers alone
};

void reset_caches();
void check_access(const void *shared, size_t size, Path path, bool writing);
void log_maintenance(Order operation, umsh_side side, Means means, size_t offset = 0,
                     size_t size = memory_size);

// threads.cpp

enum class Waiting : uint8_t {
    blocked, // cannot go on until then
    put_off  // the schedule says that something else happens first
};

std::string name_of_thread(unsigned id);
unsigned live_threads(); // a bit for each
bool is_on_a_stack(const void *frame);
void clear_threads();

// Begins a step that no other thread can tell the time of.
Thread &begin_step();

// Begins one that they can, so a seeded schedule may switch threads first.
Thread &begin_visible_step();

void wait_for(const void *event, Waiting why);
void notify(const void *event);
void note_progress();
void sync_team();

// Runs one schedule. An empty text means no violation.
struct Outcome {
    bool redundant = false; // it put a step off for something that never came
    std::string violation;
};

Outcome run_threads();

} // namespace model
