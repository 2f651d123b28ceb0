// SPDX-License-Identifier: Apache-2.0
// Stands between the library and the C library's open(), preadv() and process_vm_readv().
#pragma once

#include <atomic>
#include <cstddef>

namespace test {

// They hold from construction to destruction.
struct Faults {
    Faults();
    ~Faults();

    bool unsteady = false;              // calls are interrupted or cut short, at random
    size_t longest_read = 0;            // if not 0
    int direct_open_error = 0;          // from open() with O_DIRECT
    int direct_read_error = 0;          // from preadv() with O_DIRECT
    int read_error = 0;                 // from any preadv()
    int copy_error = 0;                 // from process_vm_readv()
    const void *unpinnable = nullptr;   // a direct read into this range gives EFAULT,
    size_t unpinnable_size = 0;         // as it does for a driver's own mapping
    std::atomic<unsigned> injected = 0; // how many calls were changed
};

} // namespace test
