// SPDX-License-Identifier: Apache-2.0
#include "module.h"

#include <cerrno>
#include <fcntl.h>
#include <sys/ioctl.h>

namespace umsh {

Descriptor open_module(const char *name) {
    const std::string path = std::string("/dev/") + name;
    Descriptor module(open(path.c_str(), O_RDWR | O_CLOEXEC));
    if (!module && (errno == ENOENT || errno == ENODEV || errno == ENXIO))
        fail(
            UMSH_UNSUPPORTED,
            "the %s kernel module is not loaded: build it (doc/kernel-extensions.md), run `modprobe %s`, and "
            "pass %s to any container",
            name, name, path.c_str());
    if (!module && (errno == EACCES || errno == EPERM))
        fail(UMSH_UNSUPPORTED,
             "this process may not open %s: install the udev rule 60-umsh.rules and join the render group",
             path.c_str());
    if (!module)
        fail_errno("cannot open %s", path.c_str());

    const int version = ioctl(module.get(), UMSH_GET_VERSION, nullptr);
    if (version < 0)
        fail(UMSH_UNSUPPORTED, "%s is not the module's device: remove it and run `modprobe %s`", path.c_str(),
             name);
    if (version != UMSH_IOCTL_VERSION)
        fail(UMSH_UNSUPPORTED,
             "the %s kernel module has interface version %d, and this library needs %d: rebuild it from "
             "libumsh " UMSH_VERSION " and reload it",
             name, version, UMSH_IOCTL_VERSION);
    return module;
}

} // namespace umsh
