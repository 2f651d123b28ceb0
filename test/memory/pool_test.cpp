// SPDX-License-Identifier: Apache-2.0
#include <map>
#include <mutex>

#include "fixture.h"

namespace test {
namespace {

// Only fresh pages report progress.
umsh_bind_options refusing_fresh_pages() {
    umsh_bind_options options = defaults();
    options.progress = [](void * /*data*/, uint64_t /*done*/, uint64_t /*total*/) { return 1; };
    return options;
}

void unbound_pages_are_reused(void ** /*state*/) {
    const Context context = open_with_pool();
    for (const size_t size : {size_t{1}, 4 * kib, 2 * mib, 33 * mib}) {
        const uint8_t *first = bytes(bind(context, size));
        assert_ptr_equal(bytes(bind(context, size, refusing_fresh_pages())), first);
    }
}

void usage_follows_binds_and_trims(void ** /*state*/) {
    const Context context = open_with_pool();
    assert_int_equal(held(context), 0);
    Memory first = bind(context, 16 * mib);
    Memory second = bind(context, 32 * mib);
    assert_int_equal(usage(context).bound, 48 * mib);
    assert_int_equal(usage(context).bindings, 2);
    first.reset();
    assert_int_equal(usage(context).bound, 32 * mib);
    assert_int_equal(usage(context).pooled, 16 * mib);
    second.reset();
    assert_ok(umsh_trim(context.get(), 40 * mib));
    assert_int_equal(usage(context).pooled, 32 * mib);
    assert_ok(umsh_trim(context.get(), 0));
    assert_int_equal(held(context), 0);
    assert_fails(umsh_trim(nullptr, 0), UMSH_INVALID_ARGUMENT, "context is null");
    assert_fails(umsh_usage_info(context.get(), nullptr), UMSH_INVALID_ARGUMENT, "report is null");
}

void the_pool_keeps_to_its_limit(void ** /*state*/) {
    for (const uint64_t limit : {uint64_t{UMSH_NO_POOL}, 3 * mib, 12 * mib}) {
        const Context context = open_with_pool(limit);
        std::vector<Memory> live;
        for (size_t index = 0; index < 400; ++index)
            live.push_back(bind(context, index % 50 == 0 ? 3 * mib : 128 * kib));
        std::shuffle(live.begin(), live.end(), std::mt19937(1));
        live.clear();
        assert_true(eventually([&] { return held(context) <= limit; }));
        assert_int_equal(held(context) == 0, limit == UMSH_NO_POOL);
    }
}

void a_small_binding_does_not_hold_a_large_ones_pages(void ** /*state*/) {
    const Context context = open_with_pool();
    bind(context, 64 * mib);
    const Memory small = bind(context, 64);
    const Memory medium = bind(context, 4 * mib);
    assert_ok(umsh_trim(context.get(), 0));
    assert_true(held(context) <= 6 * mib);
}

void a_reservation_outlasts_the_limit_and_serves_any_thread(void ** /*state*/) {
    for (const uint64_t limit : {uint64_t{UMSH_NO_POOL}, 8 * mib}) {
        const Context context = open_with_pool(limit);
        assert_ok(umsh_reserve(context.get(), 3 * mib, 5, nullptr));
        assert_ok(umsh_reserve(context.get(), 64 * kib, 96, nullptr));
        std::atomic<int> failures{0};
        const auto bind_all = [&] {
            const umsh_bind_options options = refusing_fresh_pages();
            std::vector<umsh_memory *> live(101);
            for (size_t index = 0; index < live.size(); ++index)
                failures += umsh_bind(context.get(), index < 5 ? 3 * mib : 64 * kib, &options,
                                      &live[index]) != UMSH_OK;
            std::for_each(live.begin(), live.end(), umsh_unbind);
        };
        for (int round = 0; round < 3; ++round)
            std::thread(bind_all).join();
        assert_int_equal(failures, 0);
        assert_int_equal(usage(context).pooled, 21 * mib);
        assert_ok(umsh_trim(context.get(), 0));
        assert_int_equal(held(context), 0);
    }
}

void a_failed_reservation_reserves_nothing(void ** /*state*/) {
    const Context context = open_with_pool(UMSH_NO_POOL);
    umsh_bind_options options = defaults();
    options.progress = [](void * /*data*/, uint64_t done, uint64_t total) {
        return done > total / 2 ? 1 : 0;
    };
    assert_fails(umsh_reserve(context.get(), 2 * mib, 8, &options), UMSH_CANCELLED, "progress");
    assert_fails(umsh_reserve(context.get(), gib, SIZE_MAX / 8, nullptr), UMSH_INVALID_ARGUMENT,
                 "address space");
    assert_ok(umsh_reserve(context.get(), mib, 0, nullptr));
    assert_true(eventually([&] { return held(context) == 0; }));
}

void control_objects_lie_apart_from_payload(void ** /*state*/) {
    const Context context = open_with_pool();
    const umsh_signal_options options{sizeof options, UMSH_SCOPE_KERNEL_BOUNDARY};
    const Memory payload = bind(context, 128);
    std::vector<launch::Owner<umsh_signal>> signals;
    for (int index = 0; index < 10'000; ++index) {
        signals.push_back(
            launch::make<umsh_signal>(umsh_signal_create, context.get(), UMSH_TO_GPU, &options));
        const auto words =
            reinterpret_cast<uintptr_t>(umsh_host_pointer(umsh_control_memory(signals.back().get())));
        assert_int_not_equal(words / (2 * mib), reinterpret_cast<uintptr_t>(bytes(payload)) / (2 * mib));
    }
    assert_true(held(context) < 32 * mib);
}

void bindings_outlive_the_contexts_handle(void ** /*state*/) {
    Context context = open_with_pool();
    Memory ours = bind(context, 4 * mib);
    umsh_memory *theirs = nullptr;
    std::thread([&] { umsh_bind(context.get(), 100, nullptr, &theirs); }).join();
    context.reset();
    std::memset(bytes(ours), 1, 4 * mib);
    const void *pages = bytes(ours);
    ours.reset();
    assert_int_equal(info(theirs).size, 100);
    assert_true(mapped(pages));
    const uint64_t before = resident_bytes();
    umsh_unbind(theirs);
    assert_true(!mapped(pages) || resident_bytes() < before);
}

// Live bindings never share a cache line and keep their bytes, whatever the order of calls and of threads.
class Ledger {
public:
    explicit Ledger(umsh_context *context) : context_(context) {}

