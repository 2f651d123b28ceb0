// SPDX-License-Identifier: Apache-2.0
// The C++ wrapper's tests are one translation unit, since parsing the wrapper is most of what a build costs.
#include "channels_tests.h"
#include "control_tests.h"
#include "memory_tests.h"
#include "values_tests.h"

int main() {
    return test::values::run() + test::memory::run() + test::control::run() + test::channels::run();
}
