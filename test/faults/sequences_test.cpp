// SPDX-License-Identifier: Apache-2.0
// Seeded random calls, each of whose results is foretold by a simple reference.
#include <algorithm>
#include <cinttypes>
#include <deque>
#include <optional>

#include <unistd.h>

#include "groups.h"
#include "injector.h"

namespace faults {
namespace {

using namespace stand_in;

constexpr auto boundary = UMSH_SCOPE_KERNEL_BOUNDARY;
constexpr size_t capacity = 4;

class Random {
public:
    explicit Random(uint64_t seed) : state_(seed) {}

    size_t below(size_t bound) {
        uint64_t value = state_ += 0x9e3779b97f4a7c15U;
        value = (value ^ (value >> 29U)) * 0xbf58476d1ce4e5b9U;
        return (value >> 32U) % bound;
    }

private:
    uint64_t state_;
};

// A range that some kernel may still use. Its first and last bytes hold `stamp`.
struct Range {
    std::byte *host;
    size_t size;
    std::byte stamp;

    bool overlaps(const Range &other) const {
        return host < other.host + other.size && other.host < host + size;
    }
    void assert_intact() const { assert_true(host[0] == stamp && host[size - 1] == stamp); }
};

class Bindings {
public:
    Bindings(const Context &context, Random &random)
        : context_(context), random_(random), queue_(queue_of(context)) {}

    void step() {
        const size_t choice = random_.below(10);
        if (choice < 4 && live_.size() < 12)
            add();
        else if (choice < 7 && !live_.empty())
            remove();
        else if (choice == 7)
            toggle_kernel();
        else if (choice == 8 && !kernel_)
            assert_ok(umsh_trim(context_.get(), random_.below(2) * 2 * mebibyte));
        else if (!live_.empty())
            assert_fails(
                umsh_hand_to_cpu(live_.back().first.get(), 0, UMSH_WHOLE, queue_, kernel_ ? 0 : patience_ns),
                kernel_ ? UMSH_TIMEOUT : UMSH_OK, "");
        for (const auto &[memory, range] : live_)
            range.assert_intact();
        for (const Range &range : deferred_)
            range.assert_intact();
    }

    size_t count() const { return live_.size(); }

private:
    void add() {
        const size_t size = 1 + random_.below(size_t{3} << random_.below(21));
        const umsh_bind_options options{.route =
                                            random_.below(3) == 0 ? UMSH_ROUTE_PINNED : UMSH_ROUTE_DEFAULT,
                                        .alignment = size_t{128} << random_.below(10),
                                        .zeroed = random_.below(3) == 0};
        Memory memory = make_binding(context_, size, options);
        const Range range{host_of(memory), size, static_cast<std::byte>(1 + random_.below(255))};
        assert_int_equal(reinterpret_cast<uintptr_t>(range.host) % options.alignment, 0);
        assert_ptr_equal(view_of(context_, memory.get()).bytes, range.host);
        if (options.zeroed != 0)
            Range{range.host, size, std::byte{0}}.assert_intact();
        for (const auto &[other_memory, other] : live_)
            assert_false(range.overlaps(other));
        for (const Range &other : deferred_)
            assert_false(range.overlaps(other));
        range.host[0] = range.host[size - 1] = range.stamp;
        live_.emplace_back(std::move(memory), range);
    }

    void remove() {
        std::swap(live_[random_.below(live_.size())], live_.back());
        if (random_.below(2) == 0) {
            assert_ok(umsh_destroy_after(live_.back().first.release(), queue_));
            if (kernel_)
                deferred_.push_back(live_.back().second);
        }
        live_.pop_back();
    }

    void toggle_kernel() {
        deferred_.clear();
        if (kernel_)
            kernel_.reset();
        else
            kernel_.emplace(queue_);
    }

    const Context &context_;
    Random &random_;
    umsh_queue queue_;
    std::vector<std::pair<Memory, Range>> live_;
    std::vector<Range> deferred_;
    std::optional<ResidentKernel> kernel_;
};

// A signal, a mutex and both ends of a channel. No call waits.
class Controls {
public:
    Controls(const Context &context, Random &random) : context_(context), random_(random) { renew(); }

    void step() {
        switch (random_.below(8)) {
        case 0:
            return use_signal();
        case 1:
            return use_mutex();
        case 2:
        case 3:
            return send();
        case 4:
        case 5:
            return receive();
        case 6:
            cancelled_ = !cancelled_;
            assert_ok(cancelled_ ? umsh_cancel(signal_.get()) : umsh_resume(signal_.get()));
            return;
        default:
            if (random_.below(8) != 0)
                return;
            if (closed_)
                return renew();
            assert_ok(umsh_channel_close(sender_.get()));
            closed_ = true;
        }
    }

