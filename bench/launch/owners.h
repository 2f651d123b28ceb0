// SPDX-License-Identifier: Apache-2.0
// Owners of libumsh's handles, for code in which a failure throws launch::Error.
#pragma once

#include "launch/launch.h"

namespace launch {

struct Release {
    void operator()(umsh_context *context) const { umsh_close(context); }
    void operator()(umsh_memory *memory) const { umsh_unbind(memory); }
    void operator()(umsh_signal *signal) const { umsh_signal_destroy(signal); }
    void operator()(umsh_token *token) const { umsh_token_destroy(token); }
    void operator()(umsh_mutex *mutex) const { umsh_mutex_destroy(mutex); }
    void operator()(umsh_channel *channel) const { umsh_channel_destroy(channel); }
};

template <typename Handle>
using Owner = std::unique_ptr<Handle, Release>;

// Calls a function whose last parameter returns a handle: `make<umsh_memory>(umsh_bind, context, 64,
// nullptr)`.
template <typename Handle, typename Create, typename... Args>
Owner<Handle> make(Create create, Args... args) {
    Handle *handle = nullptr;
    check(create(args..., &handle));
    return Owner<Handle>(handle);
}

inline Owner<umsh_memory> bind(umsh_context *context, size_t size,
                               const umsh_bind_options *options = nullptr) {
    return make<umsh_memory>(umsh_bind, context, size, options);
}

template <typename Element>
Element *host(const Owner<umsh_memory> &memory) {
    return static_cast<Element *>(umsh_host_pointer(memory.get()));
}

inline umsh_usage_report usage(umsh_context *context) {
    return ask<umsh_usage_report>(umsh_usage_info, context);
}

} // namespace launch
