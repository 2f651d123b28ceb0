// SPDX-License-Identifier: Apache-2.0
// The checks that callers' pointers, enumerations and size-prefixed structs pass through.
#pragma once

#include <cstddef>
#include <type_traits>

#include "error.h"
#include "first_sizes.h"

namespace umsh {

template <typename T>
T &required(T *pointer, const char *name) {
    if (pointer == nullptr)
        fail(UMSH_INVALID_ARGUMENT, "%s is null", name);
    return *pointer;
}

// An output handle, cleared so that a failure leaves null.
template <typename T>
T *&output(T **pointer, const char *name) {
    return required(pointer, name) = nullptr;
}

// Checks an enumeration, a flag (0 to 1) or a reserved field (0 to 0).
inline void check_value(unsigned value, unsigned first, unsigned last, const char *name) {
    if (value < first || value > last)
        fail(UMSH_INVALID_ARGUMENT, "%s has the unknown value %u; expected %u to %u", name, value, first,
             last);
}

// Resolves UMSH_WHOLE and returns the length of a range that lies within `size` bytes.
inline size_t check_range(size_t offset, size_t length, size_t size) {
    if (length == UMSH_WHOLE && offset <= size)
        return size - offset;
    if (offset > size || length > size - offset)
        fail(UMSH_INVALID_ARGUMENT, "%zu bytes at offset %zu lie outside the binding's %zu", length, offset,
             size);
    return length;
}

struct StructSizes {
    size_t first;
    size_t ours;
};

template <typename Struct>
constexpr StructSizes sizes_of() {
    static_assert(std::has_unique_object_representations_v<Struct>, "padding could not become a field");
    static_assert(umsh_first_size<Struct> != 0 && umsh_first_size<Struct> <= sizeof(Struct),
                  "see first_sizes.h");
    return {umsh_first_size<Struct>, sizeof(Struct)};
}

void read_struct(void *ours, StructSizes sizes, const void *theirs, const char *name);
void write_struct(void *theirs, const void *ours, StructSizes sizes, const char *name);

// Fields that the caller's version lacks read as zero; those that ours lacks must be zero.
template <typename Options>
Options read_options(const Options *theirs, const char *name = "options") {
    Options ours{};
    if (theirs != nullptr)
        read_struct(&ours, sizes_of<Options>(), theirs, name);
    return ours;
}

// Fills as much as the caller's version has, and zeroes what ours lacks.
template <typename Report>
void write_report(Report *theirs, const Report &ours, const char *name = "report") {
    write_struct(&required(theirs, name), &ours, sizes_of<Report>(), name);
}

} // namespace umsh
