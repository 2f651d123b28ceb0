// SPDX-License-Identifier: Apache-2.0
#include "arguments.h"

#include <algorithm>
#include <cstring>

namespace umsh {
namespace {

constexpr size_t size_field = sizeof(size_t);
constexpr size_t largest_struct = 4096;

size_t declared_size(const void *theirs, size_t our_size, const char *name) {
    size_t size = 0;
    std::memcpy(&size, theirs, size_field);
    if (size < size_field || size > largest_struct || size % size_field != 0)
        fail(UMSH_INVALID_ARGUMENT, "%s->struct_size is %zu; set it to the struct's sizeof, %zu", name, size,
             our_size);
    return size;
}

} // namespace

void read_struct(void *ours, size_t our_size, const void *theirs, const char *name) {
    const size_t size = declared_size(theirs, our_size, name);
    const auto *bytes = static_cast<const unsigned char *>(theirs);
    for (size_t at = our_size; at < size; ++at)
        if (bytes[at] != 0)
            fail(UMSH_UNSUPPORTED,
                 "%s->struct_size is %zu and byte %zu is set, but libumsh %s knows only %zu", name, size, at,
                 umsh_version(), our_size);
    std::memcpy(ours, theirs, std::min(size, our_size));
}

void write_struct(void *theirs, const void *ours, size_t our_size, const char *name) {
    const size_t size = declared_size(theirs, our_size, name);
    char *fields = static_cast<char *>(theirs) + size_field;
    std::memset(fields, 0, size - size_field);
    std::memcpy(fields, static_cast<const char *>(ours) + size_field, std::min(size, our_size) - size_field);
}

} // namespace umsh
