// SPDX-License-Identifier: Apache-2.0
// What signals, tokens, mutexes and channels share: their memory, the CPU's endpoint, and its wait.
#pragma once

#include <memory>
#include <mutex>

#include <umsh/control.h>
#include <umsh/device/endpoint.h>

#include "memory/memory.h"
#include "wait.h"
#include "watch.h"

namespace umsh {

// A control object's memory, with a descriptor that has been checked against it.
struct ControlMemory {
    Ref<umsh_memory> binding;
    umsh_descriptor descriptor{};
};

// Binds and lays out a new object. Fails as unsupported if the device lacks the scope.
ControlMemory create_control_memory(umsh_context &context, umsh_descriptor descriptor, umsh_scope scope,
                                    uint32_t exportable);

// The layout flag for a direction, which must be one way.
uint32_t direction_flag(umsh_direction direction);

// Gives the protocols' statuses their message.
umsh_status explain(umsh_status status) noexcept;

class Control : public Object {
public:
    umsh_context &context() const { return *memory_->context; }
    const umsh_memory &memory() const { return *memory_; }
    const umsh_descriptor &descriptor() const { return descriptor_; }
    umsh_handle cuda_handle() const;

    // The CPU's endpoint, for what any number of threads may do at once.
    umsh_endpoint endpoint() const {
        umsh_endpoint end{reinterpret_cast<uint64_t *>(memory_->host), nullptr, descriptor_, {}, UMSH_CPU};
        end.own = umsh_our(&end, UMSH_LINE_OWN);
        return end;
    }

    // Runs a step that one thread may take at a time, from where the last one left off.
    template <typename Step>
    [[gnu::always_inline]] auto alone(umsh_endpoint &end, Step &&step) const {
        const std::lock_guard lock(turn_);
        umsh_endpoint_resume(&end);
        return step();
    }

    // Fails if no wait can succeed any more, because the device is lost.
    void check_alive() const;

    virtual void on_cancel() const {}

    Watch &watch() const { return watch_; }

protected:
    Control(Kind kind, ControlMemory memory);

private:
    const Ref<umsh_memory> memory_; // first, since it keeps the context alive
    const umsh_descriptor descriptor_;
    const std::unique_ptr<OwnLine> gpu_line_;
    mutable std::mutex turn_;
    mutable Watch watch_{*this};
};

// A caller's umsh_object that must be a control object.
const Control &checked_control(const umsh_object *handle);

// The protocols' timer on the CPU: it spins, sleeps, and notices a lost device.
class HostTimer : public umsh_timer {
public:
    HostTimer(const Control &control, uint64_t timeout_ns)
        : umsh_timer{0, 0, &HostTimer::pause}, wait_(control.context(), timeout_ns) {}

    void follow(const uint64_t *word) { wait_.follow(word); }

private:
    static umsh_status pause(umsh_timer *timer) noexcept;

    Wait wait_;
};

// Repeats `step(end, timer)` until it succeeds or the wait ends.
template <typename Step>
[[gnu::always_inline]] inline umsh_status retry(const Control &control, uint64_t timeout_ns, Step &&step) {
    umsh_endpoint end = control.endpoint();
    HostTimer timer(control, timeout_ns);
    umsh_status status = UMSH_OK;
    UMSH_RETRY(status, &end, &timer, step(end, timer))
    return status == UMSH_OK ? status : explain(status);
}

} // namespace umsh
