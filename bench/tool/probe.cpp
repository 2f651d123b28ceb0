// SPDX-License-Identifier: Apache-2.0
// umsh-probe: what the library finds on this machine and, on request, whether the machine bears it out.
#include <sys/utsname.h>
#include <unistd.h>

#include <fstream>
#include <functional>
#include <mutex>

#include <umsh/extensions.h>
#include <umsh/names.h>
#include <umsh/policy.h>
#include <umsh/pool.h>

#include "launch/owners.h"
#include "matrix/matrix.h"
#include "self_test/self_test.h"
#include "tool/command_line.h"
#include "tool/json.h"

namespace {

using launch::ask;
using launch::check;
using self_test::Verdict;
using tool::Json;

const char *name_of(Verdict verdict) {
    constexpr std::array names{"passed", "inconclusive", "skipped", "failed"};
    return names.at(static_cast<size_t>(verdict));
}

// Why the call that gave `status` was refused, or "" if it was not. Any other failure is thrown.
std::string refusal(umsh_status status) {
    if (status == UMSH_UNSUPPORTED)
        return umsh_error_message();
    check(status);
    return "";
}

Json first_line_of(const char *path) {
    std::string line;
    return std::getline(std::ifstream(path), line, '\n') ? Json(line.c_str()) : Json();
}

Json describe_system() {
    utsname system{};
    uname(&system);
    return {{"libumsh", umsh_version()},
            {"kernel", system.release},
            {"machine", system.machine},
            {"cpus", sysconf(_SC_NPROCESSORS_ONLN)},
            {"page_bytes", sysconf(_SC_PAGESIZE)},
            {"transparent_huge_pages", first_line_of("/sys/kernel/mm/transparent_hugepage/enabled")}};
}

Json describe_devices() {
    size_t count = 0;
    check(umsh_device_count(&count));
    Json devices = Json::array();
    for (size_t index = 0; index < count; ++index) {
        const auto device = ask<umsh_device_report>(umsh_device_info, index);
        devices.push_back(
            {{"id", device.id}, {"platform", umsh_platform_name(device.platform)}, {"name", device.name}});
    }
    return devices;
}

Json describe_device(const umsh_context *context, const tool::ProbeOptions &options) {
    constexpr std::array kinds{"integrated", "discrete", "cpu"};
    const auto device = ask<umsh_device_report>(umsh_context_info, context);
    std::array<char, 24> pci_id{};
    std::snprintf(pci_id.data(), pci_id.size(), "%04x:%04x", device.vendor_id, device.pci_id);
    return {{"id", device.id},
            {"name", device.name},
            {"driver", device.driver},
            {"kind", kinds.at(device.kind - UMSH_DEVICE_INTEGRATED)},
            {"platform", umsh_platform_name(device.platform)},
            {"pci_id", pci_id.data()},
            {"architecture", device.architecture},
            {"unified", device.unified != 0},
            {"native_atomics", device.native_atomics != 0},
            {"allow_observed", options.allow_observed}};
}

Json describe_binding(const umsh_context *context, const umsh_memory *memory) {
    const auto binding = ask<umsh_binding_report>(umsh_binding_info, memory);
    const umsh_extension extension = binding.extension;
    const auto known_by = [](const char *value, umsh_source source) {
        return source == UMSH_SOURCE_UNKNOWN ? "unknown"
                                             : std::string(value) + " (" + umsh_source_name(source) + ")";
    };
    const umsh_attributes &effective = binding.effective;
    return {{"bytes", binding.size},
            {"huge_bytes", binding.huge_bytes},
            {"route", umsh_route_name(binding.route)},
            {"extension", extension == UMSH_EXTENSION_NONE
                              ? "none"
                              : ask<umsh_extension_report>(umsh_extension_info, context, extension).name},
            {"pages", known_by(umsh_page_size_name(effective.page_size), binding.page_size_source)},
            {"cpu_cache", known_by(umsh_cpu_cache_name(effective.cpu_cache), binding.cpu_cache_source)},
            {"gpu_cache", known_by(umsh_gpu_cache_name(effective.gpu_cache), binding.gpu_cache_source)},
            {"coherency", known_by(umsh_coherency_name(effective.coherency), binding.coherency_source)},
            {"scope", umsh_scope_name(binding.scope)},
            {"evidence", umsh_evidence_name(binding.evidence)},
            {"same_backing", umsh_backing_name(binding.same_backing)},
            {"backing_check", binding.backing_method},
            {"direct_io", binding.direct_io != 0}};
}

Json describe_policies(const umsh_memory *memory) {
    Json policies = Json::array();
    for (const umsh_side side : {UMSH_CPU, UMSH_GPU}) {
        const auto add = [&](const char *access, const char *mode, const umsh_policy_report &policy) {
            policies.push_back(
                {{"side", side == UMSH_CPU ? "CPU" : "GPU"},
                 {"access", access},
                 {"mode", mode},
                 {"scope", policy.scope == UMSH_SCOPE_DEFAULT ? Json() : Json(umsh_scope_name(policy.scope))},
                 {"evidence", umsh_evidence_name(policy.evidence)},
                 {"implementation", policy.implementation}});
        };
        for (const umsh_read_mode mode : {UMSH_READ_ALONE, UMSH_READ_AFTER_INVALIDATE, UMSH_READ_BYPASS})
            add("read", umsh_read_mode_name(mode),
                ask<umsh_policy_report>(umsh_read_policy, memory, side, mode));
        for (const umsh_write_mode mode : {UMSH_WRITE_ALONE, UMSH_WRITE_THEN_FLUSH, UMSH_WRITE_BYPASS})
            add("write", umsh_write_mode_name(mode),
                ask<umsh_policy_report>(umsh_write_policy, memory, side, mode));
    }
    return policies;
}

// What the self-test of umsh_open() left of each route.
Json describe_routes(umsh_context *context) {
    Json routes = Json::array();
    for (unsigned route = UMSH_ROUTE_SYSTEM; route <= UMSH_ROUTE_DMA_BUF; ++route) {
        umsh_bind_options options{sizeof options};
        options.route = static_cast<umsh_route>(route);
        umsh_memory *memory = nullptr;
        Json entry{{"route", umsh_route_name(options.route)},
                   {"scope", nullptr},
                   {"evidence", umsh_evidence_name(UMSH_EVIDENCE_UNSUPPORTED)},
                   {"same_backing", nullptr},
                   {"detail", refusal(umsh_bind(context, 4096, &options, &memory))}};
        if (const launch::Owner<umsh_memory> owner{memory}) {
            const auto binding = ask<umsh_binding_report>(umsh_binding_info, memory);
            entry["scope"] = umsh_scope_name(binding.scope);
            entry["evidence"] = umsh_evidence_name(binding.evidence);
            entry["same_backing"] = umsh_backing_name(binding.same_backing);
            entry["detail"] = binding.backing_method;
        }
        routes.push_back(entry);
    }
    return routes;
}

Json describe_control(umsh_context *context) {
    constexpr std::array names{"signal", "token", "mutex", "channel", "queue signal"};
    Json operations = Json::array();
    for (unsigned index = 0; index < names.size(); ++index) {
        const auto kind = static_cast<umsh_control_kind>(UMSH_CONTROL_SIGNAL + index);
        const auto control = ask<umsh_control_report>(umsh_control_info, context, kind);
        const bool limited = control.kernel_wait_limit_ns != UMSH_FOREVER;
        operations.push_back(
            {{"operation", names[index]},
             {"scope", control.scope == UMSH_SCOPE_DEFAULT ? Json() : Json(umsh_scope_name(control.scope))},
             {"evidence", umsh_evidence_name(control.evidence)},
             {"kernel_wait_limit_ns", limited ? Json(control.kernel_wait_limit_ns) : Json()},
             {"scope_limit", control.scope_limit}});
    }
    return operations;
}

Json describe_memory(umsh_context *context) {
    const auto usage = launch::usage(context);
    return {{"budget_bytes", usage.budget},
            {"bound_bytes", usage.bound},
            {"pooled_bytes", usage.pooled},
            {"awaiting_release_bytes", usage.awaiting_release}};
}

Json describe_extensions(const umsh_context *context) {
    Json extensions = Json::array();
    for (const umsh_extension kind : {UMSH_EXTENSION_PAGES, UMSH_EXTENSION_CACHE, UMSH_EXTENSION_GPU_L2}) {
        const auto extension = ask<umsh_extension_report>(umsh_extension_info, context, kind);
        extensions.push_back({{"name", extension.name},
                              {"available", extension.available != 0},
                              {"supplies", extension.supplies},
                              {"refusal", extension.refusal}});
    }
    return extensions;
}

Json describe_cell(const matrix::Cell &cell) {
    return {{"direction", cell.direction == UMSH_TO_GPU ? "to GPU" : "to CPU"},
            {"write", umsh_write_mode_name(cell.write)},
            {"read", umsh_read_mode_name(cell.read)},
            {"evidence", umsh_evidence_name(cell.evidence)},
            {"rounds", cell.rounds},
            {"stale", cell.stale}};
}

class Probe {
public:
    explicit Probe(tool::ProbeOptions options) : options_(std::move(options)) {}

