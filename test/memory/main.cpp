// SPDX-License-Identifier: Apache-2.0
#include <sys/mman.h>
#include <unistd.h>

#include "fixture.h"

namespace test {

bool mapped(const void *address) {
    const auto *byte = static_cast<const char *>(address);
    const size_t into_page = reinterpret_cast<uintptr_t>(address) % static_cast<size_t>(getpagesize());
    return msync(const_cast<char *>(byte - into_page), 1, MS_ASYNC) == 0;
}

void check_with_kernel(launch::Program &program, const Memory &memory) {
    auto *words = launch::host<uint64_t>(memory);
    const uint64_t count = info(memory.get()).size / sizeof *words;
    for (uint64_t i = 0; i < count; ++i)
        words[i] = 3 * i;
    program.run("increment", static_cast<uint32_t>(std::min<uint64_t>(count / 512 + 1, 1U << 20U)), 64,
                memory, count);
    uint64_t wrong = 0;
    for (uint64_t i = 0; i < count; ++i)
        wrong += words[i] != 3 * i + 1 ? 1 : 0;
    assert_int_equal(wrong, 0);
}

std::vector<umsh_bind_options> usable_routes(const Context &context) {
    std::vector<umsh_bind_options> routes;
    for (unsigned route = UMSH_ROUTE_SYSTEM; route < UMSH_ROUTE_DMA_BUF; ++route) {
        umsh_bind_options options = defaults();
        options.route = static_cast<umsh_route>(route);
        options.purpose.scope = UMSH_SCOPE_KERNEL_BOUNDARY;
        if (bind_if_supported(context, 1, options))
            routes.push_back(options);
    }
    assert_false(routes.empty());
    return routes;
}

} // namespace test

int main(int argc, char **argv) {
    const std::pair<std::string, int (*)()> groups[] = {{"bind", test::run_bind_tests},
                                                        {"hand-over", test::run_hand_over_tests},
                                                        {"pool", test::run_pool_tests},
                                                        {"release", test::run_release_tests},
                                                        {"scale", test::run_scale_tests}};
    // Ends as skipped if there is no device, and keeps its runtime loaded between the tests' own contexts.
    const test::Context first = test::open_with_pool();
    for (const auto &[name, run] : groups)
        if (argc == 2 && name == argv[1])
            return run();
    std::fputs("usage: test-memory bind|hand-over|pool|release|scale\n", stderr);
    return EXIT_FAILURE;
}
