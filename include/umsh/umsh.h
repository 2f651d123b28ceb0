/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * The whole C interface but for the vendors' handles, which umsh/cuda.h and umsh/opencl.h add. umsh/core.h
 * has the rules on ownership, threads and errors that hold for every call.
 */
#ifndef UMSH_UMSH_H
#define UMSH_UMSH_H

#include <umsh/channel.h>
#include <umsh/context.h>
#include <umsh/destroy.h>
#include <umsh/dlpack.h>
#include <umsh/extensions.h>
#include <umsh/file.h>
#include <umsh/memory.h>
#include <umsh/mutex.h>
#include <umsh/names.h>
#include <umsh/plan.h>
#include <umsh/policy.h>
#include <umsh/pool.h>
#include <umsh/share.h>
#include <umsh/signal.h>
#include <umsh/token.h>

#endif
