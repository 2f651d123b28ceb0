// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include <umsh/context.h>

namespace bench {

// The half of the row `open` that runs in a fresh process. Prints the wall and CPU seconds of the vendor's
// start on the device of that name, unless the name is empty, and then those of umsh_open().
void print_start_times(const std::string &vendor_device, const umsh_open_options &options);

} // namespace bench
