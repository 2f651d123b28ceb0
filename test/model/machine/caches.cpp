// SPDX-License-Identifier: Apache-2.0
// Bytes that must not race, and the write-back caches in their way.
//
// A cache may keep, evict and refill a line at any moment. Rather than guess when, each access is held
// against the worst case: a dirty line stays until a flush and may leave just before it, and a line is
// refilled straight after each invalidate. So an access is safe only at the end of an ordered chain: the
// other side's write, its flush, our invalidate. A cache that is snooped or bypassed drops its link from the
// chain.
#include <algorithm>
#include <cstring>
#include <vector>

#include "state.h"
#include "trace.h"

namespace model {
namespace {

struct Write {
    int16_t step; // 0 if there was none
    uint8_t thread;
    uint8_t side;
    bool dirty;       // it went into a cache that is not snooped
    uint16_t earlier; // maintenance that came before it

    bool operator==(const Write &) const = default;
    bool is_before(Clock clock) const { return step <= clock[thread]; }
};

struct Byte {
    Clock reads; // each thread's last since the write
    Write write;
    uint32_t run; // the rest is void unless this is the current one
};

struct Maintenance {
    Clock seen;
    size_t begin;
    size_t end;
    Order operation;
    umsh_side side;
    unsigned thread;
    Means means;
};

struct Access {
    const std::byte *address;
    const Thread &thread;
    bool cached; // it goes through a cache that is not snooped
    bool writing;
};

Byte bytes[memory_size];
std::array<uint8_t, memory_size / line_size> line_writers; // a bit for each side
std::vector<Maintenance> maintenance;
uint32_t run = 0;

Byte &byte_at(size_t offset) {
    if (bytes[offset].run != run)
        bytes[offset] = {{}, {}, run};
    return bytes[offset];
}

bool works(const Maintenance &entry, const Cache &cache) {
    if (entry.means == Means::port)
        return entry.operation == Order::flush ? cache.flushes : cache.invalidates;
    return entry.means == Means::lines || !cache.whole_lines;
}

// What is ordered before some `operation` by `side` on this line, itself after `write` and before `horizon`.
Clock behind(Order operation, umsh_side side, const Access &access, const Write &write, Clock horizon) {
    const Cache &cache = cache_of(access.address, side);
    const size_t offset = offset_of(access.address);
    Clock found{};
    for (size_t index = write.earlier; index < maintenance.size(); ++index) {
        const Maintenance &entry = maintenance[index];
        if (entry.operation == operation && entry.side == side && works(entry, cache) &&
            entry.begin <= offset && offset < entry.end && entry.seen[entry.thread] <= horizon[entry.thread])
            join(found, entry.seen);
    }
    return found;
}

// The first link that the chain from `write` to `access` lacks, or null.
const char *missing_link(const Write &write, const Access &access, bool needs_fresh_line) {
    const Thread &thread = access.thread;
    if (!write.is_before(thread.seen))
        return "is not ordered before it";
    if (write.step == 0 || (write.side == thread.side && write.dirty == access.cached))
        return nullptr;
    const auto writer = static_cast<umsh_side>(write.side);
    if (write.dirty && !write.is_before(behind(Order::flush, writer, access, write, thread.seen)))
        return "may still be in the writer's cache";
    if (!access.cached || !needs_fresh_line)
        return nullptr;
    Clock horizon = behind(Order::invalidate, thread.side, access, write, thread.seen);
    if (write.dirty)
        horizon = behind(Order::flush, writer, access, write, horizon);
    return write.is_before(horizon) ? nullptr : "may be hidden by a stale line in this side's cache";
}

[[noreturn]] void report(const Access &access, const char *where, const Write &write, const char *fault) {
    violate("%s: %s %s %s, but the write by %s %s %s", access.writing ? "lost write" : "stale data",
            name_of_thread(access.thread.id).c_str(), access.writing ? "writes" : "reads",
            name_of(access.address).c_str(), name_of_thread(write.thread).c_str(), where, fault);
}

// Where either side writes whole lines back, the other's bytes in this line are at stake too.
void check_neighbours(const Access &access, size_t begin, size_t end) {
    const umsh_side side = access.thread.side;
    const bool ours_whole = access.cached && cache_of(access.address, side).whole_lines;
    const bool theirs_whole = cache_of(access.address, side == UMSH_CPU ? UMSH_GPU : UMSH_CPU).whole_lines;
    const size_t line = offset_of(access.address) / line_size * line_size;
    Write checked{};
    for (size_t offset = line; offset < line + line_size; ++offset) {
        const Write &write = byte_at(offset).write;
        if ((begin <= offset && offset < end) || write.step == 0 || write.side == side || write == checked)
            continue;
        checked = write;
        if (ours_whole || (write.dirty && theirs_whole))
            if (const char *fault = missing_link(write, access, ours_whole))
                report(access, "elsewhere in its line", write, fault);
    }
}

void check_reads_are_over(const Access &access, Clock reads) {
    for (unsigned id = 0; id < max_threads; ++id)
        if (reads[id] > access.thread.seen[id])
            violate("overwritten: %s writes %s, but the read by %s is not ordered before it",
                    name_of_thread(access.thread.id).c_str(), name_of(access.address).c_str(),
                    name_of_thread(id).c_str());
}

} // namespace

void reset_caches() {
    ++run;
    maintenance.clear();
    line_writers = {};
}

void check_access(const void *shared, size_t size, Path path, bool writing) {
    const Thread &thread = begin_step();
    const auto *first = static_cast<const std::byte *>(shared);
    const Cache &cache = cache_of(first, thread.side);
    const bool cached = !cache.snooped && (path == Path::cached || !cache.bypasses);
    const size_t begin = offset_of(first);
    const size_t end = offset_of(first + size - 1) + 1;
    const Write made{thread.now(), static_cast<uint8_t>(thread.id), static_cast<uint8_t>(thread.side), cached,
                     static_cast<uint16_t>(maintenance.size())};
    Write checked{};
    for (size_t offset = begin; offset < end; ++offset) {
        const Access access{first + (offset - begin), thread, cached, writing};
        const bool new_line = offset == begin || offset % line_size == 0;
        Byte &byte = byte_at(offset);
        if (new_line || byte.write != checked)
            if (const char *fault = missing_link(byte.write, access, !writing))
                report(access, "there", byte.write, fault);
        checked = byte.write;
        if (!writing) {
            byte.reads[thread.id] = thread.now();
            continue;
        }
        check_reads_are_over(access, byte.reads);
        if (new_line && (line_writers[offset / line_size] |= 1U << thread.side) == 3)
            check_neighbours(access, begin, end);
        byte = {{}, made, run};
    }
}

void log_maintenance(Order operation, umsh_side side, Means means, size_t offset, size_t size) {
    const Thread &thread = begin_step();
    const size_t end = (offset + size + line_size - 1) / line_size * line_size;
    maintenance.push_back(
        {thread.seen, offset / line_size * line_size, end, operation, side, thread.id, means});
}

} // namespace model
