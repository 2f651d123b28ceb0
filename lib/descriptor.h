// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cerrno>
#include <fcntl.h>
#include <unistd.h>
#include <utility>

namespace umsh {

// Owns a file descriptor, or nothing if that is negative.
class Descriptor {
public:
    Descriptor() = default;

    // It moves off the number of a closed standard stream, or the program's output would land in it.
    explicit Descriptor(int owned) : number_(owned) {
        if (owned < 0 || owned > STDERR_FILENO)
            return;
        number_ = fcntl(owned, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        const int cause = errno;
        close(owned);
        errno = cause;
    }

    Descriptor(Descriptor &&other) noexcept : number_(other.leak()) {}
    Descriptor &operator=(Descriptor other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor() {
        if (number_ >= 0)
            close(number_);
    }

    int get() const { return number_; }
    int leak() { return std::exchange(number_, -1); }
    explicit operator bool() const { return number_ >= 0; }

private:
    int number_ = -1;
};

} // namespace umsh