    static constexpr size_t count = 3; // the receiver has no context

private:
    void renew() {
        value_ = UINT64_MAX - random_.below(20); // so that it wraps
        const umsh_signal_options signal_options{sizeof signal_options, boundary, 0, value_};
        const umsh_guard_options guard_options{sizeof guard_options, boundary};
        const umsh_channel_options channel_options{
            sizeof channel_options, capacity, boundary, umsh_slot_format(random_.below(3)), 0, 1};
        const umsh_attach_options far_end{sizeof far_end, UMSH_GPU};
        umsh_signal *signal = nullptr;
        umsh_mutex *mutex = nullptr;
        umsh_channel *ends[2] = {};
        int descriptor = -1;
        assert_ok(umsh_signal_create(context_.get(), UMSH_TO_GPU, &signal_options, &signal));
        assert_ok(umsh_mutex_create(context_.get(), &guard_options, &mutex));
        assert_ok(
            umsh_channel_create(context_.get(), UMSH_TO_GPU, sizeof(uint64_t), &channel_options, &ends[0]));
        assert_ok(umsh_export(ends[0], &descriptor));
        assert_ok(umsh_channel_attach(nullptr, descriptor, &far_end, &ends[1]));
        close(descriptor);
        signal_.reset(signal);
        mutex_.reset(mutex);
        sender_.reset(ends[0]);
        receiver_.reset(ends[1]);
        messages_.clear();
        cancelled_ = locked_ = closed_ = false;
    }

    void use_signal() {
        const uint64_t near = value_ + random_.below(7) - 3;
        const bool reached = static_cast<int64_t>(value_ - near) >= 0;
        assert_fails(umsh_wait(signal_.get(), near, 0),
                     reached      ? UMSH_OK
                     : cancelled_ ? UMSH_CANCELLED
                                  : UMSH_TIMEOUT,
                     "");
        assert_ok(umsh_set(signal_.get(), near));
        value_ = reached ? value_ : near;
        uint64_t value = 0;
        assert_ok(umsh_signal_value(signal_.get(), &value));
        assert_int_equal(value, value_);
    }

    void use_mutex() {
        const bool locks = random_.below(2) == 0;
        if (locks)
            assert_fails(umsh_try_lock(mutex_.get()), locked_ ? UMSH_TIMEOUT : UMSH_OK, "");
        else
            assert_fails(umsh_unlock(mutex_.get()), locked_ ? UMSH_OK : UMSH_INVALID_STATE, "");
        locked_ = locks;
    }

    void send() {
        const uint64_t batch[] = {random_.below(1000), ~random_.below(1000), 0};
        const size_t offered = 1 + random_.below(3);
        const size_t fits = closed_ ? 0 : std::min(offered, capacity - messages_.size());
        size_t sent = SIZE_MAX;
        assert_fails(umsh_send_batch(sender_.get(), batch, sizeof *batch, offered, 0, &sent),
                     closed_           ? UMSH_CLOSED
                     : fits == offered ? UMSH_OK
                                       : UMSH_TIMEOUT,
                     "");
        assert_int_equal(sent, fits);
        messages_.insert(messages_.end(), batch, batch + sent);
    }

    void receive() {
        uint64_t batch[3] = {};
        const size_t room = 1 + random_.below(3);
        size_t received = SIZE_MAX;
        assert_fails(umsh_receive_batch(receiver_.get(), batch, sizeof *batch, room, 0, &received),
                     !messages_.empty() ? UMSH_OK
                     : closed_          ? UMSH_CLOSED
                                        : UMSH_TIMEOUT,
                     "");
        assert_int_equal(received, std::min(room, messages_.size()));
        for (size_t index = 0; index < received; ++index, messages_.pop_front())
            assert_int_equal(batch[index], messages_.front());
    }

    const Context &context_;
    Random &random_;
    Signal signal_;
    Mutex mutex_;
    Channel sender_;
    Channel receiver_;
    std::deque<uint64_t> messages_;
    uint64_t value_ = 0;
    bool cancelled_ = false;
    bool locked_ = false;
    bool closed_ = false;
};

void run_sequence(uint64_t seed) {
    constexpr uint64_t pool_limits[] = {0, UMSH_NO_POOL, 4 * mebibyte};
    Random random(seed);
    Context context = open_context({.pool_limit = pool_limits[seed % 3]});
    Controls controls(context, random);
    Bindings bindings(context, random);
    for (int step = 0; step < 400; ++step) {
        bindings.step();
        controls.step();
        if (random.below(16) == 0)
            assert_int_equal(usage_of(context).bindings, bindings.count() + Controls::count);
    }
    assert_int_equal(records().stalls, 0);
    if (seed % 2 == 0) // handles may be released in any order
        context.reset();
}

void random_calls_agree_with_the_reference(const Model & /*model*/) {
    const char *scale = std::getenv("UMSH_TEST_SCALE");
    const uint64_t seeds = 6 * (scale != nullptr ? std::strtoull(scale, nullptr, 10) : 1);
    const Holdings before = holdings();
    for (uint64_t seed = 0; seed < seeds; ++seed) {
        print_message("seed %" PRIu64 "\n", seed);
        run_sequence(seed);
        assert_runtime_is_clean();
        assert_int_equal(holdings().mapped_pages, before.mapped_pages);
        assert_int_equal(holdings().descriptors, before.descriptors);
    }
}

} // namespace

std::vector<Case> sequence_cases() {
    return {
        STAND_IN_CASE(random_calls_agree_with_the_reference, {"raptor-lake", "lunar-lake", "orin", "spark"})};
}

} // namespace faults
