// SPDX-License-Identifier: Apache-2.0
#include <umsh/device/signal_protocol.h>

#include "arguments.h"
#include "objects.h"
#include "retry.h"

using namespace umsh;

namespace {

bool set_by_gpu(const umsh_signal &signal) {
    return (signal.descriptor().flags & UMSH_LAYOUT_GPU_LEADS) != 0;
}

umsh_status set(umsh_signal *handle, uint64_t value, bool ordered) {
    return guard([&] {
        const umsh_signal &signal = checked(handle, "signal");
        if (!signal.leads())
            fail(UMSH_INVALID_STATE,
                 set_by_gpu(signal) ? "the signal was created UMSH_TO_CPU, so only kernels and queues set it"
                                    : "the signal was created UMSH_TO_GPU, so the GPU's end only waits");
        umsh_endpoint end = signal.endpoint();
        signal.alone(end, [&] { umsh_signal_raise(&end, value, ordered); });
        signal.queued.advance();
    });
}

umsh_status wait(umsh_signal *handle, uint64_t value, uint64_t timeout_ns, bool ordered) {
    return guard([&] {
        const umsh_signal &signal = checked(handle, "signal");
        return retry(signal, timeout_ns, [&](umsh_endpoint &end, const umsh_timer &timer) {
            signal.queued.advance();
            const umsh_status status = umsh_signal_try_wait(&end, value, ordered, &timer);
            if (status != UMSH_OK && signal.queued.broken())
                fail(UMSH_DEVICE_LOST, "the queue that was to set the signal has failed");
            return status;
        });
    });
}

} // namespace

umsh_status umsh_signal_create(umsh_context *context, umsh_direction direction,
                               const umsh_signal_options *options, umsh_signal **signal) {
    return guard([&] {
        umsh_signal *&result = output(signal, "signal");
        checked(context, "context");
        const auto chosen = read_options(options);
        const umsh_descriptor descriptor{.kind = UMSH_LAYOUT_SIGNAL, .flags = direction_flag(direction)};
        result =
            new umsh_signal(create_control_memory(*context, descriptor, chosen.scope, chosen.exportable));
        const umsh_endpoint end = result->endpoint();
        umsh_port_store(umsh_our(&end, UMSH_LINE_COUNT), chosen.initial_value);
        umsh_port_store(umsh_their(&end, UMSH_LINE_COUNT), chosen.initial_value);
    });
}

void umsh_signal_destroy(umsh_signal *signal) {
    release_handle(signal);
}

umsh_status umsh_set(umsh_signal *signal, uint64_t value) {
    return set(signal, value, true);
}

umsh_status umsh_set_relaxed(umsh_signal *signal, uint64_t value) {
    return set(signal, value, false);
}

umsh_status umsh_wait(umsh_signal *signal, uint64_t value, uint64_t timeout_ns) {
    return wait(signal, value, timeout_ns, true);
}

umsh_status umsh_wait_relaxed(umsh_signal *signal, uint64_t value, uint64_t timeout_ns) {
    return wait(signal, value, timeout_ns, false);
}

umsh_status umsh_signal_value(const umsh_signal *signal, uint64_t *value) {
    return guard([&] {
        checked(signal, "signal").queued.advance();
        const umsh_endpoint end = signal->endpoint();
        required(value, "value") = umsh_signal_read(&end);
        umsh_acquire_reads();
    });
}

umsh_status umsh_enqueue_set(umsh_signal *signal, uint64_t value, umsh_queue queue) {
    return guard([&] {
        if (!set_by_gpu(checked(signal, "signal")))
            fail(UMSH_INVALID_STATE, "the signal was created UMSH_TO_GPU, so only the CPU sets it");
        signal->queued.add_set(value, queue);
    });
}

umsh_status umsh_enqueue_wait(umsh_signal *signal, uint64_t value, umsh_queue queue, uint64_t timeout_ns) {
    return guard([&] { checked(signal, "signal").queued.add_wait(value, queue, timeout_ns); });
}

umsh_status umsh_enqueue_wait_status(umsh_signal *signal) {
    return guard([&] {
        const umsh_status status = checked(signal, "signal").queued.take_status();
        if (status != UMSH_OK)
            fail(status, "a queue went ahead before the signal reached its value: %s",
                 umsh_status_name(status));
    });
}
