// SPDX-License-Identifier: Apache-2.0
/** @file
 * Signals: umsh/signal.h in C++.
 */
#ifndef UMSH_SIGNAL_HPP
#define UMSH_SIGNAL_HPP

#include <umsh/control.hpp>
#include <umsh/signal.h>

namespace umsh {
inline namespace v1 {

/** Options of Signal::create(). */
struct SignalOptions {
    Scope scope{};              ///< Default: a running kernel.
    bool exportable = false;    ///< Lets other processes attach to it.
    uint64_t initial_value = 0; ///< Where the counter starts.
};

/** @cond */
namespace detail {

inline umsh_signal_options c_options(const SignalOptions &options) noexcept {
    auto c = sized<umsh_signal_options>();
    c.scope = to_c(options.scope);
    c.exportable = options.exportable;
    c.initial_value = options.initial_value;
    return c;
}

} // namespace detail
/** @endcond */

/** A rising 64-bit counter that one side sets, and anyone can wait on. */
class Signal : public Control<umsh_signal, umsh_signal_destroy> {
public:
    using Control::Control;

    /**
     * Creates one that the CPU sets (Direction::to_gpu), or that kernels and queues set (Direction::to_cpu).
     */
    static Result<Signal> create(const Context &context, Direction direction,
                                 const SignalOptions &options = {}) {
        const umsh_signal_options c = detail::c_options(options);
        return detail::create<Signal>(umsh_signal_create, context.get(), to_c(direction), &c);
    }

    /** Attaches to an exported one: umsh_signal_attach(). An empty @p context stands for no device. */
    static Result<Signal> attach(const Context &context, int fd, const AttachOptions &options = {}) {
        const umsh_attach_options c = detail::c_options(options);
        return detail::create<Signal>(umsh_signal_attach, context.get(), fd, &c);
    }

    /** Raises the counter to @p value, after this thread's earlier writes: umsh_set(). */
    Result<> set(uint64_t value) const { return Result<>(umsh_set(get(), value)); }

    /** Like set(), but orders no other write. */
    Result<> set_relaxed(uint64_t value) const { return Result<>(umsh_set_relaxed(get(), value)); }

    /** Waits until the counter reaches @p value. What the setter wrote before is then visible. */
    Result<> wait(uint64_t value, Timeout timeout) const {
        return detail::waited(umsh_wait(get(), value, timeout.nanoseconds()));
    }

    /** Like wait(), but orders no other read. */
    Result<> wait_relaxed(uint64_t value, Timeout timeout) const {
        return detail::waited(umsh_wait_relaxed(get(), value, timeout.nanoseconds()));
    }

    /** Reads the counter, ordered like wait(). */
    Result<uint64_t> value() const { return detail::fetch<uint64_t>(0, umsh_signal_value, get()); }

    /** Raises the counter to @p value once the work now on @p queue has finished: umsh_enqueue_set(). */
    Result<> enqueue_set(uint64_t value, Queue queue) const {
        return Result<>(umsh_enqueue_set(get(), value, queue.get()));
    }

    /** Holds back later work on @p queue until the counter reaches @p value: umsh_enqueue_wait(). */
    Result<> enqueue_wait(uint64_t value, Queue queue, Timeout timeout) const {
        return Result<>(umsh_enqueue_wait(get(), value, queue.get(), timeout.nanoseconds()));
    }

    /** Fails with the reason if a queue has gone ahead without its value since the last such call. */
    Result<> enqueue_wait_status() const { return Result<>(umsh_enqueue_wait_status(get())); }
};

} // namespace v1
} // namespace umsh

#endif
