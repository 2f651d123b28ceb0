// SPDX-License-Identifier: Apache-2.0
// Each platform as a simulated machine.
#pragma once

#include <umsh/plan_rules.h>

#include "machine/hardware.h"

namespace model {

// The platform with `payload` for data, and for control objects the binding that its plan gives them.
Hardware hardware_of(const umsh::plan::Profile &profile, const umsh::plan::Binding &payload);

} // namespace model
