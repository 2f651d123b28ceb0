// SPDX-License-Identifier: Apache-2.0
#include "areas.h"

#include <array>
#include <charconv>
#include <cinttypes>
#include <climits>
#include <cstdio>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "descriptor.h"
#include "error.h"
#include "memory/text_file.h"

namespace umsh {
namespace {

// This thread's, since the process's is empty once the main thread has ended.
constexpr const char *list_path = "/proc/thread-self/maps";

// PROCMAP_QUERY, which is newer than the oldest supported headers.
struct Query {
    enum : uint64_t { readable = 1, writable = 2, shared = 8, covering_or_next = 0x10 };

    uint64_t size = sizeof(Query);
    uint64_t wanted = covering_or_next;
    uint64_t address = 0;
    uint64_t begin = 0, end = 0, flags = 0, page_size = 0, offset = 0, inode = 0;
    uint32_t device_major = 0, device_minor = 0, name_size = 0, build_id_size = 0;
    char *name = nullptr;
    char *build_id = nullptr;
};
constexpr unsigned long query_request = _IOWR('f', 17, Query);

bool copies_on_write(bool shared, uint64_t inode, std::string_view name) {
    return !shared && inode != 0 && name != "/dev/zero" && !name.starts_with("/anon_hugepage");
}

} // namespace

void visit_areas(uintptr_t address, const AreaVisitor &visit) {
    const Descriptor list(open(list_path, O_RDONLY | O_CLOEXEC));
    for (std::array<char, PATH_MAX> name;;) {
        Query query{.address = address, .name_size = name.size(), .name = name.data()};
        if (!list || ioctl(list.get(), query_request, &query) != 0)
            return read_areas(address, visit);
        if (!visit({query.begin, query.end, (query.flags & Query::readable) != 0,
                    (query.flags & Query::writable) != 0,
                    copies_on_write((query.flags & Query::shared) != 0, query.inode,
                                    query.name_size != 0 ? name.data() : "")}))
            return;
        address = query.end;
    }
}

void read_areas(uintptr_t address, const AreaVisitor &visit) {
    const bool listed = read_lines(list_path, [&](std::string_view text) {
        Area area;
        const char *last = text.data() + text.size();
        const char *dash = std::from_chars(text.data(), last, area.begin, 16).ptr;
        const char *rest = dash == last ? last : std::from_chars(dash + 1, last, area.end, 16).ptr;
        if (area.end <= address)
            return true;
        const std::string fields(rest, last);
        std::array<char, 4> access{};
        uint64_t inode = 0;
        int name = 0;
        if (std::sscanf(fields.c_str(), " %4c %*s %*s %" SCNu64 " %n", access.data(), &inode, &name) != 2)
            return true;
        area.readable = access[0] == 'r';
        area.writable = access[1] == 'w';
        area.copies_on_write = copies_on_write(access[3] != 'p', inode, fields.c_str() + name);
        return visit(area);
    });
    if (!listed)
        fail(UMSH_SYSTEM_ERROR, "cannot read %s, to check the mapping", list_path);
}

} // namespace umsh
