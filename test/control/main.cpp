// SPDX-License-Identifier: Apache-2.0
// Runs one group of the control-plane tests, or those of it that match a pattern.
#include <map>
#include <string_view>

#include "fixture.h"

int run_signal_tests();
int run_guard_tests();
int run_channel_rule_tests();
int run_channel_slot_tests();
int run_channel_stream_tests();
int run_waiting_tests();
int run_fault_tests();

namespace {

int run_all_but_fault() {
    return run_signal_tests() + run_guard_tests() + run_channel_rule_tests() + run_channel_slot_tests() +
           run_channel_stream_tests() + run_waiting_tests();
}

} // namespace

int main(int count, char **arguments) {
    const std::map<std::string_view, int (*)()> groups{{"all", run_all_but_fault},
                                                       {"signal", run_signal_tests},
                                                       {"guard", run_guard_tests},
                                                       {"channel-rules", run_channel_rule_tests},
                                                       {"channel-slots", run_channel_slot_tests},
                                                       {"channel-stream", run_channel_stream_tests},
                                                       {"waiting", run_waiting_tests},
                                                       {"fault", run_fault_tests}};
    const auto group = groups.find(count >= 2 ? arguments[1] : "");
    if (group == groups.end()) {
        std::fprintf(stderr, "usage: %s GROUP [PATTERN]\n", arguments[0]);
        return 2;
    }
    if (count > 2)
        cmocka_set_test_filter(arguments[2]);
    const int failures = group->second();
    test::kept_device.reset();
    return failures;
}
