// SPDX-License-Identifier: Apache-2.0
// Releasing an object after queued work. What waits must not keep the context alive: the context's last
// release, on a caller's thread, is what finally waits for it.
#include <umsh/destroy.h>

#include "control/objects.h"

namespace umsh {
namespace {

GuardedRange *guarded_range(Object &object) {
    if (object.kind() == Kind::token)
        return &static_cast<umsh_token &>(object).range;
    return object.kind() == Kind::mutex ? &static_cast<umsh_mutex &>(object).range : nullptr;
}

// Others may still hold a binding, so only its pages wait.
void release_binding_after(const umsh_memory &memory, const void *order, std::unique_ptr<Fence> fence) {
    memory.context->pool.depot.defer(order, std::move(fence), memory.lease.span, nullptr);
    memory.fenced = true;
    memory.release();
}

// A control object waits whole, since it may still have to serve the queue.
void release_control_after(Object &object, const void *order, std::unique_ptr<Fence> fence) {
    const umsh_memory &own = binding_of(object);
    const Ref<umsh_context> context(*own.context);
    const Ref<Object> until_disowned(object);
    GuardedRange *range = guarded_range(object);
    const umsh_memory *guarded = range != nullptr && range->memory ? &*range->memory : nullptr;

    context->pool.depot.defer(order, std::move(fence), guarded != nullptr ? guarded->lease.span : nullptr,
                              &object);
    context->pool.disown(own.lease);
    static_cast<Control &>(object).on_abandon();
    if (guarded != nullptr) {
        guarded->fenced = true;
        range->memory = {};
    }
}

template <typename MakeFence>
umsh_status destroy_after(umsh_object *handle, const void *order, const MakeFence &make_fence) {
    return guard([&] {
        if (handle == nullptr)
            return;
        const umsh_memory &binding = binding_of(checked_object(handle));
        std::unique_ptr<Fence> fence = make_fence(*binding.context->device);
        auto &object = *static_cast<Object *>(handle);
        if (object.kind() == Kind::memory)
            release_binding_after(binding, order, std::move(fence));
        else
            release_control_after(object, order, std::move(fence));
    });
}

} // namespace
} // namespace umsh

umsh_status umsh_destroy_after(umsh_object *object, umsh_queue queue) {
    return umsh::destroy_after(object, queue, [&](umsh::Device &device) { return device.fence(queue); });
}

umsh_status umsh_destroy_after_event(umsh_object *object, umsh_event event) {
    return umsh::destroy_after(object, event, [&](umsh::Device &device) {
        if (event == nullptr)
            umsh::fail(UMSH_INVALID_ARGUMENT, "event is null");
        return device.fence_of_event(event);
    });
}
