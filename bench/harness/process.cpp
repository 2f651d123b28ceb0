// SPDX-License-Identifier: Apache-2.0
#include "harness/process.h"

#include <dirent.h>
#include <malloc.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>

namespace bench {
namespace {

uint64_t entries_of(const char *path) {
    const std::unique_ptr<DIR, int (*)(DIR *)> folder(opendir(path), closedir);
    if (!folder)
        throw std::runtime_error(std::string("cannot list ") + path);
    uint64_t count = 0;
    while (const dirent *entry = readdir(folder.get()))
        count += entry->d_name[0] != '.' ? 1 : 0;
    return count;
}

} // namespace

uint64_t resident_bytes() {
    malloc_trim(0);
    const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen("/proc/self/statm", "re"), std::fclose);
    uint64_t pages = 0;
    if (!file || std::fscanf(file.get(), "%*u %" SCNu64, &pages) != 1)
        throw std::runtime_error("cannot read /proc/self/statm");
    return pages * getpagesize();
}

uint64_t open_descriptors() {
    return entries_of("/proc/self/fd") - 1; // not the listing's own
}

uint64_t live_threads() {
    return entries_of("/proc/self/task");
}

std::string scratch_template() {
    const char *parent = std::getenv("TMPDIR");
    return std::string(parent != nullptr ? parent : "/var/tmp") + "/umsh-XXXXXX";
}

} // namespace bench
