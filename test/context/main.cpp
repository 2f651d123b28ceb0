// SPDX-License-Identifier: Apache-2.0
#include "context_test.h"

int main(int argc, char **argv) {
    if (argc > 1 && std::string(argv[1]) == "no-device")
        return test::run_no_device_tests();

    const launch::Owner<umsh_context> context(test::open_or_skip());
    [[maybe_unused]] const umsh_backend backend = test::device_of(context.get()).backend;
    int failures = test::run_open_tests() + test::run_route_tests();
#ifdef HAVE_OPENCL
    if (backend == UMSH_BACKEND_OPENCL)
        failures += test::run_opencl_tests();
#endif
#ifdef HAVE_CUDA
    if (backend == UMSH_BACKEND_CUDA)
        failures += test::run_cuda_tests(); // last: it ends by faulting the device
#endif
    return failures;
}
