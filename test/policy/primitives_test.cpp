// SPDX-License-Identifier: Apache-2.0
// The raw CUDA primitives move the right bytes, and no others.
#include <algorithm>
#include <random>
#include <vector>

#include "launch/owners.h"

#include "check.h"

extern const launch::Kernels primitives_kernels;

namespace {

struct Copy {
    static constexpr size_t size = 1U << 17U;

    explicit Copy(void **state)
        : program(test::context_of(state), primitives_kernels),
          source(launch::bind(test::context_of(state), size)),
          target(launch::bind(test::context_of(state), size)) {
        std::generate_n(launch::host<uint8_t>(source), size,
                        std::independent_bits_engine<std::mt19937, 7, uint32_t>());
        reset();
    }

    void reset() {
        std::fill_n(launch::host<uint8_t>(target), size, 0xEE);
        expected.assign(size, 0xEE);
    }

    void expect(size_t from, size_t to, size_t length) {
        std::copy_n(launch::host<uint8_t>(source) + from, length, expected.data() + to);
    }

    void verify() {
        assert_int_equal(std::memcmp(umsh_host_pointer(target.get()), expected.data(), size), 0);
        reset();
    }

    launch::Program program;
    launch::Owner<umsh_memory> source;
    launch::Owner<umsh_memory> target;
    std::vector<uint8_t> expected;
};

void every_hint_and_width_copies_its_element(void **state) {
    Copy copy(state);
    for (const auto &[kernel, width] : {std::pair{"copy_4", size_t{4}}, {"copy_8", 8}, {"copy_16", 16}}) {
        copy.program.run(kernel, 1, 8, copy.source, copy.target);
        copy.expect(0, 0, 7 * width);
        copy.expect(0, 8 * width, width); // what the load that was predicated off gave instead
        copy.verify();
    }
}

void tiles_arrive_whole_and_in_order(void **state) {
    Copy copy(state);
    for (const char *kernel : {"stream_1", "stream_4"}) {
        for (const uint64_t skew : {0, 3, 16}) {
            for (const uint64_t length : {0, 1, 16, 2047, 2048, 2049, 8192, 100'003}) {
                copy.program.run(kernel, 1, 96, copy.source, copy.target, skew, length);
                copy.expect(skew, 0, length);
                copy.verify();
            }
        }
    }
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(every_hint_and_width_copies_its_element),
        cmocka_unit_test(tiles_arrive_whole_and_in_order),
    };
    return cmocka_run_group_tests(tests, test::open_context, test::close_context);
}
