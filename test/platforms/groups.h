// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "stand_in/fixture.h"

namespace stand_in {

std::vector<Case> profile_cases();
std::vector<Case> release_cases();
std::vector<Case> cuda_cases();
std::vector<Case> old_cuda_cases(); // in a process of their own, since the driver lacks a symbol
std::vector<Case> opencl_cases();

} // namespace stand_in
