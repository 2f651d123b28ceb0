// SPDX-License-Identifier: Apache-2.0
// Single-steps code to see which fences and cache instructions it runs, which no result in memory can show.
#pragma once

#include <ucontext.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <string>
#include <vector>

namespace trace {

struct Trace {
    std::string steps;            // M: mfence, S: sfence, e: clflush or clflushopt, w: clwb
    std::vector<uintptr_t> lines; // of each e and w
};

inline Trace recorded;
inline volatile std::sig_atomic_t stepping;

// All are 0F AE, told apart by the ModRM byte. The library addresses a line by one register.
inline void record(const uint8_t *code, const greg_t *registers) {
    constexpr std::array by_number{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                   REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    code += *code == 0x66 ? 1 : 0;
    const unsigned rex = (*code & 0xF0U) == 0x40 ? *code++ : 0;
    if (code[0] != 0x0F || code[1] != 0xAE)
        return;
    const unsigned operation = code[2] >> 3U & 7U;
    if (code[2] == 0xF0 || code[2] == 0xF8) {
        recorded.steps += code[2] == 0xF0 ? 'M' : 'S';
    } else if (code[2] < 0xC0 && operation >= 6) {
        recorded.steps += operation == 7 ? 'e' : 'w';
        recorded.lines.push_back(
            static_cast<uintptr_t>(registers[by_number[(code[2] & 7U) | (rex & 1U) << 3U]]));
    }
}

inline void on_trap(int /*signal*/, siginfo_t * /*info*/, void *context) {
    constexpr greg_t trap_flag = 0x100;
    greg_t *registers = static_cast<ucontext_t *>(context)->uc_mcontext.gregs;
    registers[REG_EFL] = stepping != 0 ? registers[REG_EFL] | trap_flag : registers[REG_EFL] & ~trap_flag;
    record(reinterpret_cast<const uint8_t *>(registers[REG_RIP]), registers);
}

template <typename Body>
Trace of(Body body) {
    body(); // binds symbols and sets up statics, which need no tracing
    recorded = {};
    recorded.steps.reserve(64); // the handler must not allocate
    recorded.lines.reserve(64);
    struct sigaction action {};
    action.sa_sigaction = on_trap;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGTRAP, &action, nullptr);
    stepping = 1;
    asm volatile("int3" ::: "memory");
    body();
    stepping = 0;
    asm volatile("" ::: "memory");
    return recorded;
}

} // namespace trace
