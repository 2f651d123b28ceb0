// SPDX-License-Identifier: Apache-2.0
#include "runtimes.h"

#include <charconv>
#include <cstdlib>
#include <optional>
#include <string_view>

#include <unistd.h>

#include "error.h"

namespace umsh {
namespace {

std::vector<DeviceFacts> list(Backend &backend) {
    if (backend.runtime == nullptr)
        fail(UMSH_RUNTIME_MISSING, "this libumsh was built without its %s backend", backend.name);
    if (const pid_t first = backend.started_in; first != 0 && first != getpid())
        fail(UMSH_FORKED, "the %s runtime was started before fork() and does not survive it; exec first",
             backend.name);
    std::vector<DeviceFacts> devices = backend.runtime->list();
    backend.started_in = getpid();
    return devices;
}

// No devices where the runtime is missing; `notes` then gains the reason.
std::vector<DeviceFacts> devices_if_installed(Backend &backend, std::string &notes) {
    try {
        std::vector<DeviceFacts> devices = list(backend);
        if (devices.empty())
            notes += std::string("; the ") + backend.name + " runtime lists none";
        return devices;
    } catch (const Error &error) {
        if (error.status != UMSH_RUNTIME_MISSING)
            throw;
        notes += std::string("; ") + error.what();
        return {};
    }
}

Backend *find_backend(std::string_view name) {
    for (Backend &backend : backends)
        if (name == backend.name)
            return &backend;
    return nullptr;
}

struct DeviceId {
    Backend *backend = nullptr;
    size_t index = 0;
};

DeviceId parse_id(const char *text, const char *origin) {
    const std::string_view id(text);
    const size_t colon = id.find(':');
    if (Backend *backend = find_backend(id.substr(0, colon));
        backend != nullptr && colon != std::string_view::npos) {
        size_t index = 0;
        const auto [end, error] = std::from_chars(text + colon + 1, text + id.size(), index);
        if (error == std::errc() && *end == '\0')
            return {backend, index};
    }
    fail(UMSH_INVALID_ARGUMENT, "%s is \"%.64s\"; expected a device id such as cuda:0 or opencl:1", origin,
         text);
}

DeviceId find_named(const char *text, const char *origin) {
    const DeviceId id = parse_id(text, origin);
    const size_t count = list(*id.backend).size();
    if (id.index >= count)
        fail(UMSH_NO_DEVICE, "%s names %.64s, but the %s runtime has %zu device%s", origin, text,
             id.backend->name, count, count == 1 ? "" : "s");
    return id;
}

DeviceId find_default() {
    std::optional<umsh_device_kind> best_kind;
    DeviceId best;
    std::string notes;
    for (Backend &backend : backends) {
        const std::vector<DeviceFacts> devices = devices_if_installed(backend, notes);
        for (size_t index = 0; index < devices.size(); ++index)
            if (!best_kind || devices[index].kind < *best_kind) {
                best_kind = devices[index].kind;
                best = {&backend, index};
            }
        if (best_kind == UMSH_DEVICE_INTEGRATED)
            break; // nothing beats it, so the other runtime need not start
    }
    if (!best_kind)
        fail(UMSH_NO_DEVICE, "no device was found%s", notes.c_str());
    return best;
}

// The application has chosen its device already, so the environment has no say.
std::unique_ptr<Device> adopt(Backend &backend, void *context, const char *named) {
    const DeviceId id = named != nullptr ? parse_id(named, "options->device") : DeviceId{&backend, SIZE_MAX};
    if (id.backend != &backend)
        fail(UMSH_INVALID_ARGUMENT, "options->device is %.64s, but options->%s_context is set", named,
             backend.name);
    if (list(backend).empty())
        fail(UMSH_NO_DEVICE, "options->%s_context is set, but that runtime has no device", backend.name);
    std::unique_ptr<Device> device = backend.runtime->open(id.index, context);
    const std::string &opened = device->facts().id;
    if (named != nullptr && parse_id(opened.c_str(), "the device's id").index != id.index)
        fail(UMSH_INVALID_ARGUMENT, "options->device is %.64s, but options->%s_context belongs to %s", named,
             backend.name, opened.c_str());
    return device;
}

DeviceId find_device(const char *named) {
    if (named != nullptr)
        return find_named(named, "options->device");
    const char *from_environment = std::getenv("UMSH_DEVICE");
    if (from_environment != nullptr && *from_environment != '\0')
        return find_named(from_environment, "UMSH_DEVICE");
    return find_default();
}

} // namespace

std::vector<DeviceFacts> list_devices() {
    std::vector<DeviceFacts> all;
    std::string notes;
    for (Backend &backend : backends)
        for (DeviceFacts &device : devices_if_installed(backend, notes))
            all.push_back(std::move(device));
    return all;
}

std::unique_ptr<Device> open_device(const umsh_open_options &options) {
    if (options.cuda_context != nullptr && options.opencl_context != nullptr)
        fail(UMSH_INVALID_ARGUMENT, "options->cuda_context and options->opencl_context are both set");
    if (options.cuda_context != nullptr)
        return adopt(*find_backend("cuda"), options.cuda_context, options.device);
    if (options.opencl_context != nullptr)
        return adopt(*find_backend("opencl"), options.opencl_context, options.device);
    const DeviceId id = find_device(options.device);
    return id.backend->runtime->open(id.index, nullptr);
}

} // namespace umsh
