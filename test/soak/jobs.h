// SPDX-License-Identifier: Apache-2.0
// The soak's jobs. Each makes its objects, uses them with a kernel, checks all its data and throws on a
// fault.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "harness/row.h"
#include "shape.h"

extern const launch::Kernels soak_kernels;

namespace soak {

using bench::check;
using bench::Memory;
using bench::require;

// A binding whose bytes are those of the pattern from `start` on.
struct Patterned {
    Memory memory;
    size_t size = 0;
    uint64_t start = 0;
};

// What one thread works with. Kernels and queues are made first, since making them can wait for a kernel.
struct Worker {
    Worker(umsh_context *shared, unsigned seed)
        : context(shared), program(shared, soak_kernels), queue(shared), random(seed) {}

    size_t below(size_t limit) { return random() % limit; }

    // From 1 to 2 to the power of `bits`, and mostly small.
    size_t size_up_to(unsigned bits) { return below(size_t{2} << below(bits)) + 1; }

    umsh_context *context;
    launch::Program program;
    launch::Queue queue;
    std::mt19937_64 random;
    std::vector<Patterned> live; // outlast a job, so that the pool fragments
};

// The pattern, in a file that lasts as long as this does.
class PatternFile {
public:
    static constexpr unsigned size_bits = 23;

    PatternFile();
    PatternFile(const PatternFile &) = delete;
    ~PatternFile();

    void evict() const;

    std::string path;

private:
    int descriptor_;
};

// memory_jobs.cpp
void rebind(Worker &worker);
void share(Worker &worker);
void release_in_use(Worker &worker);
void load(Worker &worker, const PatternFile &file);
void release_live(Worker &worker);

// control_jobs.cpp
void converse(Worker &worker);
void contend(Worker &worker);
void take_turns(Worker &worker);

} // namespace soak
