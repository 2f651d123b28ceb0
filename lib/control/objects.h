// SPDX-License-Identifier: Apache-2.0
// The four kinds of control handle.
#pragma once

#include <vector>

#include <umsh/channel.h>
#include <umsh/mutex.h>
#include <umsh/signal.h>
#include <umsh/token.h>

#include "control.h"
#include "queued_signals.h"

namespace umsh {

// The range of a binding whose CPU caches a token or mutex maintains. It may be empty.
struct GuardedRange {
    Ref<umsh_memory> memory;
    size_t offset = 0;
    size_t length = 0;
};

template <Kind kind_of_handle>
struct Guard : Control {
    static constexpr Kind handle_kind = kind_of_handle;

    Guard(ControlMemory memory, GuardedRange guarded)
        : Control(handle_kind, std::move(memory)), range(std::move(guarded)) {}

    GuardedRange range;
};

} // namespace umsh

struct umsh_signal final : umsh::Control {
    static constexpr umsh::Kind handle_kind = umsh::Kind::signal;

    explicit umsh_signal(umsh::ControlMemory memory) : Control(handle_kind, std::move(memory)) {}

    void on_cancel() const override { queued.advance(); }

    // A queue that waits for a value which nobody can set any more would hold up its own release.
    void on_abandon() const override {
        if (leads() && !has_peers())
            queued.give_up_waits();
    }

    mutable umsh::QueuedSignals queued{*this};
};

struct umsh_token final : umsh::Guard<umsh::Kind::token> {
    using Guard::Guard;
};

struct umsh_mutex final : umsh::Guard<umsh::Kind::mutex> {
    using Guard::Guard;

    // The protocol's own word is held also by a thread that still waits for the GPU.
    std::atomic<bool> locked{false};
};

struct umsh_channel final : umsh::Control {
    static constexpr umsh::Kind handle_kind = umsh::Kind::channel;

    explicit umsh_channel(umsh::ControlMemory memory) : Control(handle_kind, std::move(memory)) {
        if (!leads() && (descriptor().flags & UMSH_LAYOUT_TAGGED) == 0)
            returned.resize(size_t{1} << descriptor().capacity_log2);
    }

    // For each slot, whether the receiver has returned it ahead of an older one. Used only within alone().
    std::vector<bool> returned;
};
