// SPDX-License-Identifier: Apache-2.0
// The simulated machine, as ports and scenarios see it. doc/verification.md gives its rules.
//
// A thread may be abandoned at any call, so its stack must own nothing. Outside a thread, while a scenario is
// built or checked, accesses go straight to memory and fences do nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "hardware.h"

// The frame of the function that uses this default argument. Traces and removals walk up from it.
#define MODEL_CALLER const void *caller = __builtin_frame_address(0)

namespace model {

// Building a scenario. Memory starts as zeros, and each schedule begins with it as the builder left it.

enum class Region : uint8_t {
    words,   // a control object's words, which may race
    slots,   // its plain bytes
    payload, // another binding
    buffer,  // one side's private memory
    ghost    // the scenario's own notes, which the machine ignores
};

// Whole lines, straight after the last allocation.
void *allocate(const char *name, size_t size, Region region);

template <typename Value>
Value *allocate(const char *name, Region region, size_t count = 1) {
    return static_cast<Value *>(allocate(name, sizeof(Value) * count, region));
}

struct Team {
    uint32_t rank;
    uint32_t size;
};

enum class Start : bool { at_once, on_launch };

// Adds `size` threads that can meet. The result names them for launch() and finish().
unsigned add_team(umsh_side side, uint32_t size, std::function<void(Team)> body,
                  Start start = Start::at_once);

// Runs after every schedule in which all threads have ended.
void at_end(std::function<void()> check);

// Ends the schedule with a violation.
[[noreturn, gnu::format(printf, 1, 2)]] void violate(const char *format, ...);

// Accesses.

// `side` is what umsh_port_own_*() promise: nothing across the link.
enum class Scope : bool { side, link };
enum class Path : bool { cached, bypass };
enum class Change : uint8_t { add, set_bits, swap_if };

uint64_t load(const uint64_t *word, Scope scope, MODEL_CALLER);
void store(uint64_t *word, uint64_t value, Scope scope, MODEL_CALLER);

// Atomic within the caller's side only. Returns the old value.
uint64_t modify(uint64_t *word, Change change, uint64_t operand, uint64_t expected = 0, MODEL_CALLER);

// Any width and alignment, and so never whole: control words go one by one, and other bytes must not race.
void read(void *to, const void *shared, size_t size, Path path, MODEL_CALLER);
void write(void *shared, const void *from, size_t size, Path path, MODEL_CALLER);

// Ordering: the operations that removals take out.

enum class Order : uint8_t { acquire, release, seq_cst, own_acquire, own_release, flush, invalidate, sync };

void order(Order operation, MODEL_CALLER);

// The CPU's maintenance of the lines that hold a range, barriers included. Null is the barriers alone.
void maintain(Order flush_or_invalidate, const void *begin, size_t size, MODEL_CALLER);

// Threads.

// Waits for the team without ordering any access.
uint32_t team_min(uint32_t value, MODEL_CALLER);

struct Timer {
    uint64_t timeout_ns;
    uint32_t retries;
};

Timer start_timer(uint64_t timeout_ns);

// Between two tries. A timeout of 0 expires at once, UMSH_FOREVER never, and any other at any pause.
umsh_status pause(Timer &timer, MODEL_CALLER);

// Whether a paused thread looks at the cancel word this time.
bool is_due();

// A mutex among CPU threads, in a control word that nothing else uses.
void lock(uint64_t *word, MODEL_CALLER);
void unlock(uint64_t *word, MODEL_CALLER);

// A kernel's boundaries, at which the runtime invalidates and flushes the GPU's caches.
void launch(unsigned team, MODEL_CALLER);
void finish(unsigned team, MODEL_CALLER);

} // namespace model
