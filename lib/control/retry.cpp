// SPDX-License-Identifier: Apache-2.0
#include "retry.h"

namespace umsh {

umsh_status explain(umsh_status status) noexcept {
    switch (status) {
    case UMSH_TIMEOUT:
        return set_error(status, "the deadline passed before the other side did its part");
    case UMSH_CANCELLED:
        return set_error(status, "the object is cancelled; umsh_resume() lets calls wait again");
    case UMSH_CLOSED:
        return set_error(status, "the channel is closed");
    case UMSH_PEER_GONE:
        return set_error(status,
                         "the peer is gone: every process at the other end has ended or released its handle");
    case UMSH_BAD_LAYOUT:
        return set_error(status, "an index in the channel's shared memory is corrupt");
    default:
        return status;
    }
}

umsh_status HostTimer::pause(umsh_timer *timer) noexcept {
    return guard([&] {
        auto &self = *static_cast<HostTimer *>(timer);
        if (self.found_gone_)
            return UMSH_PEER_GONE;
        const umsh_status status = self.wait_.pause() ? UMSH_OK : UMSH_TIMEOUT;
        if (status == UMSH_TIMEOUT)
            self.control_.recall_loss();
        const bool spinning = status == UMSH_OK && !self.wait_.sleeping();
        return spinning || !self.control_.has_peers() ? status : self.check_peers(status);
    });
}

umsh_status HostTimer::check_peers(umsh_status status) {
    if (control_.count_is_corrupt())
        return UMSH_BAD_LAYOUT;
    // A peer may have sent something since the last try, so it takes one more to be sure.
    found_gone_ = control_.peer_gone();
    return found_gone_ ? UMSH_OK : status;
}

} // namespace umsh
