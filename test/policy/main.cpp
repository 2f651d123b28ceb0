// SPDX-License-Identifier: Apache-2.0
// Runs one group of the tests that need a device.
#include <cstdio>
#include <string_view>

int run_cpu_tests();
int run_kernel_tests();

int main(int count, char **arguments) {
    const std::string_view group = count == 2 ? arguments[1] : "";
    if (group == "cpu")
        return run_cpu_tests();
    if (group == "kernel")
        return run_kernel_tests();
    std::fprintf(stderr, "usage: %s cpu|kernel\n", arguments[0]);
    return 2;
}