    void play(unsigned seed, int steps) {
        std::mt19937_64 random(seed);
        for (int step = 0; step < steps; ++step) {
            const uint64_t choice = random() % 200;
            if (choice == 0)
                expect(umsh_trim(context_, random() % (8 * mib)) == UMSH_OK);
            else if (choice == 1)
                expect(umsh_reserve(context_, random() % (2 * mib) + 1, random() % 3, nullptr) == UMSH_OK);
            else if (choice < 100)
                add(random);
            else
                remove(random);
        }
    }

    bool remove(std::mt19937_64 &random) {
        std::unique_lock lock(mutex_);
        if (live_.empty())
            return false;
        const auto entry =
            live_.extract(std::next(live_.begin(), static_cast<long>(random() % live_.size())));
        lock.unlock();
        const auto &[memory, size, mark] = entry.mapped();
        expect(all_equal(static_cast<uint8_t *>(umsh_host_pointer(memory)), size, mark));
        if (random() % 16 == 0)
            expect(umsh_destroy_after(memory, nullptr) == UMSH_OK);
        else
            umsh_unbind(memory);
        return true;
    }

    int failures() const { return failures_; }

private:
    struct Entry {
        umsh_memory *memory;
        size_t size;
        uint8_t mark;
    };

    void expect(bool holds) { failures_ += holds ? 0 : 1; }

    void add(std::mt19937_64 &random) {
        umsh_bind_options options = defaults();
        options.zeroed = random() % 2;
        options.alignment = size_t{1} << random() % 15;
        Entry entry{nullptr, random() % (size_t{2} << random() % 21) + 1,
                    static_cast<uint8_t>(random() | 1U)};
        if (umsh_bind(context_, entry.size, &options, &entry.memory) != UMSH_OK)
            return expect(false);
        auto *host = static_cast<uint8_t *>(umsh_host_pointer(entry.memory));
        const auto begin = reinterpret_cast<uintptr_t>(host);
        expect(begin % std::max<size_t>(options.alignment, 128) == 0);
        expect(options.zeroed == 0 || all_equal(host, entry.size, 0));
        std::memset(host, entry.mark, entry.size);

        const std::lock_guard lock(mutex_);
        const auto after = live_.lower_bound(begin);
        expect(after == live_.end() || begin + entry.size <= after->first);
        expect(after == live_.begin() || std::prev(after)->first + std::prev(after)->second.size <= begin);
        live_.emplace(begin, entry);
    }

    umsh_context *context_;
    std::mutex mutex_;
    std::map<uintptr_t, Entry> live_;
    std::atomic<int> failures_{0};
};

void random_calls_keep_bindings_apart(void ** /*state*/) {
    unsigned seed = 0;
    for (const uint64_t limit : {uint64_t{UMSH_NO_POOL}, 6 * mib, uint64_t{0}}) {
        const Context context = open_with_pool(limit);
        Ledger ledger(context.get());
        ledger.play(++seed, 1000);
        std::vector<std::thread> threads(8);
        for (std::thread &thread : threads)
            thread = std::thread(&Ledger::play, &ledger, ++seed, 500);
        for (std::thread &thread : threads)
            thread.join();
        for (std::mt19937_64 random(seed); ledger.remove(random);) {
        }
        assert_int_equal(ledger.failures(), 0);
        assert_true(eventually([&] { return umsh_trim(context.get(), 0) == UMSH_OK && held(context) == 0; }));
        assert_int_equal(usage(context).bindings, 0);
    }
}

} // namespace

int run_pool_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(unbound_pages_are_reused),
        cmocka_unit_test(usage_follows_binds_and_trims),
        cmocka_unit_test(the_pool_keeps_to_its_limit),
        cmocka_unit_test(a_small_binding_does_not_hold_a_large_ones_pages),
        cmocka_unit_test(a_reservation_outlasts_the_limit_and_serves_any_thread),
        cmocka_unit_test(a_failed_reservation_reserves_nothing),
        cmocka_unit_test(control_objects_lie_apart_from_payload),
        cmocka_unit_test(bindings_outlive_the_contexts_handle),
        cmocka_unit_test(random_calls_keep_bindings_apart),
    };
    return cmocka_run_group_tests_name("pool", tests, nullptr, nullptr);
}

} // namespace test
