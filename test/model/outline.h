// SPDX-License-Identifier: Apache-2.0
// What the text of the device headers says about their ordering operations.
#pragma once

#include <string>
#include <vector>

#include "machine/source.h"

namespace model {

// Whether `place` is in a function that does nothing but order, so that each of its callers is a site of its
// own.
bool is_in_wrapper(const Place &place);

// Each line that calls a port's ordering operation or such a wrapper.
std::vector<Place> ordering_lines();

// Whether the line, or the comment just above it, says why the model cannot show the need for it.
bool is_excused(const Place &place);

inline constexpr const char *excuse = "Beyond the model:";

} // namespace model
