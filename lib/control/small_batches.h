// SPDX-License-Identifier: Apache-2.0
// How the CPU keeps up with thousands of GPU senders: it unpacks their interleaved slots a group at a time.
#pragma once

#include <umsh/device/endpoint.h>

namespace umsh {

// Whether receive_small_batch() takes this channel's messages, and `count` of them can make a group.
bool is_small_batch(const umsh_descriptor &descriptor, size_t count);

// Receives up to `count` messages that have arrived, and returns how many.
size_t receive_small_batch(umsh_endpoint &end, void *messages, size_t count);

} // namespace umsh