    int run() {
        add("system", describe_system);
        add("devices", describe_devices);
        attempt("open", [&] { examine_device(); });
        report_["log"] = log_;
        report_["failures"] = failures_;
        (options_.json ? tool::print_json : tool::print_text)(report_);
        return failures_.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
    }

private:
    void examine_device() {
        umsh_open_options open_options = options_.open_options();
        open_options.log = log;
        open_options.log_data = this;
        const auto owner = launch::make<umsh_context>(umsh_open, &open_options);
        umsh_context *context = owner.get();
        add("device", [&] { return describe_device(context, options_); });
        add("memory", [&] { return describe_memory(context); });
        attempt("binding", [&] {
            const auto memory = launch::bind(context, size_t{4} << 20);
            report_["binding"] = describe_binding(context, memory.get());
            report_["policies"] = describe_policies(memory.get());
        });
        add("routes", [&] { return describe_routes(context); });
        add("control", [&] { return describe_control(context); });
        add("extensions", [&] { return describe_extensions(context); });
        if (options_.matrix || options_.self_test)
            attempt("matrix", [&] { run_matrix(context); });
        if (options_.self_test)
            add("self_test", [&] { return run_self_test(context); });
    }

    void run_matrix(umsh_context *context) {
        const auto conclude = [&](Verdict verdict, const char *detail) {
            report_["matrix_result"] = {{"verdict", name_of(verdict)}, {"detail", detail}};
        };
        report_["matrix"] = Json::array();
        std::vector<matrix::Cell> cells;
        try {
            // A kernel on the CPU may share a core with this thread, and then a round takes milliseconds.
            const bool on_cpu = ask<umsh_device_report>(umsh_context_info, context).kind == UMSH_DEVICE_CPU;
            cells = matrix::run(context, options_.quick ? 10 : on_cpu ? 200 : 2000);
        } catch (const launch::Error &error) {
            if (error.status != UMSH_UNSUPPORTED)
                throw;
            return conclude(Verdict::skipped, error.what());
        }
        for (const matrix::Cell &cell : cells)
            report_["matrix"].push_back(describe_cell(cell));

        if (std::any_of(cells.begin(), cells.end(), std::mem_fn(&matrix::Cell::contradicts))) {
            const char *cause = "a pair that is reported as guaranteed or observed was stale";
            conclude(Verdict::failed, cause);
            fail("matrix", cause);
        } else if (matrix::caught_a_cached_read(cells)) {
            conclude(Verdict::passed, "only weak pairs were stale");
        } else {
            conclude(Verdict::inconclusive,
                     "nothing claimed was stale, but neither was a kernel's cached read");
        }
    }

