// SPDX-License-Identifier: Apache-2.0
/** @file
 * What signals, tokens, mutexes and channels have in common: umsh/control.h in C++.
 */
#ifndef UMSH_CONTROL_HPP
#define UMSH_CONTROL_HPP

#include <umsh/control.h>
#include <umsh/memory.hpp>
#include <umsh/share.h>

namespace umsh {
inline namespace v1 {

/** How far a control operation reaches on one device. */
struct ControlReport {
    Scope scope;               ///< The widest scope that this context grants.
    Evidence evidence;         ///< For that scope.
    const char *scope_limit;   ///< Why the scope is no wider, or "". Lives as long as the context.
    Timeout kernel_wait_limit; ///< A kernel's wait times out after this long at the latest.
};

/** Options of Token::create() and Mutex::create(). */
struct GuardOptions {
    Scope scope{};                  ///< Default: a running kernel.
    const Memory *memory = nullptr; ///< A binding to maintain at each hand-over. Its pages are kept alive.
    Range range{}; ///< The part of it that is guarded. A length of 0 also reaches to the end.
};

/** Options for attaching to another process's signal or channel. #umsh_attach_options has the rules. */
struct AttachOptions {
    Side side = Side::cpu; ///< The end that this process works.
    Scope scope{};         ///< For this process's kernels. Default: a running kernel.
};

/** @cond */
namespace detail {

inline ControlReport control_report(const umsh_control_report &c) noexcept {
    return {from_c(c.scope), from_c(c.evidence), c.scope_limit, timeout_of(c.kernel_wait_limit_ns)};
}

inline umsh_guard_options c_options(const GuardOptions &options) noexcept {
    auto c = sized<umsh_guard_options>();
    c.scope = to_c(options.scope);
    c.memory = options.memory != nullptr ? options.memory->get() : nullptr;
    c.offset = options.range.offset;
    // An empty Memory thus leaves a range with no memory, which is refused.
    c.length = options.memory == nullptr && options.range.length == whole ? 0 : options.range.length;
    return c;
}

inline umsh_attach_options c_options(const AttachOptions &options) noexcept {
    auto c = sized<umsh_attach_options>();
    c.side = to_c(options.side);
    c.scope = to_c(options.scope);
    return c;
}

} // namespace detail
/** @endcond */

/** Reports the scope and the evidence of one control operation. */
inline Result<ControlReport> control_info(const Context &context, ControlKind kind) {
    return detail::fetch_report<umsh_control_report>(umsh_control_info, context.get(), to_c(kind))
        .transform(detail::control_report);
}

/**
 * A signal, token, mutex or channel. A call that takes a Timeout can fail with Status::timeout,
 * Status::cancelled or Status::device_lost, and then has changed nothing.
 */
template <typename CHandle, void (*destroy)(CHandle *)>
class Control : public Object<CHandle, destroy> {
public:
    using Object<CHandle, destroy>::Object;

    /** Ends every wait on it, on both sides, with Status::cancelled, until resume(): umsh_cancel(). */
    Result<> cancel() const { return Result<>(umsh_cancel(this->get())); }

    /** Lets calls wait again. */
    Result<> resume() const { return Result<>(umsh_resume(this->get())); }

    /** Arms a descriptor for `poll`, which stays this object's: umsh_watch(). Only a signal uses @p value. */
    Result<int> watch(uint64_t value = 0) const { return detail::fetch(-1, umsh_watch, this->get(), value); }

    /** Reports the binding that holds it. */
    Result<BindingReport> binding_info() const { return detail::binding_info(memory()); }

    /** In Scope::kernel_boundary: gives it to the work that is put on @p queue next. */
    Result<> hand_to_gpu(Queue queue) const {
        return Result<>(umsh_hand_to_gpu(memory(), 0, whole, queue.get()));
    }

    /** In Scope::kernel_boundary: waits for the work now on @p queue, then gives it to the CPU. */
    Result<> hand_to_cpu(Queue queue, Timeout timeout) const {
        return Result<>(umsh_hand_to_cpu(memory(), 0, whole, queue.get(), timeout.nanoseconds()));
    }

private:
    const umsh_memory *memory() const noexcept { return umsh_control_memory(this->get()); }
};

} // namespace v1
} // namespace umsh

#endif
