// SPDX-License-Identifier: Apache-2.0
/** @file
 * Tokens: umsh/token.h in C++.
 */
#ifndef UMSH_TOKEN_HPP
#define UMSH_TOKEN_HPP

#include <umsh/control.hpp>
#include <umsh/token.h>

namespace umsh {
inline namespace v1 {

/**
 * Says which side owns something. No guard releases it at the end of a scope, since an early exit would then
 * hand half-written data to the GPU.
 */
class Token : public Control<umsh_token, umsh_token_destroy> {
public:
    using Control::Control;

    /** Creates one that @p first can acquire at once: umsh_token_create(). */
    static Result<Token> create(const Context &context, Side first, const GuardOptions &options = {}) {
        const umsh_guard_options c = detail::c_options(options);
        return detail::create<Token>(umsh_token_create, context.get(), to_c(first), &c);
    }

    /** Waits for the CPU's turn and takes it. The GPU's writes, and the guarded range, are then fresh. */
    Result<> acquire(Timeout timeout) const {
        return detail::waited(umsh_acquire(get(), timeout.nanoseconds()));
    }

    /**
     * Makes this thread's writes visible and passes the turn. Fails with Status::invalid_state out of turn.
     */
    Result<> release() const { return Result<>(umsh_release(get())); }
};

} // namespace v1
} // namespace umsh

#endif