    Json run_self_test(umsh_context *context) {
        Json checks = Json::array();
        for (const self_test::Check &result : self_test::run(context, options_.quick ? 0.03 : 1)) {
            checks.push_back({{"check", result.name},
                              {"verdict", name_of(result.verdict)},
                              {"rounds", result.tally.rounds},
                              {"violations", result.tally.violations},
                              {"twin_rounds", result.twin ? Json(result.twin->rounds) : Json()},
                              {"twin_violations", result.twin ? Json(result.twin->violations) : Json()},
                              {"detail", result.detail}});
            if (result.verdict == Verdict::failed)
                fail(result.name, result.detail);
        }
        return checks;
    }

    // A bug report is most wanted when something fails, so one failure does not stop the rest.
    template <typename Step>
    void attempt(const char *name, Step &&step) {
        try {
            step();
        } catch (const std::exception &error) {
            fail(name, error.what());
        }
    }

    template <typename Describe>
    void add(const char *name, Describe &&describe) {
        attempt(name, [&] { report_[name] = describe(); });
    }

    void fail(const std::string &part, const std::string &cause) {
        failures_.push_back({{"part", part}, {"cause", cause}});
    }

    static void log(void *data, umsh_log_level level, const char *message) {
        constexpr std::array levels{"error", "warning", "info"};
        Probe &probe = *static_cast<Probe *>(data);
        const Json entry{{"level", levels.at(level - UMSH_LOG_ERROR)}, {"message", message}};
        const std::scoped_lock lock(probe.log_mutex_);
        if (std::find(probe.log_.begin(), probe.log_.end(), entry) == probe.log_.end())
            probe.log_.push_back(entry);
    }

    const tool::ProbeOptions options_;
    Json report_;
    Json failures_ = Json::array();
    Json log_ = Json::array();
    std::mutex log_mutex_;
};

} // namespace

int main(int argc, char **argv) try {
    return tool::flushed(Probe(tool::parse_probe(argc, argv)).run());
} catch (const std::exception &error) {
    std::fprintf(stderr, "umsh-probe: %s\n", error.what());
    return EXIT_FAILURE;
}
