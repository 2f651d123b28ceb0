// SPDX-License-Identifier: Apache-2.0
// scale/...: many bindings, many control objects and large files, each beside a tenth as much.
#include <algorithm>
#include <cstring>
#include <random>

#include "bind/allocators.h"
#include "control/resident.h"
#include "load/by_hand.h"
#include "load/scratch.h"
#include "scale/growth.h"

namespace bench {
namespace {

// From 1 to 2,000 bytes.
size_t binding_size(size_t index) {
    return index * 7919 % 2000 + 1;
}

void fill(void *bytes, size_t size, size_t index) {
    std::memset(bytes, static_cast<uint8_t>(index), size);
}

void verify(const void *bytes, size_t size, size_t index) {
    const auto *first = static_cast<const uint8_t *>(bytes);
    require(std::all_of(first, first + size, [&](uint8_t byte) { return byte == index % 256; }),
            "live allocations overlap");
}

enum class Release { in_order, shuffled };

template <typename Live>
void arrange(Live &live, Release order) {
    if (order == Release::shuffled)
        std::shuffle(live.begin(), live.end(), std::mt19937(1));
}

// Filled allocations from the vendor.
class Allocations {
public:
    Allocations(const Method &method, size_t count, const std::function<size_t(size_t)> &size_of)
        : allocator_(method.open()) {
        live.reserve(count);
        for (size_t index = 0; index < count; ++index) {
            const size_t size = size_of(index);
            fill(live.emplace_back(allocator_->allocate(size), size).first, size, index);
        }
    }
    Allocations(Allocations &&) = default;
    ~Allocations() {
        for (const auto &[bytes, size] : live)
            allocator_->release(bytes, size);
    }

    std::vector<std::pair<void *, size_t>> live;

private:
    std::unique_ptr<Allocator> allocator_;
};

template <typename CostOf>
Growth growth_to(size_t count, const CostOf &cost) {
    return {cost(count / 10), cost(count)};
}

void time_vendor(Row &row, size_t samples, size_t most, Release order,
                 const std::function<size_t(size_t)> &size_of) {
    const std::optional<Method> method = unwarmed_method(row);
    if (!method)
        return;
    const auto verify_all = [&](Allocations &made) {
        for (size_t index = 0; index < made.live.size(); ++index)
            verify(made.live[index].first, made.live[index].second, index);
        arrange(made.live, order);
    };
    record_baseline(row, method->name, growth_to(most, [&](size_t count) {
                        return cost_of(
                            row, samples, [&] { return Allocations(*method, count, size_of); }, verify_all);
                    }));
}

void bindings(Row &row, Release order) {
    const size_t most = row.pick(100'000, 10'000);
    const size_t samples = row.pick(7, 1);
    const auto bind_all = [&](size_t count) {
        std::vector<Memory> live(count);
        for (size_t index = 0; index < count; ++index) {
            live[index] = launch::bind(row.context, binding_size(index));
            fill(launch::host<void>(live[index]), binding_size(index), index);
        }
        return live;
    };
    const auto verify_all = [&](std::vector<Memory> &live) {
        for (size_t index = 0; index < live.size(); ++index)
            verify(launch::host<void>(live[index]), binding_size(index), index);
        arrange(live, order);
    };
    row.note = "bind, fill and release " + std::to_string(most) + " of up to 2,000 bytes";
    record(row, growth_to(most, [&](size_t count) {
               return cost_of(
                   row, samples, [&] { return bind_all(count); }, verify_all);
           }));
    // PoCL searches a list from its oldest allocation, so that in another order it would take minutes.
    if (row.on_cuda() || order == Release::in_order)
        time_vendor(row, samples, most, order, binding_size);
}

// One control object of each kind.
struct Quartet {
    explicit Quartet(umsh_context *context)
        : signal(launch::make<umsh_signal>(umsh_signal_create, context, UMSH_TO_GPU, nullptr)),
          token(launch::make<umsh_token>(umsh_token_create, context, UMSH_GPU, nullptr)),
          mutex(launch::make<umsh_mutex>(umsh_mutex_create, context, nullptr)),
          channel(launch::make<umsh_channel>(umsh_channel_create, context, UMSH_TO_CPU, sizeof(uint64_t),
                                             &sixteen_slots)) {}

    // Each works once between the CPU and a kernel, and starts out untouched by all the others.
    void verify(launch::Program &program, uint64_t number) const {
        uint64_t value = 1;
        check(umsh_signal_value(signal.get(), &value));
        require(value == 0 && umsh_acquire(token.get(), 0) == UMSH_TIMEOUT, "live control objects overlap");
        check(umsh_set(signal.get(), number));
        program.launch("use_each", 1, 1, signal, token, mutex, channel, number);
        program.finish();
        check(umsh_receive(channel.get(), &value, sizeof value, 0));
        check(umsh_acquire(token.get(), 0));
        check(umsh_try_lock(mutex.get()));
        check(umsh_unlock(mutex.get()));
        require(value == number, "a message came through another channel");
    }

