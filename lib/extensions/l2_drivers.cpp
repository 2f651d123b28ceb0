// SPDX-License-Identifier: Apache-2.0
#include "l2_drivers.h"

#include <array>
#include <cerrno>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "error.h"
#include "plan/platform.h"

namespace umsh {
namespace {

template <typename Argument>
void call(const Descriptor &node, unsigned type, unsigned number, Argument &argument, const char *what) {
    while (ioctl(node.get(), _IOWR(type, number, Argument), &argument) != 0) {
        if (errno == ENOTTY)
            fail(UMSH_UNSUPPORTED, "this version of the GPU's kernel driver has no call to %s", what);
        if (errno != EINTR)
            fail(UMSH_DRIVER_ERROR, "the GPU's kernel driver failed to %s (errno %d)", what, errno);
    }
}

// Orin's driver.
class Nvgpu final : public L2Driver {
public:
    explicit Nvgpu(Descriptor node) : node_(std::move(node)) {}

    void clean(bool invalidate) const override {
        constexpr uint8_t write_back = 1;
        constexpr uint8_t drop = 2;
        constexpr uint8_t drain_memory_interface = 4;
        // NVGPU_GPU_IOCTL_FLUSH_L2: a byte of flags, then four reserved ones.
        std::array<uint8_t, 5> request{
            uint8_t(write_back | drain_memory_interface | (invalidate ? drop : 0))};
        call(node_, 'G', 12, request, "flush L2");
    }

private:
    Descriptor node_;
};

// GB10's driver. Closing the node frees the objects made through it.
class ResourceManager final : public L2Driver {
public:
    explicit ResourceManager(Descriptor node) : node_(std::move(node)) {
        // All zeros select the first GPU, which is the only one that these machines have.
        std::array<uint64_t, 7> device_options{}; // NV0080_ALLOC_PARAMETERS
        uint32_t subdevice_options = 0;           // NV2080_ALLOC_PARAMETERS
        client_ = allocate(0, 0, 0x41, nullptr, 0, "create a client");
        allocate(client_, device, 0x80, &device_options, sizeof device_options, "open the device");
        allocate(device, subdevice, 0x2080, &subdevice_options, sizeof subdevice_options,
                 "open the subdevice");
    }

    void clean(bool invalidate) const override {
        constexpr uint32_t system_memory = 0x01;
        constexpr uint32_t write_back = 0x04;
        constexpr uint32_t drop = 0x08;
        constexpr uint32_t whole_cache = 0x10;
        constexpr uint32_t closing_barrier = 0x20;
        Flush flush{.flags =
                        system_memory | write_back | whole_cache | closing_barrier | (invalidate ? drop : 0)};
        Control request{client_, subdevice, 0x2080130e, 0, &flush, sizeof flush};
        send(0x2a, request, "flush L2");
    }

private:
    struct Allocation { // NVOS21_PARAMETERS
        uint32_t client, parent, object, kind;
        void *options;
        uint32_t options_size, status;
    };
    struct Control { // NVOS54_PARAMETERS
        uint32_t client, object, command, flags;
        void *parameters;
        uint32_t parameters_size, status;
    };
    struct Flush {                              // NV2080_CTRL_FB_FLUSH_GPU_CACHE_PARAMS
        std::array<uint64_t, 502> address_list; // which the driver refuses
        uint32_t flags, padding;
    };
    static_assert(sizeof(Allocation) == 32 && sizeof(Control) == 32);
    static_assert(sizeof(Flush) == 4024 && offsetof(Flush, flags) == 4016);

    // A client names its own objects.
    static constexpr uint32_t device = 0x756d0001;
    static constexpr uint32_t subdevice = 0x756d0002;

    template <typename Request>
    void send(unsigned number, Request &request, const char *what) const {
        call(node_, 'F', number, request, what);
        if (request.status != 0)
            fail(UMSH_DRIVER_ERROR, "the GPU's kernel driver failed to %s (NV_STATUS %#x)", what,
                 request.status);
    }

    uint32_t allocate(uint32_t parent, uint32_t object, uint32_t kind, void *options, uint32_t size,
                      const char *what) const {
        Allocation request{client_, parent, object, kind, options, size};
        send(0x2b, request, what);
        return request.object;
    }

    Descriptor node_;
    uint32_t client_ = 0;
};

Descriptor open_first(std::initializer_list<const char *> paths) {
    for (const char *path : paths) {
        Descriptor node(open(path, O_RDWR | O_CLOEXEC));
        if (node)
            return node;
        if (errno == EACCES || errno == EPERM)
            fail(UMSH_UNSUPPORTED, "this process may not open %s: join the group that owns it", path);
        if (errno != ENOENT)
            fail_errno("cannot open %s", path);
    }
    fail(UMSH_UNSUPPORTED, "%s is absent: pass it to any container", *paths.begin());
}

} // namespace

Descriptor open_l2_node(const DeviceFacts &facts) {
    const umsh_platform platform = identify_platform(facts);
    if (facts.kind == UMSH_DEVICE_INTEGRATED && platform == UMSH_PLATFORM_ORIN)
        return open_first({"/dev/nvgpu/igpu0/ctrl", "/dev/nvhost-ctrl-gpu"});
    if (facts.kind == UMSH_DEVICE_INTEGRATED && platform == UMSH_PLATFORM_SPARK)
        return open_first({"/dev/nvidiactl"});
    fail(UMSH_UNSUPPORTED,
         "GPU L2 operations exist only for the integrated GPUs of Orin and GB10, not for %s",
         facts.id.c_str());
}

std::unique_ptr<L2Driver> connect_l2_driver(const DeviceFacts &facts) {
    Descriptor node = open_l2_node(facts);
    if (identify_platform(facts) == UMSH_PLATFORM_ORIN)
        return std::make_unique<Nvgpu>(std::move(node));
    return std::make_unique<ResourceManager>(std::move(node));
}

} // namespace umsh
