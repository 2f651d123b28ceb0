// SPDX-License-Identifier: Apache-2.0
#pragma once

namespace model {

void the_search_misses_no_outcome(void **state);

} // namespace model
