// SPDX-License-Identifier: Apache-2.0
/** @file
 * The terms in which bindings are asked for and reported. umsh/memory.hpp has the calls.
 */
#ifndef UMSH_BINDING_HPP
#define UMSH_BINDING_HPP

#include <functional>

#include <umsh/policy.h>
#include <umsh/result.hpp>

namespace umsh {
inline namespace v1 {

/** As a length or a count: everything from the offset to the end. */
inline constexpr size_t whole = UMSH_WHOLE;

/** Bytes of a binding. The default is all of them. */
struct Range {
    size_t offset = 0;     ///< Where they begin.
    size_t length = whole; ///< How many there are.
};

/** How a binding is mapped. In a report, `automatic` means unknown. */
struct Attributes {
    PageSize page_size{};  ///< The CPU's pages.
    CpuCache cpu_cache{};  ///< The CPU's caching.
    GpuCache gpu_cache{};  ///< The GPU's caching.
    Coherency coherency{}; ///< The snooping between them.
};

/** What a binding is for. */
struct Purpose {
    Direction direction{}; ///< Default: both ways.
    Scope scope{};         ///< Default: a running kernel where the device allows, else boundaries.
    Access access{};       ///< Default: streamed once.
};

/** A progress function's answer. */
enum class Next {
    proceed, ///< The call goes on.
    cancel   ///< It fails with Status::cancelled.
};

/** Told how many bytes are done, by one thread at a time. An exception from it fails the call with
 * Status::system_error. */
using Progress = std::function<Next(uint64_t done, uint64_t total)>;

/** Options of Memory::bind(). What is asked for explicitly is met or refused. */
struct BindOptions {
    Purpose purpose{};       ///< What the memory is for.
    Route route{};           ///< Default: the plan's.
    Attributes attributes{}; ///< How it is mapped.
    size_t alignment = 0;    ///< A power of two. Default: a page from 4 KiB up, 128 bytes below.
    bool zeroed = false;     ///< Fills it with zeros. Otherwise its contents are unspecified.
    ExportKind exportable{}; ///< Default: none. Exportable pages are zeroed and never pooled.
    Progress progress{};     ///< Follows the faulting of fresh pages.
};

/** What a binding really is. */
struct BindingReport {
    size_t size;                ///< Bytes asked for.
    size_t alignment;           ///< Of the host pointer.
    size_t huge_bytes;          ///< Bytes that lie in huge pages now.
    Attributes requested;       ///< As passed.
    Attributes effective;       ///< As obtained.
    Source page_size_source;    ///< How the effective page size is known.
    Source cpu_cache_source;    ///< How the effective CPU caching is known.
    Source gpu_cache_source;    ///< How the effective GPU caching is known.
    Source coherency_source;    ///< How the effective coherency is known.
    Route route;                ///< How it was allocated and mapped.
    Scope scope;                ///< The widest scope in which it can be shared.
    Evidence evidence;          ///< For that scope.
    Backing same_backing;       ///< Whether both sides work on the same bytes.
    const char *backing_method; ///< How that was found. Lives as long as the binding.
    bool direct_io;             ///< `O_DIRECT` can read into it.
    bool zeroed;                ///< It began as zeros.
    bool read_only;             ///< Neither side may write to it.
    Extension extension;        ///< The extension that its pages came from, if any.
};

/** What implements one mode, on one side of one binding. */
struct PolicyReport {
    Evidence evidence;          ///< How sure it is.
    Scope scope;                ///< The widest scope in which it works; `automatic` if it is unsupported.
    const char *implementation; ///< Its instructions, such as "clwb". A static string.
};

/** Options of Memory::read(). */
struct ReadOptions {
    ReadMode mode{};      ///< Default: the plan's.
    uint32_t threads = 0; ///< The most threads that a large read may use. Default: the caller alone.
};

/** Options of Memory::write(). */
struct WriteOptions {
    WriteMode mode{};     ///< Default: the plan's.
    uint32_t threads = 0; ///< The most threads that a large write may use. Default: the caller alone.
};

/** @cond */
namespace detail {

constexpr umsh_purpose c_purpose(const Purpose &purpose) noexcept {
    return {to_c(purpose.direction), to_c(purpose.scope), to_c(purpose.access)};
}

constexpr umsh_attributes c_attributes(const Attributes &asked) noexcept {
    return {to_c(asked.page_size), to_c(asked.cpu_cache), to_c(asked.gpu_cache), to_c(asked.coherency)};
}

constexpr Attributes attributes(const umsh_attributes &c) noexcept {
    return {from_c(c.page_size), from_c(c.cpu_cache), from_c(c.gpu_cache), from_c(c.coherency)};
}

template <typename COptions>
void set_progress(COptions &c, const Progress &progress) noexcept {
    if (!progress)
        return;
    c.progress = [](void *function, uint64_t done, uint64_t total) {
        return (*static_cast<const Progress *>(function))(done, total) == Next::proceed ? 0 : 1;
    };
    c.progress_data = const_cast<Progress *>(&progress);
}

inline umsh_bind_options c_options(const BindOptions &options) noexcept {
    auto c = sized<umsh_bind_options>();
    c.purpose = c_purpose(options.purpose);
    c.route = to_c(options.route);
    c.attributes = c_attributes(options.attributes);
    c.alignment = options.alignment;
    c.zeroed = options.zeroed;
    c.exportable = to_c(options.exportable);
    set_progress(c, options.progress);
    return c;
}

inline umsh_read_options c_options(const ReadOptions &options) noexcept {
    auto c = sized<umsh_read_options>();
    c.mode = to_c(options.mode);
    c.threads = options.threads;
    return c;
}

inline umsh_write_options c_options(const WriteOptions &options) noexcept {
    auto c = sized<umsh_write_options>();
    c.mode = to_c(options.mode);
    c.threads = options.threads;
    return c;
}

inline BindingReport binding_report(const umsh_binding_report &c) noexcept {
    return {c.size,
            c.alignment,
            c.huge_bytes,
            attributes(c.requested),
            attributes(c.effective),
            from_c(c.page_size_source),
            from_c(c.cpu_cache_source),
            from_c(c.gpu_cache_source),
            from_c(c.coherency_source),
            from_c(c.route),
            from_c(c.scope),
            from_c(c.evidence),
            from_c(c.same_backing),
            c.backing_method,
            c.direct_io != 0,
            c.zeroed != 0,
            c.read_only != 0,
            from_c(c.extension)};
}

inline PolicyReport policy_report(const umsh_policy_report &c) noexcept {
    return {from_c(c.evidence), from_c(c.scope), c.implementation};
}

inline Result<BindingReport> binding_info(const umsh_memory *memory) {
    return fetch_report<umsh_binding_report>(umsh_binding_info, memory).transform(binding_report);
}

} // namespace detail
/** @endcond */

} // namespace v1
} // namespace umsh

#endif
