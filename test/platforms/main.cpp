// SPDX-License-Identifier: Apache-2.0
#include "groups.h"

int main(int count, char **arguments) {
    using namespace stand_in;
    const std::map<std::string_view, std::vector<Case> (*)()> groups{{"profiles", profile_cases},
                                                                     {"release", release_cases},
                                                                     {"cuda", cuda_cases},
                                                                     {"old-cuda", old_cuda_cases},
                                                                     {"opencl", opencl_cases}};
    return count == 2 ? run_cases(arguments[1], groups.at(arguments[1])()) : EXIT_FAILURE;
}
