// SPDX-License-Identifier: Apache-2.0
// What both stand-in runtimes are built on: objects, memory, queues and the entry to each call.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "machine.h"

namespace stand_in {

// Holds the machine's one lock. Everything below needs it.
class Inside {
public:
    Inside();
    Inside(const Inside &) = delete;
    Inside &operator=(const Inside &) = delete;
    ~Inside();
};

// A call's body, borrowed. A copy could allocate before the call is inside.
template <typename Result>
struct Body : std::function<Result()> {
    template <typename Callable>
    Body(const Callable &callable) : std::function<Result()>(std::cref(callable)) {}
};

// Thrown to end a call with the vendor's code.
struct Refusal {
    int code;
};

inline void require(bool condition, int code) {
    if (!condition)
        throw Refusal{code};
}

// Records what a real driver would punish with a crash, a hang or wrong data.
void complain(const std::string &what);

// Counts a call. A release is never made to fail, since its caller could only leak.
enum class Effect { fallible, release };
Failure begin_call(std::string_view function, Effect effect);

// An OpenCL loader finds the dispatch table at the start of each object.
struct Object {
    const void *dispatch = nullptr;
};

struct Region {
    Region(void *pages, size_t bytes, Sharing wanted); // maps its own if `pages` is null
    Region(const Region &) = delete;
    Region &operator=(const Region &) = delete;
    ~Region();

    std::byte *device_bytes() { return sharing == Sharing::shadowed ? shadow.data() : host; }
    void copy_to_device(size_t offset, size_t length);
    void copy_to_host(size_t offset, size_t length);

    std::byte *host;
    size_t size;
    Sharing sharing;
    bool owns_pages;
    uintptr_t device_address;
    std::vector<std::byte> shadow;
    Flags flags;
    bool locks_cpu_out = false; // while any kernel runs
    unsigned kernels = 0;       // that have it as an argument and have not ended
};

struct Argument {
    std::shared_ptr<Region> region;
    size_t offset = 0;
};

// Each returns whether it has finished.
using Work = std::function<bool()>;

struct Moment {
    bool reached = false;
    uint64_t time_ns = 0;
};

// Work happens as late as it can: only when somebody asks after it.
struct Queue : Object {
    static constexpr const char *kind = "queue";

    void add(Work item) { work.push_back(std::move(item)); }
    std::shared_ptr<Moment> mark();
    void flush() { unflushed_from = SIZE_MAX; }
    void hold_from_here() { unflushed_from = std::min(unflushed_from, finished + work.size()); }

    std::deque<Work> work;
    size_t finished = 0;
    size_t unflushed_from = SIZE_MAX;
    void *context = nullptr;
    bool profiles = false;
};

struct Event : Object {
    static constexpr const char *kind = "event";

    std::shared_ptr<Moment> start;
    std::shared_ptr<Moment> end;
    Queue *queue = nullptr;
    bool timed = false;
};

struct Entry {
    std::string_view kind;
    std::shared_ptr<void> object;
    unsigned references = 1;
};

struct Device {
    Model model;
    std::map<const void *, Entry> objects;                // by handle
    std::map<uintptr_t, std::shared_ptr<Region>> regions; // by device address
    std::vector<std::shared_ptr<Queue>> queues;           // released ones too, until their work has ended
    std::vector<std::shared_ptr<Event>> tests_events;
    Argument last_argument;
    Records records;
    std::map<std::string_view, size_t> calls;
    Failure (*decide)(std::string_view) = nullptr;
    unsigned resident_kernels = 0;
    uint64_t clock_ns = 0;
    uint64_t queries = 0;
    bool lost = false;
};

Device &device();
extern thread_local size_t current_contexts;

// Set by the OpenCL runtime when it is loaded.
extern Object *any_kernel;

template <typename Type>
Type *adopt(std::shared_ptr<Type> object) {
    device().objects[object.get()] = {Type::kind, object};
    return object.get();
}

// Each complains, and refuses with `code`, if the handle is not a live one of that kind.
Entry &entry_of(const void *handle, std::string_view kind, int code);
void release(const void *handle, std::string_view kind, int code);

template <typename Type>
Type &find(const void *handle, int code) {
    return *static_cast<Type *>(entry_of(handle, Type::kind, code).object.get());
}

Queue *make_queue();

// Makes memory known by its device address, as an object of `kind`.
Region &add_region(const std::shared_ptr<Region> &region, std::string_view kind);
void remove_region(uintptr_t device_address, std::string_view kind, int code);
Argument find_region(uintptr_t device_address);
bool is_writable(void *page);
void update_lock_outs();

// Lets every queue get as far as it can.
void advance();

// For a call that waits for every kernel.
void wait_for_device();

// The library's self-test kernel. Unless it `bypasses` the GPU's cache, cached memory stays stale.
Work self_test(const Argument &scratch, bool bypasses);

bool is_dma_buf(int descriptor);

// The device's own mapping of a dma-buf.
std::shared_ptr<Region> map_dma_buf(int descriptor, size_t size);

} // namespace stand_in
