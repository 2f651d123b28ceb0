// SPDX-License-Identifier: Apache-2.0
// What applications get of this backend. It has the part of umsh/cuda.h and umsh/opencl.h.
#pragma once

#include <umsh/context.h>
#include <umsh/device/layout.h>

constexpr auto UMSH_BACKEND_THREADS = static_cast<umsh_backend>(100);

// Puts `kernel(argument)` on the context's queue.
UMSH_API umsh_status umsh_threads_launch(umsh_context *context, void (*kernel)(void *), void *argument);

// Gets the value that a kernel passes to umsh_attach().
UMSH_API umsh_status umsh_threads_handle(const umsh_object *object, umsh_handle *handle);
