// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "memory/memory.h"

namespace umsh {

// For umsh_bind(). The pages are fresh and never pooled, since a descriptor may outlive the binding.
Ref<umsh_memory> bind_exportable(umsh_context &context, size_t size, const umsh_bind_options &options);

} // namespace umsh
