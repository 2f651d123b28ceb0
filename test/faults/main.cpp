// SPDX-License-Identifier: Apache-2.0
// The argument is "structs", "sequences", or the stand-in on which to sweep every operation.
#include "groups.h"

int main(int count, char **arguments) {
    if (count != 2)
        return EXIT_FAILURE;
    const std::string_view group = arguments[1];
    return stand_in::run_cases(arguments[1], group == "structs"     ? faults::struct_cases()
                                             : group == "sequences" ? faults::sequence_cases()
                                                                    : faults::sweep_cases(arguments[1]));
}
