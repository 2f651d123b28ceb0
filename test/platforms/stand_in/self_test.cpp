// SPDX-License-Identifier: Apache-2.0
// The device's half of the self-test. It takes one step at each query by the thread that launched it, on a
// clock of its own, so that no result depends on the scheduler.
#include <cstring>
#include <thread>

#include "device.h"
#include "device/self_test_layout.h"

namespace stand_in {
namespace {

constexpr size_t words = UMSH_TEST_ANSWERED + 1;
constexpr uint64_t turn_ns = 2000;

class SelfTest {
public:
    SelfTest(Argument scratch, bool bypasses)
        : scratch_(std::move(scratch)), sharing_(scratch_.region->sharing) {
        if (sharing_ == Sharing::cached && bypasses && device().model.at_best == Sharing::coherent)
            sharing_ = Sharing::coherent;
        ++scratch_.region->kernels;
    }

    bool operator()() {
        if (std::this_thread::get_id() != launcher_ || last_query_ == device().queries)
            return false;
        last_query_ = device().queries;
        if (before_.empty())
            return begin();
        const uint64_t request = view()[UMSH_TEST_REQUEST];
        if (request == last_request_) {
            device().clock_ns += view()[UMSH_TEST_POLLS] * turn_ns;
            return end();
        }
        view()[UMSH_TEST_PAYLOAD] = last_request_ = request;
        view()[UMSH_TEST_REPLY] = ~request;
        device().clock_ns += turn_ns;
        return ++answered_ == UMSH_TEST_ROUNDS && end();
    }

private:
    uint64_t *memory() const {
        return reinterpret_cast<uint64_t *>(scratch_.region->device_bytes() + scratch_.offset);
    }
    bool works_apart() const { return sharing_ == Sharing::cached || sharing_ == Sharing::copied_at_launch; }
    uint64_t *view() { return works_apart() ? apart_.data() : memory(); }

    bool begin() {
        before_.assign(memory(), memory() + words);
        apart_ = before_;
        if (view()[UMSH_TEST_CHECKSUM] != ~(view()[UMSH_TEST_SEED] ^ view()[UMSH_TEST_POLLS]))
            return end();
        last_request_ = view()[UMSH_TEST_REQUEST];
        view()[UMSH_TEST_REPLY] = ~last_request_;
        return false;
    }

    bool end() {
        view()[UMSH_TEST_ANSWERED] = answered_;
        view()[UMSH_TEST_ECHO] = ~view()[UMSH_TEST_SEED];
        for (size_t word = 0; works_apart() && word < words; ++word)
            if (sharing_ == Sharing::copied_at_launch || apart_[word] != before_[word])
                memory()[word] = apart_[word];
        --scratch_.region->kernels;
        return true;
    }

    Argument scratch_;
    Sharing sharing_;
    std::thread::id launcher_ = std::this_thread::get_id();
    std::vector<uint64_t> before_;
    std::vector<uint64_t> apart_;
    uint64_t last_query_ = 0;
    uint64_t last_request_ = 0;
    uint64_t answered_ = 0;
};

} // namespace

Work self_test(const Argument &scratch, bool bypasses) {
    return SelfTest(scratch, bypasses);
}

} // namespace stand_in
