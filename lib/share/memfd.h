// SPDX-License-Identifier: Apache-2.0
// Making memfds, and telling what a caller's descriptor is.
#pragma once

#include <cstddef>
#include <cstdint>

#include <umsh/attributes.h>

#include "descriptor.h"

namespace umsh {

// Empty, with its size and its seals fixed for good.
Descriptor create_memfd(size_t size, umsh_page_size page_size);

// Close-on-exec, and never one of the standard streams.
Descriptor duplicate(int fd);

struct DescriptorFacts {
    enum class Type : uint8_t { other, unsealed_memfd, memfd, dma_buf };

    Type type = Type::other;
    uint64_t size = 0; // cannot fall, for the last two types
    size_t page = 0;
};

DescriptorFacts inspect_descriptor(int fd);

} // namespace umsh
