// SPDX-License-Identifier: Apache-2.0
// Every request that the options can express, and what any answer to one must satisfy.
#pragma once

#include <string>
#include <type_traits>

#include "check.h"

namespace test {

constexpr unsigned request_count = 3 * 3 * 2 * 10 * 4 * 4 * 3 * 4;

inline umsh_bind_options request_number(unsigned number) {
    const auto next = [&number](auto &field, unsigned values) {
        field = static_cast<std::remove_reference_t<decltype(field)>>(number % values);
        number /= values;
    };
    umsh_bind_options options{sizeof options};
    next(options.purpose.direction, 3);
    next(options.purpose.scope, 3);
    next(options.purpose.access, 2);
    next(options.route, 10);
    next(options.attributes.page_size, 4);
    next(options.attributes.cpu_cache, 4);
    next(options.attributes.gpu_cache, 3);
    next(options.attributes.coherency, 4);
    return options;
}

template <typename Value>
void assert_met(Value asked, Value got) {
    if (asked != Value{})
        assert_int_equal(got, asked);
}

template <typename Value>
void assert_named(Value asked, const char *label, const char *(*name)(Value)) {
    if (asked != Value{})
        assert_fails(UMSH_UNSUPPORTED, UMSH_UNSUPPORTED, (label + std::string(name(asked))).c_str());
}

// Each explicit option is in the plan, or in the text of its refusal.
inline void assert_met_or_named(const umsh_bind_options &options, umsh_status status,
                                const umsh_plan_report &plan) {
    const umsh_attributes &asked = options.attributes;
    if (status != UMSH_OK) {
        assert_fails(status, UMSH_UNSUPPORTED, "");
        assert_named(options.route, "route ", umsh_route_name);
        assert_named(asked.page_size, "page size ", umsh_page_size_name);
        assert_named(asked.cpu_cache, "CPU cache ", umsh_cpu_cache_name);
        assert_named(asked.gpu_cache, "GPU cache ", umsh_gpu_cache_name);
        assert_named(asked.coherency, "coherency ", umsh_coherency_name);
        return;
    }
    assert_met(options.purpose.scope, plan.scope);
    assert_met(options.route, plan.route);
    assert_met(asked.page_size, plan.attributes.page_size);
    assert_met(asked.cpu_cache, plan.attributes.cpu_cache);
    assert_met(asked.gpu_cache, plan.attributes.gpu_cache);
    assert_met(asked.coherency, plan.attributes.coherency);
    if (asked.cpu_cache == UMSH_CPU_CACHE_DEFAULT)
        assert_true(plan.attributes.cpu_cache <= UMSH_CPU_CACHE_WRITE_BACK);
}

} // namespace test
