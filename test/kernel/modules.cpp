// SPDX-License-Identifier: Apache-2.0
// The modules' own tests, which need no libumsh.
#include "device.h"

namespace test {
int run_pages_tests();
int run_cache_tests();
int run_misuse_tests();
} // namespace test

int main() {
    test::require_guest();
    const int failed = test::run_pages_tests() + test::run_cache_tests() + test::run_misuse_tests();
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
