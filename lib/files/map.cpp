// SPDX-License-Identifier: Apache-2.0
// A binding made of the page cache's own pages.
#include <algorithm>
#include <cinttypes>

#include <umsh/file.h>

#include "arguments.h"
#include "memory/budget.h"
#include "policy/maintenance.h"
#include "source.h"

namespace umsh::files {
namespace {

constexpr size_t step = 8 * mebibyte;
constexpr unsigned threads = 16;

Ref<umsh_memory> map(umsh_context &context, const Source &source, Extent extent,
                     const umsh_map_options &options) {
    if (extent.size() == 0)
        fail(UMSH_INVALID_ARGUMENT, "the range of %s is empty, and a binding has at least 1 byte",
             source.path());
    const RouteChoice &choice =
        choose_route(context, {.purpose = {.direction = UMSH_TO_GPU}, .own_pages = true, .read_only = true});
    if (choice.backing == UMSH_BACKING_NO)
        fail(UMSH_UNSUPPORTED, "this device would copy the file's pages: %s", choice.backing_method);

    const size_t alignment = context.device->route(choice.route).offset_alignment;
    if (extent.begin % alignment != 0)
        fail(UMSH_UNSUPPORTED, "file_offset is %" PRIu64 ", but this device maps from multiples of %zu only",
             extent.begin, alignment);

    const Descriptor file = source.open();
    auto view = std::make_unique<View>(source, file, extent);
    // The budget counts cached pages as free, but pinned ones cannot be reclaimed.
    const BudgetClaim claim = context.pool.with_room(view->size, [&] { return BudgetClaim(view->size); });
    advise_page_size(view->address, view->size, UMSH_PAGES_DEFAULT);

    const Extent pages = extent.in_whole_pages();
    Progress progress(options.progress, options.progress_data, extent.size());
    parallel_for((pages.size() + step - 1) / step, threads, [&](size_t index) {
        const Extent part{pages.begin + index * step, std::min(pages.begin + (index + 1) * step, pages.end)};
        if (populate(view->at(part.begin), part.size(), Access::read) != Populated::all) {
            source.check_reaches(file, extent.end);
            fail(UMSH_SYSTEM_ERROR, "cannot read %s from byte %" PRIu64, source.path(), part.begin);
        }
        progress.advance(std::min(part.end, extent.end) - std::max(part.begin, extent.begin));
    });
    source.check_reaches(file, extent.end);

    Ref<umsh_memory> memory =
        bind_pages(context, choice, std::move(view), extent.begin - pages.begin, extent.size());
    flush(*memory, 0, extent.size()); // whoever wrote the file may have left lines in the CPU's caches
    return memory;
}

} // namespace
} // namespace umsh::files

umsh_status umsh_map_file(umsh_context *context, const char *path, uint64_t file_offset, size_t length,
                          const umsh_map_options *options, umsh_memory **memory) {
    return umsh::guard([&] {
        umsh_memory *&mapped = umsh::output(memory, "memory");
        umsh_context &owner = umsh::checked(context, "context");
        const umsh_map_options wanted = umsh::read_options(options);
        const umsh::files::Source source(path);
        mapped = umsh::files::map(owner, source, source.extent(file_offset, length), wanted).leak();
    });
}
