// SPDX-License-Identifier: Apache-2.0
// Prints the tables of doc/status.md: the library's plan table, and its answers on each stand-in.
#include <algorithm>

#include <unistd.h>

#include <umsh/plan_rules.h>

#include "stand_in/fixture.h"

namespace {

using namespace stand_in;
namespace plan = umsh::plan;

struct Platform {
    umsh_platform platform;
    const char *title;
    const char *model;
    std::vector<umsh_route> on_hardware; // whose tests have passed on a real device
};

void row(std::initializer_list<std::string> cells) {
    for (const std::string &cell : cells)
        std::printf("| %s ", cell.c_str());
    std::puts("|");
}

void heading(std::initializer_list<std::string> cells) {
    std::puts("");
    row(cells);
    for (size_t column = 0; column < cells.size(); ++column)
        std::printf("|---");
    std::puts("|");
}

template <typename Value>
std::string known(plan::Known<Value> attribute, const char *(*name)(Value)) {
    if (attribute.source == UMSH_SOURCE_UNKNOWN)
        return "unknown";
    return std::string(name(attribute.value)) +
           (attribute.source == UMSH_SOURCE_EXPECTED ? " (expected)" : "");
}

std::string reach(umsh_scope scope, umsh_evidence evidence) {
    if (evidence == UMSH_EVIDENCE_UNSUPPORTED)
        return "unsupported";
    return std::string(umsh_scope_name(scope)) + ", " + umsh_evidence_name(evidence);
}

bool binds(const Context &context, const plan::Binding &binding) {
    if (binding.route != UMSH_ROUTE_DMA_BUF)
        return try_bind(context, 1, {.route = binding.route, .attributes = plan::attributes_of(binding)}) ==
               UMSH_OK;
    const umsh_import_options options{.struct_size = sizeof options,
                                      .kind = UMSH_IMPORT_DESCRIPTOR,
                                      .fd = make_dma_buf(4096),
                                      .route = binding.route};
    umsh_memory *memory = nullptr;
    const umsh_status status = umsh_import(context.get(), &options, &memory);
    umsh_unbind(memory);
    close(options.fd);
    return status == UMSH_OK;
}

class Page {
public:
    explicit Page(const Platform &platform)
        : platform_(platform), profile_(plan::profile_of(platform.platform)) {}

    void print() const {
        std::printf("\n## %s\n", platform_.title);
        print_bindings();
        print_plans();
        print_policies();
        print_control_operations();
    }

private:
    // For what goes by `route`, given whether the stand-in grants it.
    std::string check(umsh_route route, bool on_stand_in) const {
        if (std::ranges::count(platform_.on_hardware, route) != 0)
            return "hardware";
        return on_stand_in ? "stand-in" : "compiled";
    }

    void print_bindings() const {
        heading({"Binding", "CPU cache", "GPU cache", "Coherency", "In a running kernel", "Check"});
        for (const plan::Binding &binding : profile_)
            row({umsh_route_name(binding.route), known(binding.cpu_cache, umsh_cpu_cache_name),
                 known(binding.gpu_cache, umsh_gpu_cache_name), known(binding.coherency, umsh_coherency_name),
                 umsh_evidence_name(binding.live), check(binding.route, binds(context_, binding))});
    }

    void print_plans() const {
        heading({"Plan for", "Binding", "Evidence", "CPU read, write", "Kernel read, write", "Check"});
        const auto modes = [](umsh_read_mode read, umsh_write_mode write) {
            return std::string(umsh_read_mode_name(read)) + ", " + umsh_write_mode_name(write);
        };
        for (const umsh_scope scope : {UMSH_SCOPE_KERNEL_BOUNDARY, UMSH_SCOPE_RUNNING_KERNEL})
            for (const umsh_access access : {UMSH_ACCESS_STREAMED, UMSH_ACCESS_REREAD}) {
                const umsh_bind_options options{sizeof options, {UMSH_BOTH_WAYS, scope, access}};
                umsh_plan_report report{sizeof report};
                assert_ok(umsh_platform_plan(platform_.platform, 1, &options, &report));
                row({std::string(umsh_scope_name(scope)) +
                         (access == UMSH_ACCESS_REREAD ? ", reread" : ", streamed"),
                     umsh_route_name(report.route), umsh_evidence_name(report.evidence),
                     modes(report.cpu_read, report.cpu_write), modes(report.gpu_read, report.gpu_write),
                     check(report.route,
                           try_bind(context_, 1, {.purpose = options.purpose, .route = report.route}) ==
                               UMSH_OK)});
            }
    }

