// SPDX-License-Identifier: Apache-2.0
#include "queued_signals.h"

#include <algorithm>
#include <utility>

#include <umsh/device/signal_protocol.h>

#include "wait.h"

namespace umsh {

QueuedSignals::~QueuedSignals() {
    signal_.context().watcher->remove(this);
}

// The watcher is engaged first, so that nothing reaches a queue with nobody to see it through.
template <typename Add>
void QueuedSignals::enqueue(Add &&add) {
    adding_.fetch_add(1);
    const std::unique_ptr<QueuedSignals, void (*)(QueuedSignals *)> done(
        this, [](QueuedSignals *self) { self->adding_.fetch_sub(1); });
    signal_.context().watcher->add(this, [this] {
        const bool adding = adding_.load() != 0;
        return advance_pending() || adding;
    });
    add();
}

void QueuedSignals::add_set(uint64_t value, umsh_queue queue) {
    enqueue([&] {
        Set set{signal_.context().device->fence(queue), value};
        const std::lock_guard lock(mutex_);
        sets_[queue].push_back(std::move(set));
        pending_ = true;
    });
}

void QueuedSignals::add_wait(uint64_t value, umsh_queue queue, uint64_t timeout_ns) {
    enqueue([&] {
        const uint64_t now = now_ns();
        Hold hold{signal_.context().device->gate(queue), now + std::min(timeout_ns, UMSH_FOREVER - now)};
        const std::lock_guard lock(mutex_);
        next_deadline_ns_ = std::min(next_deadline_ns_, hold.deadline_ns);
        holds_.emplace(value, std::move(hold));
        pending_ = true;
    });
    advance();
}

void QueuedSignals::give_up_waits() noexcept {
    const std::lock_guard lock(mutex_);
    holds_.clear();
}

umsh_status QueuedSignals::take_status() {
    const std::lock_guard lock(mutex_);
    return std::exchange(given_up_, UMSH_OK);
}

bool QueuedSignals::advance_pending() noexcept {
    const std::lock_guard lock(mutex_);
    try {
        apply_sets();
    } catch (const std::exception &error) {
        signal_.context().log(UMSH_LOG_ERROR, "a queue will not set its signal: %s", error.what());
        sets_.clear();
        broken_ = true;
    }
    open_holds();
    return pending_ = !sets_.empty() || !holds_.empty();
}

void QueuedSignals::apply_sets() {
    umsh_endpoint end = signal_.endpoint();
    for (auto &[queue, sets] : sets_)
        for (; !sets.empty() && sets.front().fence->passed(); sets.pop_front())
            signal_.alone(end, [&, value = sets.front().value] { umsh_signal_raise(&end, value, true); });
    std::erase_if(sets_, [](const auto &entry) { return entry.second.empty(); });
}

void QueuedSignals::open_holds() {
    if (holds_.empty())
        return;
    const umsh_endpoint end = signal_.endpoint();
    const bool peer_gone = signal_.peer_gone(); // before the count, so that its last set is seen
    const uint64_t count = umsh_signal_read(&end);
    umsh_acquire_reads();
    holds_.erase(holds_.begin(), holds_.upper_bound(count));

    const umsh_status interruption = broken()                  ? UMSH_DEVICE_LOST
                                     : umsh_is_cancelled(&end) ? UMSH_CANCELLED
                                     : peer_gone               ? UMSH_PEER_GONE
                                                               : UMSH_OK;
    const uint64_t now = now_ns();
    if (interruption == UMSH_OK && now < next_deadline_ns_)
        return;
    next_deadline_ns_ = UMSH_FOREVER;
    const size_t ended = std::erase_if(holds_, [&](const auto &entry) {
        const bool ends = interruption != UMSH_OK || entry.second.deadline_ns <= now;
        if (!ends)
            next_deadline_ns_ = std::min(next_deadline_ns_, entry.second.deadline_ns);
        return ends;
    });
    if (ended != 0 && given_up_ == UMSH_OK)
        given_up_ = interruption != UMSH_OK ? interruption : UMSH_TIMEOUT;
}

} // namespace umsh
