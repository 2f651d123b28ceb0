// SPDX-License-Identifier: Apache-2.0
#include "device.h"

#include <algorithm>
#include <array>
#include <cstring>

#include <pthread.h>
#include <sys/mman.h>

namespace stand_in {
namespace {

std::recursive_mutex machine_lock;
thread_local unsigned depth = 0;
std::string_view current_function;

bool advance(Queue &queue) {
    const size_t before = queue.finished;
    for (; !queue.work.empty() && queue.finished < queue.unflushed_from && queue.work.front()();
         ++queue.finished)
        queue.work.pop_front();
    return queue.finished != before;
}

} // namespace

thread_local size_t current_contexts = 0;
Object *any_kernel = nullptr;

Device &device() {
    static Device one;
    return one;
}

Inside::Inside() {
    machine_lock.lock();
    ++depth;
}

Inside::~Inside() {
    --depth;
    machine_lock.unlock();
}

bool inside() noexcept {
    return depth != 0;
}

void complain(const std::string &what) {
    if (device().records.misuse.empty())
        device().records.misuse = std::string(current_function) + ": " + what;
}

Failure begin_call(std::string_view function, Effect effect) {
    Device &gpu = device();
    current_function = function;
    ++gpu.calls[function];
    if (effect == Effect::release)
        return Failure::none;
    const Failure failure = gpu.decide != nullptr ? gpu.decide(function) : Failure::none;
    if (failure == Failure::device_lost)
        lose_device();
    return gpu.lost ? Failure::device_lost : failure;
}

Entry &entry_of(const void *handle, std::string_view kind, int code) {
    const auto found = device().objects.find(handle);
    if (found != device().objects.end() && found->second.kind == kind)
        return found->second;
    complain("that is no live " + std::string(kind));
    throw Refusal{code};
}

void release(const void *handle, std::string_view kind, int code) {
    if (--entry_of(handle, kind, code).references == 0)
        device().objects.erase(handle);
}

Region::Region(void *pages, size_t bytes, Sharing wanted)
    : host(static_cast<std::byte *>(pages)), size(bytes), sharing(std::max(wanted, device().model.at_best)),
      owns_pages(pages == nullptr) {
    if (owns_pages) {
        host = static_cast<std::byte *>(
            mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        std::memset(host, 0xa5, std::min<size_t>(size, 4096)); // no runtime promises zeros
    }
    device_address = reinterpret_cast<uintptr_t>(host);
    if (sharing == Sharing::shadowed)
        shadow.assign(host, host + size);
}

Region::~Region() {
    if (owns_pages)
        munmap(host, size);
}

void Region::copy_to_device(size_t offset, size_t length) {
    if (sharing == Sharing::shadowed)
        std::memcpy(shadow.data() + offset, host + offset, length);
}

void Region::copy_to_host(size_t offset, size_t length) {
    if (sharing == Sharing::shadowed)
        std::memcpy(host + offset, shadow.data() + offset, length);
}

Region &add_region(const std::shared_ptr<Region> &region, std::string_view kind) {
    device().objects[reinterpret_cast<void *>(region->device_address)] = {kind, region};
    return *(device().regions[region->device_address] = region);
}

void remove_region(uintptr_t device_address, std::string_view kind, int code) {
    release(reinterpret_cast<void *>(device_address), kind, code);
    if (device().regions.at(device_address)->kernels != 0 && !device().lost)
        complain("a kernel still uses this memory");
    device().regions.erase(device_address);
}

Argument find_region(uintptr_t device_address) {
    auto after = device().regions.upper_bound(device_address);
    if (after == device().regions.begin())
        return {};
    const auto &[start, region] = *--after;
    return device_address - start < region->size ? Argument{region, device_address - start} : Argument{};
}

bool is_writable(void *page) {
    constexpr int populate_write = 23;
    return madvise(page, 1, populate_write) == 0;
}

void update_lock_outs() {
    for (const auto &[address, region] : device().regions)
        if (region->owns_pages)
            mprotect(region->host, region->size,
                     region->locks_cpu_out && device().resident_kernels != 0 ? PROT_NONE
                                                                             : PROT_READ | PROT_WRITE);
}

std::shared_ptr<Moment> Queue::mark() {
    auto moment = std::make_shared<Moment>();
    add([moment] {
        *moment = {true, device().clock_ns};
        return true;
    });
    return moment;
}

Queue *make_queue() {
    return adopt(device().queues.emplace_back(std::make_shared<Queue>()));
}

void advance() {
    Device &gpu = device();
    ++gpu.queries;
    for (bool moved = !gpu.lost; moved;) {
        moved = false;
        for (const std::shared_ptr<Queue> &queue : gpu.queues)
            moved |= advance(*queue);
    }
    std::erase_if(gpu.queues,
                  [](const auto &queue) { return queue.use_count() == 1 && queue->work.empty(); });
}

void wait_for_device() {
    std::array<char, 16> thread{};
    pthread_getname_np(pthread_self(), thread.data(), thread.size());
    if (std::string_view(thread.data()).starts_with("umsh-"))
        complain("a call that waits for every kernel was made on a background thread");
    for (int step = 0; step < 3; ++step) // an unanswered self-test takes two
        advance();
    const auto busy = [](const auto &queue) { return !queue->work.empty(); };
    if (!device().lost && std::ranges::any_of(device().queues, busy))
        ++device().records.stalls;
}

} // namespace stand_in
