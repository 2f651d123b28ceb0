// SPDX-License-Identifier: Apache-2.0
/** @file
 * The whole C++ interface: header-only, in C++17, with or without exceptions.
 *
 * Each call forwards to the C function of its name, whose description and the rules in umsh/core.h apply. Any
 * thread may call an owner's `const` members, and lock a mutex, at the same time as others.
 */
#ifndef UMSH_UMSH_HPP
#define UMSH_UMSH_HPP

#include <umsh/channel.hpp>
#include <umsh/context.hpp>
#include <umsh/cuda.hpp>
#include <umsh/dlpack.hpp>
#include <umsh/extensions.hpp>
#include <umsh/file.hpp>
#include <umsh/memory.hpp>
#include <umsh/mutex.hpp>
#include <umsh/opencl.hpp>
#include <umsh/plan.hpp>
#include <umsh/share.hpp>
#include <umsh/signal.hpp>
#include <umsh/static_plan.hpp>
#include <umsh/token.hpp>
#include <umsh/umsh.h>

/** The C++ interface. */
namespace umsh {
/** Keeps its symbols apart from those of a static libumsh, and of later versions. Leave it out of names. */
inline namespace v1 {}
} // namespace umsh

#endif
