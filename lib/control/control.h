// SPDX-License-Identifier: Apache-2.0
// What signals, tokens, mutexes and channels share: their memory, and the CPU's endpoint.
#pragma once

#include <memory>
#include <mutex>

#include <umsh/control.h>
#include <umsh/device/endpoint.h>

#include "memory/memory.h"
#include "watch.h"

namespace umsh {

class Peers;

// A control object's memory, with a descriptor that has been checked against it.
struct ControlMemory {
    Ref<umsh_memory> binding;
    umsh_descriptor descriptor{};
    uint64_t *shared = nullptr;   // the object, within the binding
    std::shared_ptr<Peers> peers; // null unless it is exportable
    umsh_side side = UMSH_CPU;    // the end that this process works
    bool attached = false;        // another handle created it
};

// Checks an option's scope, and fills in the default.
umsh_scope control_scope(umsh_scope scope);

// Binds and lays out a new object. Fails as unsupported if the device lacks the scope.
ControlMemory create_control_memory(umsh_context &context, umsh_descriptor descriptor, umsh_scope scope,
                                    uint32_t exportable);

// The layout flag for a direction, which must be one way.
uint32_t direction_flag(umsh_direction direction);

class Control : public Object {
public:
    umsh_context &context() const { return *memory_->context; }
    const umsh_memory &memory() const { return *memory_; }
    const umsh_descriptor &descriptor() const { return descriptor_; }
    umsh_handle cuda_handle() const;

    // Whether this process's CPU sets the signal or sends on the channel.
    bool leads() const { return ((descriptor_.flags & UMSH_LAYOUT_GPU_LEADS) != 0) == (side_ == UMSH_GPU); }

    // The CPU's endpoint, for what any number of threads may do at once.
    umsh_endpoint endpoint() const {
        umsh_endpoint end{shared_, nullptr, descriptor_, {}, lines_};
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

    // Fails if no wait can succeed any more, because the device is lost or the peer has gone.
    void check_alive() const;

    // A try with no time to wait calls no driver, but must still fail once a watch has found the device lost.
    void recall_loss() const {
        if (found_lost_.load(std::memory_order_relaxed))
            check_alive();
    }

    bool has_peers() const { return peers_ != nullptr; }

    // The end that ends the waits of `side`.
    umsh_side awaited_by(umsh_side side) const;

    // Whether the processes that the CPU would wait for have gone. What they did before is visible after.
    bool peer_gone() const noexcept;

    // Whether the receiver's count is one that no receiver can reach, which several senders take for "full".
    bool count_is_corrupt() const;

    // Kernels cannot see a process end, so from here on the watcher tells them.
    void lend_to_kernels() const;
    void tell_kernels(bool gone) const;

    virtual void on_cancel() const {}

    // The handle is gone, but the object awaits queued work.
    virtual void on_abandon() const {}

    Watch &watch() const { return watch_; }

protected:
    Control(Kind kind, ControlMemory memory);
    ~Control() override;

private:
    const Ref<umsh_memory> memory_; // first, since it keeps the context alive
    const umsh_descriptor descriptor_;
    uint64_t *const shared_;
    const umsh_side side_;
    const umsh_side lines_; // the side whose lines the CPU writes
    const std::shared_ptr<Peers> peers_;
    const std::unique_ptr<OwnLine> gpu_line_;
    mutable std::atomic<bool> lent_{false};
    mutable std::atomic<bool> found_lost_{false};
    mutable std::mutex turn_;
    mutable Watch watch_{*this};
};

// A binding itself, or the one that holds a control object.
const umsh_memory &binding_of(const Object &object);

// A caller's umsh_object that must be a control object.
const Control &checked_control(const umsh_object *handle);

} // namespace umsh
