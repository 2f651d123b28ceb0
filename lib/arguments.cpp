// SPDX-License-Identifier: Apache-2.0
#include "arguments.h"

#include <algorithm>
#include <cstring>

namespace umsh {
namespace {

constexpr size_t size_field = sizeof(size_t);
constexpr size_t largest_struct = 4096;

size_t declared_size(const void *theirs, StructSizes sizes, const char *name) {
    size_t size = 0;
    std::memcpy(&size, theirs, size_field);
    if (size < sizes.first || size > largest_struct || size % size_field != 0)
        fail(UMSH_INVALID_ARGUMENT, "%s->struct_size is %zu; set it to the struct's sizeof, %zu", name, size,
             sizes.ours);
    return size;
}

} // namespace

void read_struct(void *ours, StructSizes sizes, const void *theirs, const char *name) {
    const size_t size = declared_size(theirs, sizes, name);
    const auto *bytes = static_cast<const unsigned char *>(theirs);
    for (size_t at = sizes.ours; at < size; ++at)
        if (bytes[at] != 0)
            fail(UMSH_UNSUPPORTED,
                 "%s->struct_size is %zu and byte %zu is set, but libumsh %s knows only %zu", name, size, at,
                 umsh_version(), sizes.ours);
    std::memcpy(ours, theirs, std::min(size, sizes.ours));
}

void write_struct(void *theirs, const void *ours, StructSizes sizes, const char *name) {
    const size_t size = declared_size(theirs, sizes, name);
    char *fields = static_cast<char *>(theirs) + size_field;
    std::memset(fields, 0, size - size_field);
    std::memcpy(fields, static_cast<const char *>(ours) + size_field,
                std::min(size, sizes.ours) - size_field);
}

} // namespace umsh