    // A stand-in runs none of a kernel's instructions, and those of the CPU only as the host has them.
    void print_policies() const {
        const plan::Plan best = plan::select(platform_.platform, {}, plan::Nominal{true});
        const bool real = !platform_.on_hardware.empty();
        const plan::Cpu &cpu = real ? plan::x86_64 : profile_.cpu;
        const auto describe = [](const plan::Policy &policy) {
            return '`' + std::string(policy.implementation) + "`: " + reach(policy.scope, policy.evidence);
        };
        const auto print_mode = [&](const std::string &name, auto mode) {
            const plan::Policy gpu = plan::gpu_policy(best, mode);
            const bool evicts = std::strstr(gpu.implementation, "fence_evict_to_memory") != nullptr;
            row({name, describe(plan::cpu_policy(best, cpu, mode)), describe(gpu),
                 real     ? "hardware"
                 : evicts ? "not compiled"
                          : "compiled"});
        };
        heading({"Policy", "CPU", "Kernel", "Kernel's check"});
        for (const umsh_read_mode mode : {UMSH_READ_ALONE, UMSH_READ_AFTER_INVALIDATE, UMSH_READ_BYPASS})
            print_mode(std::string("read ") + umsh_read_mode_name(mode), mode);
        for (const umsh_write_mode mode : {UMSH_WRITE_ALONE, UMSH_WRITE_THEN_FLUSH, UMSH_WRITE_BYPASS})
            print_mode(std::string("write ") + umsh_write_mode_name(mode), mode);
    }

    void print_control_operations() const {
        const Context by_default = open_context();
        const auto ask = [](const Context &context, umsh_control_kind kind) {
            umsh_control_report report{sizeof report};
            assert_ok(umsh_control_info(context.get(), kind, &report));
            return reach(report.scope, report.evidence);
        };
        heading({"Control operation", "By default", "With `allow_observed`", "Check"});
        const std::pair<umsh_control_kind, const char *> kinds[] = {
            {UMSH_CONTROL_SIGNAL, "signal"},
            {UMSH_CONTROL_TOKEN, "token"},
            {UMSH_CONTROL_MUTEX, "mutex"},
            {UMSH_CONTROL_CHANNEL, "channel"},
            {UMSH_CONTROL_QUEUE_SIGNAL, "queue signal"}};
        for (const auto &[kind, name] : kinds)
            row({name, ask(by_default, kind), ask(context_, kind),
                 platform_.on_hardware.empty() ? "stand-in" : "hardware"});
    }

    const Platform &platform_;
    const plan::Profile &profile_;
    const Context context_ = open_context({.allow_observed = 1});
};

} // namespace

int main() {
    load_runtimes();
    const Platform platforms[] = {
        {UMSH_PLATFORM_RAPTOR_LAKE, "Raptor Lake", "raptor-lake"},
        {UMSH_PLATFORM_METEOR_LAKE, "Meteor Lake", "meteor-lake"},
        {UMSH_PLATFORM_ARROW_LAKE, "Arrow Lake", "arrow-lake"},
        {UMSH_PLATFORM_LUNAR_LAKE, "Lunar Lake", "lunar-lake"},
        {UMSH_PLATFORM_ORIN, "Jetson Orin", "orin"},
        {UMSH_PLATFORM_SPARK, "DGX Spark", "spark"},
        {UMSH_PLATFORM_GENERIC_CUDA,
         "Any other CUDA device",
         "pcie",
         {UMSH_ROUTE_REGISTERED, UMSH_ROUTE_HOST_VMM, UMSH_ROUTE_PINNED, UMSH_ROUTE_MANAGED}},
        {UMSH_PLATFORM_GENERIC_OPENCL,
         "Any other OpenCL device",
         "unknown-intel",
         {UMSH_ROUTE_SYSTEM, UMSH_ROUTE_PINNED, UMSH_ROUTE_FINE_SVM, UMSH_ROUTE_HOST_BUFFER,
          UMSH_ROUTE_COARSE_SVM}},
    };
    static_assert(std::size(platforms) == std::size(plan::profiles));
    for (const Platform &platform : platforms) {
        Model machine = model(platform.model);
        if (platform.platform ==
            UMSH_PLATFORM_GENERIC_OPENCL) // fine-grained SVM with atomics, as its plans assume
            machine.opencl.svm_capabilities = 1U | 2U | 8U;
        install(machine);
        Page(platform).print();
    }
}
