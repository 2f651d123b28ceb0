// SPDX-License-Identifier: Apache-2.0
// Runs a program that knows nothing of skipping, if the device under test is there.
#include <unistd.h>

#include "check.h"

int main(int /*argc*/, char **argv) {
    umsh_close(test::open_or_skip());
    execv(argv[1], argv + 1);
    std::perror(argv[1]);
    return EXIT_FAILURE;
}