    std::vector<size_t> sizes() const {
        const auto size_of = [](const umsh_object *object) {
            return umsh_binding_size(umsh_control_memory(object));
        };
        return {size_of(signal.get()), size_of(token.get()), size_of(mutex.get()), size_of(channel.get())};
    }

    static constexpr umsh_channel_options sixteen_slots{sizeof(umsh_channel_options), 16};

    launch::Owner<umsh_signal> signal;
    launch::Owner<umsh_token> token;
    launch::Owner<umsh_mutex> mutex;
    launch::Owner<umsh_channel> channel;
};

void controls(Row &row) {
    const size_t most = row.pick(10'000, 200);
    const size_t samples = row.pick(7, 1);
    const std::vector<size_t> sizes = Quartet(row.context).sizes();
    launch::Program program(row.context, control_kernels);
    const auto create_all = [&](size_t count) {
        std::vector<Quartet> live;
        live.reserve(count / 4);
        while (live.size() < count / 4)
            live.emplace_back(row.context);
        return live;
    };
    const auto verify_all = [&](const std::vector<Quartet> &live) {
        for (size_t index = 0; index < live.size(); ++index)
            live[index].verify(program, index + 1);
    };
    row.note = "create and destroy " + std::to_string(most) +
               ", of all four kinds; the baseline only fills as many bytes";
    record(row, growth_to(most, [&](size_t count) {
               return cost_of(
                   row, samples, [&] { return create_all(count); }, verify_all);
           }));
    time_vendor(row, samples, most, Release::in_order,
                [&](size_t index) { return sizes[index % sizes.size()]; });
}

// A device may have a limit of its own, which is better found before the file is written.
void skip_unless_it_binds(const Row &row, size_t size) {
    skip_unless_room(size, launch::usage(row.context).budget, "memory");
    umsh_memory *memory = nullptr;
    const umsh_status status = umsh_bind(row.context, size, nullptr, &memory);
    if (status == UMSH_OUT_OF_MEMORY)
        skip(umsh_error_message());
    check(status);
    umsh_unbind(memory);
}

// From the drive, since a second copy in the page cache would need twice the memory.
std::pair<Cost, Cost> load_costs(const Row &row, size_t size) {
    const size_t samples = row.pick(size > 4 * gib ? 1 : 3, 1);
    const load::Scratch scratch(1, size);
    const load::DataSet &data = scratch.data;
    data.evict();
    umsh_load_report report{sizeof report};
    const umsh_load_options options{.struct_size = sizeof options, .report = &report};
    const Cost ours = cost_of(
        row, samples, [&] { return load::bind_and_load(row, data, &options); },
        [&](const Memory &memory) {
            data.check(launch::host<void>(memory));
            load::skip_unless_direct(report, data);
        });
    const Cost theirs = cost_of(
        row, samples, [&] { return load::load_into_huge_pages(data, row.on_cuda(), O_RDONLY | O_DIRECT); },
        [&](const load::Buffer &pages) { data.check(pages.get()); });
    return {ours, theirs};
}

void large_load(Row &row, size_t full) {
    if (row.quick && full > 2 * gib)
        skip("too large for --quick");
    const size_t size = row.pick(full, 10 * mib);
    skip_unless_it_binds(row, size);
    const auto [our_tenth, their_tenth] = load_costs(row, size / 10 / 8 * 8);
    const auto [ours, theirs] = load_costs(row, size);
    row.note = "bind, load and release " + size_name(size) + " that is not cached";
    record(row, {our_tenth, ours});
    record_baseline(row,
                    row.on_cuda() ? "huge pages, 16 threads of O_DIRECT, register"
                                  : "huge pages, 16 threads of O_DIRECT, no device",
                    {their_tenth, theirs});
    row.figures.emplace_back("gb_per_s", static_cast<double>(size) / ours.time.median / 1e9);
}

const Rows rows([] {
    add("scale/bindings/100000", [](Row &row) { bindings(row, Release::in_order); });
    add("scale/bindings/100000/shuffled", [](Row &row) { bindings(row, Release::shuffled); });
    add("scale/controls/10000", controls);
    for (const size_t size : {2 * gib, 20 * gib})
        add("scale/load/" + size_name(size), [=](Row &row) { large_load(row, size); });
});

} // namespace
} // namespace bench
