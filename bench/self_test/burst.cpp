// SPDX-License-Identifier: Apache-2.0
#include "self_test/burst.h"

namespace self_test {

launch::Owner<umsh_memory> Burst::bind(umsh_scope scope, umsh_route route) const {
    umsh_bind_options options{sizeof options};
    options.purpose.scope = scope;
    options.route = route;
    options.zeroed = 1;
    return launch::bind(context, 2 * sizeof(Payload), &options);
}

Payload payload_of(uint64_t round) {
    Payload payload;
    for (size_t i = 0; i < payload.size(); ++i)
        payload[i] = (round * payload.size() + i) * 0x9e3779b97f4a7c15; // Odd, so no two words are equal.
    return payload;
}

bool is_answer(const Payload &payload, uint64_t round) {
    Payload expected = payload_of(round);
    for (uint64_t &word : expected)
        word = ~word;
    return payload == expected;
}

} // namespace self_test
