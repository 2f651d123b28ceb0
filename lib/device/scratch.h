// SPDX-License-Identifier: Apache-2.0
// A mapping on which the self-test kernel runs, and the CPU's part in each run.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "backend.h"
#include "memory/pages.h"

namespace umsh {

class Scratch {
public:
    struct Run {
        bool echoed = false;         // writes crossed both ways at the kernel's boundaries
        bool answered = false;       // and every request was answered in between
        bool overwritten = false;    // a word that only the CPU writes went back to an older value
        bool stale_payload = false;  // a reply overtook the write that it released
        uint64_t kernel_ns = 0;      // by the device's clock
        uint64_t longest_gap_ns = 0; // for which the CPU was not watching
    };

    enum class Mode {
        handed_over, // between the hand-over calls, with the CPU keeping away
        live,        // with no hand-over, and the CPU sending requests
    };

    Scratch(umsh_context &context, umsh_route route, bool gpu_uncached, umsh_cpu_cache cpu_cache);
    Scratch(const Scratch &) = delete;
    Scratch &operator=(const Scratch &) = delete;
    ~Scratch();

    // Nothing if the kernel did not end in time, as when others fill the device. It is then still queued.
    std::optional<Run> run(Mode mode, uint64_t polls, uint64_t timeout_ns);

    // Whether the last run has ended.
    bool wait_until_idle(uint64_t timeout_ns);

private:
    uint64_t load(unsigned word) const;
    void store(unsigned word, uint64_t value);
    uint64_t fresh_value();
    void write_orders(uint64_t seed, uint64_t polls);
    void end_run(Mode mode);
    void converse(Run &run, uint64_t launched_ns, uint64_t timeout_ns);

    umsh_context &context_;
    std::unique_ptr<Pages> pages_;
    std::unique_ptr<Mapping> mapping_;
    std::unique_ptr<Fence> last_work_;
    bool in_use_ = false; // work that uses the mapping may be queued
    uint64_t last_value_;
};

} // namespace umsh
