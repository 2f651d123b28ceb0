// SPDX-License-Identifier: Apache-2.0
// What whole-process times: a program that starts the device, loads a data set and ends.
// Usage: load-once write|evict|umsh|huge-pages|host-alloc FOLDER FILES MEBIBYTES
#include <cstdio>

#include "launch/vendor.h"
#include "load/by_hand.h"

using namespace bench::load;

int main(int count, char **arguments) try {
    if (count != 5)
        throw std::invalid_argument("expected a method, a folder, a number of files and their MiB in all");
    const std::string method = arguments[1];
    const DataSet data(arguments[2], std::stoul(arguments[3]), std::stoul(arguments[4]) * bench::mib);
    const auto check_if_asked = [&](const void *memory) {
        if (std::getenv("LOAD_ONCE_CHECK") != nullptr)
            data.check(memory);
    };
    if (method == "write") {
        data.write();
    } else if (method == "evict") {
        data.evict();
    } else if (method == "umsh") {
        const auto context = launch::make<umsh_context>(umsh_open, nullptr);
        const std::vector<umsh_file_range> ranges = data.ranges(nullptr);
        const auto memory = launch::make<umsh_memory>(umsh_bind_files, context.get(), UMSH_WHOLE, nullptr,
                                                      ranges.data(), ranges.size(), nullptr);
        check_if_asked(umsh_host_pointer(memory.get()));
    } else if (method == "huge-pages" || method == "host-alloc") {
        CUDA_CALL(cuCtxSetCurrent, launch::start_cuda(0));
        check_if_asked(
            (method == "huge-pages" ? load_into_huge_pages(data, true) : load_into_pinned_memory(data))
                .get());
    } else {
        throw std::invalid_argument("no method is named " + method);
    }
    return EXIT_SUCCESS;
} catch (const std::exception &error) {
    std::fprintf(stderr, "load-once: %s\n", error.what());
    return EXIT_FAILURE;
}
