// SPDX-License-Identifier: Apache-2.0
// Reaching the kernel modules, and saying why one cannot be reached.
#pragma once

#include <string>

#include "../../kernel/umsh_ioctl.h"
#include "descriptor.h"
#include "error.h"

namespace umsh {

constexpr const char *pages_module = "umsh_pages";
constexpr const char *cache_module = "umsh_cache";

// Fails with UMSH_UNSUPPORTED and the remedy if the module is absent, of another version or not permitted.
Descriptor open_module(const char *name);

// The message with which `attempt` fails as unsupported, or nothing if it succeeds.
template <typename Attempt>
std::string refusal_of(const Attempt &attempt) {
    try {
        attempt();
        return {};
    } catch (const Error &error) {
        if (error.status != UMSH_UNSUPPORTED)
            throw;
        return error.what();
    }
}

} // namespace umsh
