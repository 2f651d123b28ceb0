// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "stand_in/fixture.h"

namespace faults {

std::vector<stand_in::Case> struct_cases();
std::vector<stand_in::Case> sequence_cases();
std::vector<stand_in::Case> sweep_cases(const char *model);

} // namespace faults
