// SPDX-License-Identifier: Apache-2.0
// How the CPU keeps up with a flood of small messages: their size is a constant to the compiler, and the
// interleaved slots of many GPU senders are unpacked a group at a time.
#pragma once

#include <umsh/device/endpoint.h>

namespace umsh {

// Whether receive_small_batch() takes `count` of this channel's messages.
bool is_small_batch(const umsh_descriptor &descriptor, size_t count);

// Receives up to `count` messages that have arrived, and returns how many.
size_t receive_small_batch(umsh_endpoint &end, void *messages, size_t count);

} // namespace umsh
