// SPDX-License-Identifier: Apache-2.0
#include "runtimes.h"

#include <atomic>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <string_view>

#include <unistd.h>

#include "error.h"

namespace umsh {
namespace {

class Backend {
public:
    constexpr Backend(const char *id_prefix, const Runtime *built) : name(id_prefix), runtime_(built) {}

    std::vector<DeviceFacts> list() {
        if (runtime_ == nullptr)
            fail(UMSH_RUNTIME_MISSING, "this libumsh was built without its %s backend", name);
        if (const pid_t first = started_in_; first != 0 && first != getpid())
            fail(UMSH_FORKED, "the %s runtime was started before fork() and does not survive it; exec first",
                 name);
        std::vector<DeviceFacts> devices = runtime_->list();
        started_in_ = getpid();
        return devices;
    }

    // After list() has succeeded.
    std::unique_ptr<Device> open(size_t index, void *application_context) const {
        return runtime_->open(index, application_context);
    }

    // No devices where the runtime is missing; `notes` then gains the reason.
    std::vector<DeviceFacts> devices_if_installed(std::string &notes) {
        try {
            std::vector<DeviceFacts> devices = list();
            if (devices.empty())
                notes += std::string("; the ") + name + " runtime lists none";
            return devices;
        } catch (const Error &error) {
            if (error.status != UMSH_RUNTIME_MISSING)
                throw;
            notes += std::string("; ") + error.what();
            return {};
        }
    }

    const char *const name;

private:
    const Runtime *runtime_;
    std::atomic<pid_t> started_in_{0};
};

#ifdef UMSH_HAVE_CUDA
constinit Backend cuda("cuda", &cuda_runtime);
#else
constinit Backend cuda("cuda", nullptr);
#endif
#ifdef UMSH_HAVE_OPENCL
constinit Backend opencl("opencl", &opencl_runtime);
#else
constinit Backend opencl("opencl", nullptr);
#endif

// CUDA is first because it offers more than NVIDIA's OpenCL does on the same GPU.
constexpr Backend *backends[] = {&cuda, &opencl};

struct DeviceId {
    Backend *backend = nullptr;
    size_t index = 0;
};

DeviceId parse_id(const char *text, const char *origin) {
    const std::string_view id(text);
    const size_t colon = id.find(':');
    for (Backend *backend : backends) {
        if (colon == std::string_view::npos || id.substr(0, colon) != backend->name)
            continue;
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
    const size_t count = id.backend->list().size();
    if (id.index >= count)
        fail(UMSH_NO_DEVICE, "%s names %.64s, but the %s runtime has %zu device%s", origin, text,
             id.backend->name, count, count == 1 ? "" : "s");
    return id;
}

DeviceId find_default() {
    std::optional<umsh_device_kind> best_kind;
    DeviceId best;
    std::string notes;
    for (Backend *backend : backends) {
        const std::vector<DeviceFacts> devices = backend->devices_if_installed(notes);
        for (size_t index = 0; index < devices.size(); ++index)
            if (!best_kind || devices[index].kind < *best_kind) {
                best_kind = devices[index].kind;
                best = {backend, index};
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
    if (backend.list().empty())
        fail(UMSH_NO_DEVICE, "options->%s_context is set, but that runtime has no device", backend.name);
    std::unique_ptr<Device> device = backend.open(id.index, context);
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
    for (Backend *backend : backends)
        for (DeviceFacts &device : backend->devices_if_installed(notes))
            all.push_back(std::move(device));
    return all;
}

std::unique_ptr<Device> open_device(const umsh_open_options &options) {
    if (options.cuda_context != nullptr && options.opencl_context != nullptr)
        fail(UMSH_INVALID_ARGUMENT, "options->cuda_context and options->opencl_context are both set");
    if (options.cuda_context != nullptr)
        return adopt(cuda, options.cuda_context, options.device);
    if (options.opencl_context != nullptr)
        return adopt(opencl, options.opencl_context, options.device);
    const DeviceId id = find_device(options.device);
    return id.backend->open(id.index, nullptr);
}

} // namespace umsh
