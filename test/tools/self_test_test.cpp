// SPDX-License-Identifier: Apache-2.0
// The self-test must be able to fail: the linker routes some calls through here, where one at a time is
// broken.
#include <string_view>

#include <umsh/policy.h>

#include "self_test/self_test.h"

#include "check.h"

namespace {

std::string_view broken;

}

#define WRAP(name)                                                                                           \
    extern "C" decltype(name) __real_##name;                                                                 \
    extern "C" umsh_status __wrap_##name

WRAP(umsh_read)
(const umsh_memory *memory, size_t offset, void *buffer, size_t length, const umsh_read_options *options) {
    const umsh_status status = __real_umsh_read(memory, offset, buffer, length, options);
    static_cast<uint8_t *>(buffer)[length - 1] ^= broken == "read" ? 1 : 0;
    return status;
}

WRAP(umsh_receive)(umsh_channel *channel, void *message, size_t size, uint64_t timeout_ns) {
    const umsh_status status = __real_umsh_receive(channel, message, size, timeout_ns);
    static_cast<uint8_t *>(message)[size - 1] ^= broken == "receive" ? 1 : 0;
    return status;
}

// Says that the kernel has had its turn when it has not.
WRAP(umsh_release)(umsh_token *token) {
    return broken == "token" ? UMSH_OK : __real_umsh_release(token);
}

WRAP(umsh_acquire)(umsh_token *token, uint64_t timeout_ns) {
    return broken == "token" ? UMSH_OK : __real_umsh_acquire(token, timeout_ns);
}

WRAP(umsh_lock)(umsh_mutex *mutex, uint64_t timeout_ns) {
    return broken == "lock" ? UMSH_TIMEOUT : __real_umsh_lock(mutex, timeout_ns);
}

// Holds nothing back.
WRAP(umsh_enqueue_wait)(umsh_signal *signal, uint64_t value, umsh_queue queue, uint64_t timeout_ns) {
    return broken == "gate" ? UMSH_OK : __real_umsh_enqueue_wait(signal, value, queue, timeout_ns);
}

// Lets the work behind an open gate finish, however busy the machine is.
WRAP(umsh_enqueue_set)(umsh_signal *signal, uint64_t value, umsh_queue queue) {
    const umsh_status status = __real_umsh_enqueue_set(signal, value, queue);
    return broken == "gate" ? umsh_wait(signal, value, 60 * UMSH_SECOND) : status;
}

// Neither side seems to have seen the other's store.
WRAP(umsh_signal_value)(const umsh_signal *signal, uint64_t *value) {
    *value = 0;
    return broken == "order" ? UMSH_OK : __real_umsh_signal_value(signal, value);
}

namespace {

using self_test::Verdict;

void assert_all_fail(void **state, const char *fault, const char *prefix) {
    broken = fault;
    const auto checks = self_test::run(test::context_of(state), 0.001, prefix);
    broken = "";
    assert_false(checks.empty());
    for (const self_test::Check &result : checks) {
        assert_true(result.verdict == Verdict::failed);
        assert_false(result.detail.empty());
    }
}

void a_stale_payload_fails(void **state) {
    assert_all_fail(state, "read", "litmus/message-passing");
}

void a_buffered_store_fails(void **state) {
    assert_all_fail(state, "order", "litmus/store-buffering");
}

void a_torn_message_fails(void **state) {
    assert_all_fail(state, "receive", "control/channel");
}

void a_token_that_does_not_pass_fails(void **state) {
    assert_all_fail(state, "token", "control/token");
}

void a_jammed_mutex_fails(void **state) {
    assert_all_fail(state, "lock", "control/mutex");
}

void an_open_gate_fails(void **state) {
    assert_all_fail(state, "gate", "control/queue-signal");
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_stale_payload_fails), cmocka_unit_test(a_buffered_store_fails),
        cmocka_unit_test(a_torn_message_fails),  cmocka_unit_test(a_token_that_does_not_pass_fails),
        cmocka_unit_test(a_jammed_mutex_fails),  cmocka_unit_test(an_open_gate_fails),
    };
    return cmocka_run_group_tests(tests, test::open_context, test::close_context);
}
