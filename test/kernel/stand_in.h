// SPDX-License-Identifier: Apache-2.0
// Replaces open() and ioctl(), so that the library meets made-up device nodes and never a real driver.
#pragma once

#include <functional>
#include <map>
#include <string>

namespace test {

struct Node {
    int open_error = 0;
    // Returns the call's result, or errno negated.
    std::function<int(unsigned long command, void *argument)> ioctl;
};

// While one exists, /dev holds these nodes and no other. One thread only.
class StandInNodes {
public:
    explicit StandInNodes(std::map<std::string, Node> nodes);
    ~StandInNodes();

    // How many descriptors of the nodes are open.
    static size_t open_count();
};

} // namespace test
