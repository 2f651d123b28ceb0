// SPDX-License-Identifier: Apache-2.0
#include "watch.h"

#include <sys/eventfd.h>

#include <umsh/device/channel_protocol.h>
#include <umsh/device/mutex_protocol.h>
#include <umsh/device/signal_protocol.h>
#include <umsh/device/token_protocol.h>

#include "arguments.h"
#include "objects.h"
#include "wait.h"

namespace umsh {
namespace {

constexpr uint64_t liveness_gap_ns = 50'000'000;

bool can_send(const umsh_endpoint &end) {
    const uint32_t unreceived =
        umsh_claim_end(end.state) - static_cast<uint32_t>(umsh_port_load(umsh_their(&end, UMSH_LINE_COUNT)));
    return unreceived != umsh_ring_capacity(&end) || (end.state & UMSH_CLAIM_SEALED) != 0 ||
           umsh_port_load(umsh_their(&end, UMSH_LINE_NOTE)) != 0;
}

bool can_receive(const umsh_endpoint &end) {
    const uint32_t next = umsh_claim_next(end.state);
    const bool tagged = umsh_has(&end, UMSH_LAYOUT_TAGGED);
    if (!tagged && umsh_has(&end, UMSH_LAYOUT_SINGLE_SENDER))
        return umsh_port_load(umsh_their(&end, UMSH_LINE_COUNT)) != next;
    const uint32_t words = umsh_words_for(tagged ? end.descriptor.message_size : 0);
    const uint32_t shift = umsh_slots_interleaved(&end.descriptor, words);
    const uint64_t *slot = umsh_tagged_slot(&end, next, words, shift);
    for (uint32_t word = 0; word < words; ++word)
        if (!umsh_has_tag(umsh_port_load(slot + (word << shift)), umsh_tag(&end, next)))
            return false;
    return true;
}

bool need_not_wait(const Control &control, uint64_t value) {
    umsh_endpoint end = control.endpoint();
    umsh_endpoint_resume(&end);
    if (umsh_is_cancelled(&end))
        return true;
    switch (end.descriptor.kind) {
    case UMSH_LAYOUT_SIGNAL:
        return umsh_reached(umsh_signal_read(&end), value) ||
               static_cast<const umsh_signal &>(control).queued.broken();
    case UMSH_LAYOUT_TOKEN:
        return umsh_token_is_ours(&end, nullptr);
    case UMSH_LAYOUT_MUTEX:
        return (umsh_port_own_load(end.own) & UMSH_MUTEX_HELD) == 0 &&
               umsh_port_load(umsh_their(&end, UMSH_LINE_COUNT)) % 2 == 0;
    default:
        return umsh_leads(&end) ? can_send(end) : can_receive(end) || umsh_stream_ended(&end);
    }
}

// One watch polls the device for all, until it is lost.
bool cannot_succeed(const Control &control, uint64_t now) {
    std::atomic<uint64_t> &seen_alive_ns = control.context().seen_alive_ns;
    if (now < seen_alive_ns + liveness_gap_ns)
        return control.peer_gone();
    if (guard([&] { control.check_alive(); }) != UMSH_OK)
        return true;
    seen_alive_ns = now;
    return false;
}

} // namespace

Watch::~Watch() {
    if (event_)
        control_.context().watcher->remove(this);
}

int Watch::arm(uint64_t value) {
    const std::lock_guard lock(arming_);
    if (!event_)
        event_ = Descriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (!event_)
        fail_errno("cannot create a descriptor to watch");
    Watcher &watcher = *control_.context().watcher;
    watcher.remove(this);
    eventfd_t drained = 0;
    eventfd_read(event_.get(), &drained);

    auto keep_watching = [this, value, next_check_ns = uint64_t{0}]() mutable {
        bool ready = need_not_wait(control_, value);
        if (const uint64_t now = now_ns(); !ready && now >= next_check_ns) {
            ready = cannot_succeed(control_, now);
            next_check_ns = now + liveness_gap_ns;
        }
        if (ready)
            eventfd_write(event_.get(), 1);
        return !ready;
    };
    if (keep_watching())
        watcher.add(this, keep_watching);
    return event_.get();
}

} // namespace umsh

umsh_status umsh_watch(umsh_object *object, uint64_t value, int *fd) {
    return umsh::guard([&] {
        int &result = umsh::required(fd, "fd") = -1;
        result = umsh::checked_control(object).watch().arm(value);
    });
}
