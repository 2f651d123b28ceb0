// SPDX-License-Identifier: Apache-2.0
// Which extension supplies what.
#include <umsh/extensions.h>

#include "arguments.h"
#include "context.h"
#include "l2_drivers.h"
#include "module.h"

namespace {

#ifdef __aarch64__
constexpr const char *cache_supplies = "invalidating a range without cleaning it";
#else
constexpr const char *cache_supplies = "flushing whole CPU caches, given CAP_SYS_ADMIN";
#endif

} // namespace

umsh_status umsh_extension_info(const umsh_context *context, umsh_extension extension,
                                umsh_extension_report *report) {
    return umsh::guard([&] {
        const umsh::DeviceFacts &facts = umsh::checked(context, "context").device->facts();
        umsh::check_value(extension, UMSH_EXTENSION_PAGES, UMSH_EXTENSION_GPU_L2, "extension");

        umsh_extension_report ours{sizeof ours};
        std::string refusal;
        if (extension == UMSH_EXTENSION_GPU_L2) {
            ours.name = "gpu_l2";
            ours.supplies = "cleaning and invalidating the GPU's whole L2";
            refusal = umsh::refusal_of([&] { umsh::open_l2_node(facts); });
        } else {
            const bool pages = extension == UMSH_EXTENSION_PAGES;
            ours.name = pages ? umsh::pages_module : umsh::cache_module;
            ours.supplies = pages ? "write-combined and uncached bindings, and dma-bufs" : cache_supplies;
            refusal = umsh::refusal_of([&] { umsh::open_module(ours.name); });
        }
        ours.available = refusal.empty() ? 1 : 0;
        refusal.copy(ours.refusal, sizeof ours.refusal - 1);
        umsh::write_report(report, ours);
    });
}
