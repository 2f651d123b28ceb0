// SPDX-License-Identifier: Apache-2.0
/** @file
 * The optional kernel modules and NVIDIA's L2 cache: umsh/extensions.h in C++.
 */
#ifndef UMSH_EXTENSIONS_HPP
#define UMSH_EXTENSIONS_HPP

#include <string>

#include <umsh/extensions.h>
#include <umsh/memory.hpp>

namespace umsh {
inline namespace v1 {

/** Whether an extension can be used now, and for what. */
struct ExtensionReport {
    const char *name;     ///< Such as "umsh_pages". A static string.
    const char *supplies; ///< What it adds on this kind of CPU. A static string.
    bool available;       ///< This process can use it.
    std::string refusal;  ///< Why not, and the remedy. Empty if it is available.
};

/** Describes an extension other than Extension::none. */
inline Result<ExtensionReport> extension_info(const Context &context, Extension extension) {
    return detail::fetch_report<umsh_extension_report>(umsh_extension_info, context.get(), to_c(extension))
        .transform([](const umsh_extension_report &c) {
            return ExtensionReport{c.name, c.supplies, c.available != 0, c.refusal};
        });
}

/** Drops @p range from the CPU's caches, **losing what only they hold**: umsh_invalidate_only(). */
inline Result<> invalidate_only(const Memory &memory, Range range) {
    return Result<>(umsh_invalidate_only(memory.get(), range.offset, range.length));
}

/** Writes back and empties the caches of every CPU, stalling them all: umsh_flush_all_cpu_caches(). */
inline Result<> flush_all_cpu_caches() {
    return Result<>(umsh_flush_all_cpu_caches());
}

/** A connection to the kernel driver of an integrated NVIDIA GPU. Not yet run on hardware. */
class GpuL2 : public Owner<umsh_gpu_l2, umsh_gpu_l2_close> {
public:
    using Owner::Owner;

    /** Opts in to the L2 operations: umsh_gpu_l2_open(). */
    static Result<GpuL2> open(const Context &context) {
        return detail::create<GpuL2>(umsh_gpu_l2_open, context.get());
    }

    /** Writes back every dirty line of the GPU's L2: umsh_gpu_l2_clean(). */
    Result<> clean() const { return Result<>(umsh_gpu_l2_clean(get())); }

    /** Cleans, then drops the lines: umsh_gpu_l2_clean_invalidate(). */
    Result<> clean_invalidate() const { return Result<>(umsh_gpu_l2_clean_invalidate(get())); }
};

} // namespace v1
} // namespace umsh

#endif
