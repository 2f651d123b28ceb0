// SPDX-License-Identifier: Apache-2.0
// Passing a range between the CPU and a queue's kernels.
#include <algorithm>
#include <cinttypes>

#include "arguments.h"
#include "memory.h"
#include "policy/maintenance.h"
#include "share/cpu_access.h"
#include "wait.h"

namespace umsh {
namespace {

bool moves_whole(const umsh_memory &memory) {
    return memory.context->device->route(memory.choice->route).hands_over_whole;
}

CpuAccess *cpu_access(const umsh_memory &memory) {
    return memory.pages() != nullptr ? memory.pages()->cpu_access.get() : nullptr;
}

size_t checked_length(const umsh_memory &memory, size_t offset, size_t length) {
    length = check_range(offset, length, memory.size);
    if (length != 0 && length != memory.size && (moves_whole(memory) || cpu_access(memory) != nullptr))
        fail(UMSH_UNSUPPORTED, "%s can hand over only the whole binding, not %zu of its %zu bytes",
             moves_whole(memory) ? "this route" : "a dma-buf", length, memory.size);
    return length;
}

enum class Contents : uint8_t { live, dead };

using Overdue = std::unique_ptr<umsh_memory::Overdue>;

// After a timeout the binding keeps the fence.
void await(const umsh_memory &memory, Overdue end, Wait &wait, uint64_t timeout_ns) {
    while (!end->fence->passed())
        if (!wait.pause()) {
            end.reset(memory.overdue.exchange(end.release()));
            fail(UMSH_TIMEOUT, "the work on the queue did not finish within %" PRIu64 " ns", timeout_ns);
        }
}

void hand_to_cpu(const umsh_memory &memory, size_t offset, size_t length, umsh_queue queue,
                 uint64_t timeout_ns, Contents contents) {
    length = checked_length(memory, offset, length);
    umsh_context &context = *memory.context;
    Wait wait(context, std::max(timeout_ns, idle_fence_ns));
    // Otherwise a caller that polls would fill the queue with its tries.
    if (Overdue earlier{memory.overdue.exchange(nullptr)}; earlier && earlier->queue == queue)
        await(memory, std::move(earlier), wait, timeout_ns);

    if (length != 0 && contents == Contents::live)
        memory.mapping->hand_to_cpu(memory.mapping_offset + offset, length, queue);
    else if (length != 0)
        memory.mapping->discard_to_cpu(memory.mapping_offset + offset, length, queue);

    await(memory, Overdue(new umsh_memory::Overdue{queue, context.device->fence(queue)}), wait, timeout_ns);
    if (CpuAccess *access = cpu_access(memory); access != nullptr && length != 0)
        access->begin(wait);

    if (contents == Contents::live)
        invalidate(memory, offset, length);
    if (length == memory.size)
        memory.with_gpu.store(false, std::memory_order_relaxed);
    context.pool.depot.tidy_now(); // the likeliest moment for the device to be idle
}

} // namespace
} // namespace umsh

umsh_status umsh_hand_to_gpu(const umsh_memory *memory, size_t offset, size_t length, umsh_queue queue) {
    return umsh::guard([&] {
        const umsh_memory &binding = umsh::checked(memory, "memory");
        length = umsh::checked_length(binding, offset, length);
        if (length == 0)
            return;
        umsh::flush(binding, offset, length);
        if (umsh::CpuAccess *access = umsh::cpu_access(binding))
            access->end();
        if (umsh::moves_whole(binding))
            binding.with_gpu.store(true, std::memory_order_relaxed);
        binding.mapping->hand_to_gpu(binding.mapping_offset + offset, length, queue);
    });
}

umsh_status umsh_hand_to_cpu(const umsh_memory *memory, size_t offset, size_t length, umsh_queue queue,
                             uint64_t timeout_ns) {
    return umsh::guard([&] {
        umsh::hand_to_cpu(umsh::checked(memory, "memory"), offset, length, queue, timeout_ns,
                          umsh::Contents::live);
    });
}

umsh_status umsh_discard(const umsh_memory *memory, size_t offset, size_t length, umsh_queue queue,
                         uint64_t timeout_ns) {
    return umsh::guard([&] {
        umsh::hand_to_cpu(umsh::checked(memory, "memory"), offset, length, queue, timeout_ns,
                          umsh::Contents::dead);
    });
}
