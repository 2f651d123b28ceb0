// SPDX-License-Identifier: Apache-2.0
// The calls that list, open and describe devices.
#include "arguments.h"
#include "context.h"
#include "plan/platform.h"
#include "runtimes.h"
#include "self_test.h"

using namespace umsh;

namespace {

template <size_t size>
void copy_text(char (&field)[size], const std::string &text) {
    text.copy(field, size - 1);
}

umsh_device_report report_of(const DeviceFacts &facts, umsh_platform platform) {
    umsh_device_report report{.backend = facts.backend,
                              .kind = facts.kind,
                              .platform = platform,
                              .unified = facts.kind != UMSH_DEVICE_DISCRETE,
                              .vendor_id = facts.vendor_id,
                              .pci_id = facts.pci_id,
                              .architecture = facts.architecture,
                              .native_atomics = facts.native_atomics};
    copy_text(report.id, facts.id);
    copy_text(report.name, facts.name);
    copy_text(report.driver, facts.driver);
    return report;
}

} // namespace

const char *umsh_version(void) {
    return UMSH_VERSION;
}

umsh_status umsh_device_count(size_t *count) {
    return guard([&] {
        required(count, "count") = 0;
        *count = list_devices().size();
    });
}

umsh_status umsh_device_info(size_t index, umsh_device_report *report) {
    return guard([&] {
        required(report, "report");
        const std::vector<DeviceFacts> devices = list_devices();
        if (index >= devices.size())
            fail(UMSH_NO_DEVICE, "there is no device at index %zu; the count is %zu", index, devices.size());
        write_report(report, report_of(devices[index], identify_platform(devices[index])));
    });
}

umsh_status umsh_open(const umsh_open_options *options, umsh_context **context) {
    return guard([&] {
        umsh_context *&result = output(context, "context");
        const auto given = read_options(options);
        check_value(given.allow_observed, 0, 1, "options->allow_observed");
        check_value(given.reserved, 0, 0, "options->reserved");

        std::unique_ptr<Device> device = open_device(given);
        detect_platform(device->facts()); // refuses a device that this build's pinned platform rules out
        auto opened = Ref<umsh_context>::adopt(new umsh_context(std::move(device), given));
        const DeviceFacts &facts = opened->device->facts();
        opened->log(UMSH_LOG_INFO, "opened %s: %s, %s", facts.id.c_str(), facts.name.c_str(),
                    facts.driver.c_str());

        check_routes_ahead(*opened);
        result = opened.leak();
    });
}

umsh_status umsh_context_info(const umsh_context *context, umsh_device_report *report) {
    return guard([&] {
        const DeviceFacts &facts = checked(context, "context").device->facts();
        write_report(report, report_of(facts, detect_platform(facts)));
    });
}

umsh_status umsh_cuda_info(const umsh_context *context, umsh_cuda_report *report) {
    return guard([&] { write_report(report, checked(context, "context").device->cuda()); });
}

umsh_status umsh_opencl_info(const umsh_context *context, umsh_opencl_report *report) {
    return guard([&] { write_report(report, checked(context, "context").device->opencl()); });
}
