// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "control/control.h"

namespace umsh {

// create_control_memory(), for an object that other processes can attach to.
ControlMemory create_exportable_control(umsh_context &context, const umsh_descriptor &descriptor,
                                        umsh_scope scope);

} // namespace umsh
