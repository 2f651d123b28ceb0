// SPDX-License-Identifier: Apache-2.0
#include "device.h"

namespace stand_in {
namespace {

DeviceView view_of(const Argument &argument) {
    if (argument.region == nullptr)
        return {};
    return {argument.region->device_bytes() + argument.offset, argument.region->flags};
}

} // namespace

void install(const Model &model) {
    const Inside inside;
    device().queues.clear();
    device() = {model};
}

size_t calls(std::string_view function) {
    const Inside inside;
    size_t count = 0;
    for (const auto &[name, times] : device().calls)
        count += function.empty() || name == function ? times : 0;
    return count;
}

void forget_calls() {
    const Inside inside;
    device().calls.clear();
}

Records records() {
    const Inside inside;
    Records copy = device().records;
    copy.objects = device().objects.size() - device().tests_events.size();
    copy.current_contexts = current_contexts;
    return copy;
}

DeviceView view_of_address(const void *device_address) {
    const Inside inside;
    constexpr int pageable_memory_access = 88;
    const DeviceView view = view_of(find_region(reinterpret_cast<uintptr_t>(device_address)));
    if (view.bytes == nullptr && device().model.cuda.attributes[pageable_memory_access] != 0)
        return {static_cast<std::byte *>(const_cast<void *>(device_address))};
    return view;
}

void *opencl_kernel() {
    return any_kernel;
}

DeviceView view_of_argument() {
    const Inside inside;
    return view_of(device().last_argument);
}

ResidentKernel::ResidentKernel(void *queue) {
    const Inside inside;
    Queue &on =
        queue != nullptr ? find<Queue>(queue, 0) : *device().queues.emplace_back(std::make_shared<Queue>());
    on.add([] { return device().resident_kernels == 0; });
    on.flush();
    ++device().resident_kernels;
    advance();
    update_lock_outs();
}

ResidentKernel::~ResidentKernel() {
    const Inside inside;
    --device().resident_kernels;
    advance();
    update_lock_outs();
}

bool is_idle(void *queue) {
    const Inside inside;
    advance();
    return find<Queue>(queue, 0).work.empty();
}

void *record_event(void *queue) {
    const Inside inside;
    auto &on = find<Queue>(queue, 0);
    return adopt(device().tests_events.emplace_back(
        std::make_shared<Event>(Event{{on.dispatch}, nullptr, on.mark(), &on})));
}

void lose_device() {
    const Inside inside;
    device().lost = true;
}

void inject(Failure (*decide)(std::string_view function)) {
    const Inside inside;
    device().decide = decide;
}

} // namespace stand_in
