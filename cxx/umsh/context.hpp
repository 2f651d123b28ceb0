// SPDX-License-Identifier: Apache-2.0
/** @file
 * Devices and contexts: umsh/context.h in C++.
 */
#ifndef UMSH_CONTEXT_HPP
#define UMSH_CONTEXT_HPP

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <umsh/owner.hpp>
#include <umsh/pool.h>
#include <umsh/timeout.hpp>

namespace umsh {
inline namespace v1 {

/** A device, as its driver describes it. */
struct DeviceReport {
    std::string id;        ///< What OpenOptions::device takes, such as "cuda:0".
    std::string name;      ///< The vendor's name for it.
    std::string driver;    ///< The runtime and its version.
    Backend backend;       ///< The runtime that drives it.
    DeviceKind kind;       ///< Integrated, discrete or CPU.
    Platform platform;     ///< The profile that applies.
    bool unified;          ///< The device works in the CPU's own memory.
    uint32_t vendor_id;    ///< The PCI vendor, or 0.
    uint32_t pci_id;       ///< The PCI device, or 0.
    uint32_t architecture; ///< CUDA's compute capability (87 for 8.7), Intel's IP version, or 0.
    bool native_atomics;   ///< The vendor promises read-modify-writes atomic against the CPU.
};

/** Where a context's memory is. */
using UsageReport = umsh_usage_report;

/** Receives log messages, on any thread. It must neither throw nor call libumsh. */
using Log = std::function<void(LogLevel level, const char *message)>;

/** Options of Context::open(). */
struct OpenOptions {
    std::string device{}; ///< A device id. Default: `UMSH_DEVICE`, else the first device of the best kind.
    void *cuda_context = nullptr;         ///< The application's `CUcontext`, which must outlive this one.
    void *opencl_context = nullptr;       ///< The application's `cl_context` to work in.
    const Log *log = nullptr;             ///< Not copied: it must outlive the context and all of its objects.
    std::optional<Timeout> spin{};        ///< How long a wait spins before it sleeps. It may be zero.
    std::optional<uint64_t> pool_limit{}; ///< The most unbound bytes kept for reuse. It may be zero.
    bool allow_observed = false;          ///< Accepts Evidence::observed mechanisms as well as guarantees.
};

/** @cond */
namespace detail {

inline DeviceReport device_report(const umsh_device_report &c) {
    return {
        c.id,           c.name,      c.driver, from_c(c.backend), from_c(c.kind),       from_c(c.platform),
        c.unified != 0, c.vendor_id, c.pci_id, c.architecture,    c.native_atomics != 0};
}

inline umsh_open_options c_options(const OpenOptions &options) noexcept {
    auto c = sized<umsh_open_options>();
    c.device = options.device.empty() ? nullptr : options.device.c_str();
    c.cuda_context = options.cuda_context;
    c.opencl_context = options.opencl_context;
    if (options.log != nullptr && *options.log) {
        c.log = [](void *log, umsh_log_level level, const char *message) noexcept {
            (*static_cast<const Log *>(log))(from_c(level), message);
        };
        c.log_data = const_cast<Log *>(options.log);
    }
    if (options.spin)
        c.spin_ns = *options.spin == try_once ? UMSH_NO_SPIN : options.spin->nanoseconds();
    if (options.pool_limit)
        c.pool_limit = *options.pool_limit == 0 ? UMSH_NO_POOL : *options.pool_limit;
    c.allow_observed = options.allow_observed;
    return c;
}

} // namespace detail
/** @endcond */

/** The loaded library's version, such as "1.0.0". */
inline const char *version() noexcept {
    return umsh_version();
}

/** Describes the devices of every backend. There may be none. */
inline Result<std::vector<DeviceReport>> devices() {
    const Result<size_t> count = detail::fetch<size_t>(0, umsh_device_count);
    if (!count)
        return count.error();
    std::vector<DeviceReport> reports;
    for (size_t index = 0; index < *count; ++index) {
        const auto report = detail::fetch_report<umsh_device_report>(umsh_device_info, index);
        if (!report)
            return report.error();
        reports.push_back(detail::device_report(*report));
    }
    return reports;
}

/** One open device. Its objects keep the device open, so they may outlive the Context. */
class Context : public Owner<umsh_context, umsh_close> {
public:
    using Owner::Owner;

    /** Opens a device and runs its self-test: umsh_open(). */
    static Result<Context> open(const OpenOptions &options = {}) {
        const umsh_open_options c = detail::c_options(options);
        return detail::create<Context>(umsh_open, &c);
    }

    /** Describes the device. */
    Result<DeviceReport> info() const {
        return detail::fetch_report<umsh_device_report>(umsh_context_info, get())
            .transform(detail::device_report);
    }

    /** Reports the budget and the bytes that it holds: umsh_usage_info(). */
    Result<UsageReport> usage() const { return detail::fetch_report<UsageReport>(umsh_usage_info, get()); }

    /** Frees unbound pages down to @p keep bytes: umsh_trim(). **It may wait for every running kernel.** */
    Result<> trim(size_t keep = 0) const { return Result<>(umsh_trim(get(), keep)); }
};

} // namespace v1
} // namespace umsh

#endif
