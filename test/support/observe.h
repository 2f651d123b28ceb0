// SPDX-License-Identifier: Apache-2.0
// Ways to watch this process from a test.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <poll.h>
#include <thread>
#include <unistd.h>

namespace test {

// False if `holds` stays false for too long.
template <typename Condition>
bool eventually(const Condition &holds) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    while (!holds()) {
        if (std::chrono::steady_clock::now() > deadline)
            return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return true;
}

inline bool readable(int fd, int timeout_ms) {
    pollfd watched{fd, POLLIN, 0};
    return poll(&watched, 1, timeout_ms) == 1;
}

// The number after `key` in /proc/self/status. Any thread may ask, so it aborts rather than fail a test.
inline uint64_t own_status(const char *key) {
    std::FILE *file = std::fopen("/proc/self/status", "re");
    for (char line[256]; file != nullptr && std::fgets(line, sizeof line, file) != nullptr;)
        if (std::strncmp(line, key, std::strlen(key)) == 0) {
            std::fclose(file);
            return std::strtoull(line + std::strlen(key), nullptr, 10);
        }
    std::abort();
}

inline uint64_t resident_bytes() {
    return own_status("VmRSS:") * 1024;
}

} // namespace test
