// SPDX-License-Identifier: Apache-2.0
// The machine's address space. It always holds the newest bytes; words.cpp and caches.cpp know who sees them.
#include <cstring>

#include "state.h"

namespace model {
namespace {

struct Line {
    Region region;
    const char *name;
    size_t allocation; // its offset
};

alignas(4096) std::byte memory[memory_size];
std::byte initial[memory_size];
Line lines[memory_size / line_size];
size_t used = 0;
Hardware simulated;

} // namespace

void *allocate(const char *name, size_t size, Region region) {
    const size_t begin = used;
    for (; used < begin + size; used += line_size) {
        if (used == memory_size)
            violate("the scenario needs more than %zu bytes", memory_size);
        lines[used / line_size] = {region, name, begin};
    }
    return memory + begin;
}

size_t offset_of(const void *address) {
    const size_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(memory);
    if (offset >= used)
        violate("an access outside the machine's memory");
    return offset;
}

Region region_of(const void *address) {
    return lines[offset_of(address) / line_size].region;
}

const Cache &cache_of(const void *address, umsh_side side) {
    static constexpr Cache private_memory;
    const Region region = region_of(address);
    if (region == Region::buffer || region == Region::ghost)
        return private_memory;
    return (region == Region::payload ? simulated.payload : simulated.control).of(side);
}

std::string name_of(const void *address) {
    const Line &line = lines[offset_of(address) / line_size];
    const size_t offset = offset_of(address) - line.allocation;
    return line.name +
           ('[' + std::to_string(offset / line_size) + ':' + std::to_string(offset % line_size) + ']');
}

void clear_memory(const Hardware &hardware) {
    std::memset(memory, 0, used);
    used = 0;
    simulated = hardware;
}

void save_memory() {
    std::memcpy(initial, memory, used);
}

void restore_memory() {
    std::memcpy(memory, initial, used);
}

} // namespace model
