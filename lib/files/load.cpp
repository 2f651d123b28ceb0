// SPDX-License-Identifier: Apache-2.0
// The calls that load files, and the checks on their ranges.
#include <algorithm>

#include "arguments.h"
#include "engine.h"
#include "policy/maintenance.h"

namespace umsh::files {
namespace {

// The caller's elements may be of another version, so their size is the stride.
std::vector<umsh_file_range> read_ranges(const umsh_file_range *given, size_t count) {
    std::vector<umsh_file_range> ranges;
    for (size_t index = 0; index < count; ++index) {
        const size_t stride = required(given, "ranges").struct_size;
        const auto *range = reinterpret_cast<const umsh_file_range *>(
            reinterpret_cast<const std::byte *>(given) + index * stride);
        if (stride % alignof(umsh_file_range) != 0 || range->struct_size != stride)
            fail(UMSH_INVALID_ARGUMENT, "ranges[%zu].struct_size is not sizeof(umsh_file_range)", index);
        ranges.push_back(read_options(range, "a range"));
    }
    return ranges;
}

Range find_in_file(const umsh_file_range &given) {
    const Source source(given.path);
    return {source, source.extent(given.file_offset, given.length), given.offset};
}

// `place` gives the address or offset at which a range begins.
template <typename Place>
void refuse_overlaps(const std::vector<Range> &ranges, const Place &place) {
    std::vector<std::pair<uintptr_t, size_t>> starts;
    for (size_t index = 0; index < ranges.size(); ++index)
        if (ranges[index].extent.size() != 0)
            starts.emplace_back(place(ranges[index]), index);
    std::sort(starts.begin(), starts.end());
    const auto clash =
        std::adjacent_find(starts.begin(), starts.end(), [&](const auto &low, const auto &high) {
            return high.first - low.first < ranges[low.second].extent.size();
        });
    if (clash != starts.end())
        fail(UMSH_INVALID_ARGUMENT, "ranges %zu and %zu overlap in the binding", clash[0].second,
             clash[1].second);
}

void load(const std::vector<umsh_file_range> &given, Load &load) {
    std::vector<Range> ranges;
    ranges.reserve(given.size());
    for (const umsh_file_range &asked : given) {
        const umsh_memory &memory = checked(asked.memory, "memory");
        if (memory.read_only)
            fail(UMSH_INVALID_STATE, "the binding is read-only");
        Range &range = ranges.emplace_back(find_in_file(asked));
        check_range(range.offset, range.extent.size(), memory.size);
        range.memory = &memory;
        range.to = memory.host + range.offset;
    }
    refuse_overlaps(ranges, [](const Range &range) { return reinterpret_cast<uintptr_t>(range.to); });
    load.run(ranges);
}

Ref<umsh_memory> bind_and_load(umsh_context &context, size_t size, const umsh_bind_options *options,
                               const std::vector<umsh_file_range> &given, Load &load) {
    std::vector<Range> ranges;
    size_t end = 0;
    for (const umsh_file_range &asked : given) {
        if (asked.memory != nullptr)
            fail(UMSH_INVALID_ARGUMENT, "a range names a binding, but this call makes its own");
        const Range &range = ranges.emplace_back(find_in_file(asked));
        end = std::max(end, range.offset + check_range(range.offset, range.extent.size(), size));
    }
    refuse_overlaps(ranges, [](const Range &range) { return range.offset; });
    if (size == UMSH_WHOLE && end == 0)
        fail(UMSH_INVALID_ARGUMENT, "there is nothing to load%s%s, and a binding has at least 1 byte",
             ranges.empty() ? "" : " from ", ranges.empty() ? "" : ranges[0].source.path());

    const auto load_at = [&](std::byte *host, const umsh_memory *bound) {
        for (Range &range : ranges) {
            range.to = host + range.offset;
            range.memory = bound;
        }
        load.run(ranges);
    };
    const std::byte *filled = nullptr;
    std::exception_ptr failure; // held until there is a binding, whose release waits for no kernel
    Ref<umsh_memory> memory =
        bind_filling(context, size == UMSH_WHOLE ? end : size, options, [&](std::byte *host) {
            try {
                if (!failure)
                    load_at(host, nullptr);
                filled = host;
            } catch (...) {
                failure = std::current_exception();
            }
        });
    if (failure)
        std::rethrow_exception(failure);
    if (filled != memory->host)
        load_at(memory->host, &*memory);
    else
        flush(*memory, 0, end);
    return memory;
}

} // namespace
} // namespace umsh::files

using namespace umsh::files;

umsh_status umsh_load_file(umsh_memory *memory, size_t offset, const char *path, uint64_t file_offset,
                           size_t length, const umsh_load_options *options) {
    const umsh_file_range range{sizeof range, memory, offset, path, file_offset, length};
    return umsh_load_files(&range, 1, options);
}

umsh_status umsh_load_files(const umsh_file_range *ranges, size_t count, const umsh_load_options *options) {
    return umsh::guard([&] {
        Load job(options);
        load(read_ranges(ranges, count), job);
    });
}

umsh_status umsh_bind_files(umsh_context *context, size_t size, const umsh_bind_options *bind_options,
                            const umsh_file_range *ranges, size_t count,
                            const umsh_load_options *load_options, umsh_memory **memory) {
    return umsh::guard([&] {
        umsh_memory *&bound = umsh::output(memory, "memory");
        umsh_context &owner = umsh::checked(context, "context");
        Load job(load_options);
        bound = bind_and_load(owner, size, bind_options, read_ranges(ranges, count), job).leak();
    });
}
