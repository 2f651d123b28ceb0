// SPDX-License-Identifier: Apache-2.0
#include "scratch.h"

#include <algorithm>
#include <tuple>

#include "context.h"
#include "patience.h"
#include "self_test_layout.h"

namespace umsh {
namespace {

constexpr size_t used_bytes = (UMSH_TEST_ANSWERED + 1) * sizeof(uint64_t);
constexpr uint64_t last_patience_ns = UMSH_SECOND;

} // namespace

Scratch::Scratch(umsh_context &context, umsh_route route, bool gpu_uncached, umsh_cpu_cache cpu_cache)
    : context_(context), last_value_(now_ns()) {
    const RouteFacts &facts = context.device->route(route);
    const size_t size = round_up(used_bytes, facts.granularity);
    if (facts.own_pages)
        pages_ = allocate_pages({.size = size, .page_size = UMSH_PAGES_BASE, .cpu_cache = cpu_cache});
    mapping_ =
        context.device->map({.route = route,
                             .size = size,
                             .alignment = UMSH_LINE,
                             .pages = pages_ ? pages_->address : nullptr,
                             .write_combined = !facts.own_pages && cpu_cache == UMSH_CPU_CACHE_WRITE_COMBINED,
                             .gpu_uncached = gpu_uncached});
}

Scratch::~Scratch() {
    bool idle = false;
    try {
        idle = wait_until_idle(last_patience_ns);
    } catch (const Error &error) {
        idle = error.status == UMSH_DEVICE_LOST; // which runs nothing more
    } catch (const std::exception &) {           // NOLINT(bugprone-empty-catch): the kernel may still write
    }
    if (!idle) {
        context_.log(UMSH_LOG_WARNING, "the self-test kernel was not seen to end; leaving its page mapped");
        std::ignore = mapping_.release();
        std::ignore = pages_.release();
    }
}

uint64_t Scratch::load(unsigned word) const {
    return __atomic_load_n(reinterpret_cast<uint64_t *>(mapping_->host) + word, __ATOMIC_ACQUIRE);
}

// Sequential consistency also drains the write-combining buffers, which an uncached route may have.
void Scratch::store(unsigned word, uint64_t value) {
    __atomic_store_n(reinterpret_cast<uint64_t *>(mapping_->host) + word, value, __ATOMIC_SEQ_CST);
}

// Never repeats, so that no stale word can pass for a new one.
uint64_t Scratch::fresh_value() {
    return last_value_ += 0x9e3779b97f4a7c15;
}

void Scratch::write_orders(uint64_t seed, uint64_t polls) {
    store(UMSH_TEST_SEED, seed);
    store(UMSH_TEST_POLLS, polls);
    store(UMSH_TEST_CHECKSUM, ~(seed ^ polls));
    for (const unsigned word :
         {UMSH_TEST_REQUEST, UMSH_TEST_REPLY, UMSH_TEST_CANARY, UMSH_TEST_PAYLOAD, UMSH_TEST_ECHO})
        store(word, seed);
    store(UMSH_TEST_STOP, 0);
    store(UMSH_TEST_ANSWERED, 0);
}

// Each request follows the reply to the last, so a kernel that answers them all was seen while it ran.
void Scratch::converse(Run &run, uint64_t launched_ns, uint64_t timeout_ns) {
    uint64_t request = last_value_;
    uint64_t canary = last_value_;
    uint64_t looked_ns = launched_ns;
    for (const Patience patience(timeout_ns);;) {
        const bool ended = last_work_->passed();
        const uint64_t before_ns = now_ns();
        const bool replied = load(UMSH_TEST_REPLY) == ~request;
        if (replied) {
            run.stale_payload |= load(UMSH_TEST_PAYLOAD) != request;
            store(UMSH_TEST_REQUEST, request = fresh_value());
        }
        run.overwritten |= load(UMSH_TEST_CANARY) != canary;
        store(UMSH_TEST_CANARY, ++canary);
        run.longest_gap_ns = std::max(run.longest_gap_ns, now_ns() - looked_ns);
        looked_ns = before_ns;
        if (ended)
            return;
        if (!replied && !patience.pause()) {
            store(UMSH_TEST_STOP, 1);
            return;
        }
    }
}

void Scratch::end_run(Mode mode) {
    Device &device = *context_.device;
    if (mode == Mode::handed_over)
        mapping_->hand_to_cpu(0, used_bytes, device.private_queue());
    last_work_ = device.fence(device.private_queue());
}

std::optional<Scratch::Run> Scratch::run(Mode mode, uint64_t polls, uint64_t timeout_ns) {
    Device &device = *context_.device;
    const uint64_t seed = fresh_value();
    write_orders(seed, polls);

    Run run;
    in_use_ = true;
    if (mode == Mode::handed_over)
        mapping_->hand_to_gpu(0, used_bytes, device.private_queue());
    const uint64_t launched_ns = now_ns();
    const std::unique_ptr<TimedFence> kernel = device.launch_self_test(*mapping_);
    end_run(mode);
    if (mode == Mode::live)
        converse(run, launched_ns, timeout_ns);
    if (!wait_until_idle(mode == Mode::live ? 0 : timeout_ns) || !kernel->passed())
        return std::nullopt;

    run.echoed = load(UMSH_TEST_ECHO) == ~seed;
    run.answered = run.echoed && load(UMSH_TEST_ANSWERED) == UMSH_TEST_ROUNDS;
    run.kernel_ns = kernel->run_ns();
    return run;
}

bool Scratch::wait_until_idle(uint64_t timeout_ns) {
    if (!in_use_)
        return true;
    if (last_work_ == nullptr) // a run failed half-way
        end_run(Mode::handed_over);
    for (const Patience patience(timeout_ns); !last_work_->passed();)
        if (!patience.pause())
            return false;
    last_work_.reset();
    in_use_ = false;
    return true;
}

} // namespace umsh
