// SPDX-License-Identifier: Apache-2.0
#include "stand_in.h"

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utility>

namespace {

struct Opened {
    int descriptor;
    const test::Node *node;
};

struct State {
    std::map<std::string, test::Node> nodes;
    std::map<ino_t, Opened> opened; // by inode, since descriptors' numbers are reused
};

thread_local State *state = nullptr;

ino_t inode_of(int descriptor) {
    struct stat file {};
    return fstat(descriptor, &file) == 0 ? file.st_ino : 0;
}

int fail_with(int error) {
    errno = error;
    return -1;
}

} // namespace

extern "C" int stand_in_open(const char *path, int flags, mode_t mode) __asm__("open64");
extern "C" int stand_in_ioctl(int descriptor, unsigned long command, void *argument) __asm__("ioctl");

int stand_in_open(const char *path, int flags, mode_t mode) {
    if (state == nullptr || !std::string_view(path).starts_with("/dev/"))
        return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags, mode));
    const auto found = state->nodes.find(path);
    if (found == state->nodes.end())
        return fail_with(ENOENT);
    if (found->second.open_error != 0)
        return fail_with(found->second.open_error);
    const int descriptor = memfd_create("stand-in", MFD_CLOEXEC);
    state->opened[inode_of(descriptor)] = {descriptor, &found->second};
    return descriptor;
}

int stand_in_ioctl(int descriptor, unsigned long command, void *argument) {
    if (state == nullptr)
        return static_cast<int>(syscall(SYS_ioctl, descriptor, command, argument));
    const auto found = state->opened.find(inode_of(descriptor));
    if (found == state->opened.end())
        return fail_with(EBADF);
    const int result = found->second.node->ioctl(command, argument);
    return result < 0 ? fail_with(-result) : result;
}

namespace test {

StandInNodes::StandInNodes(std::map<std::string, Node> nodes) {
    state = new State{std::move(nodes)};
}

StandInNodes::~StandInNodes() {
    delete std::exchange(state, nullptr);
}

size_t StandInNodes::open_count() {
    return std::ranges::count_if(
        state->opened, [](const auto &entry) { return inode_of(entry.second.descriptor) == entry.first; });
}

} // namespace test
