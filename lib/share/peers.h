// SPDX-License-Identifier: Apache-2.0
// Who else has an exported control object. Each handle locks one byte of the object's memfd, and the kernel
// drops that lock however the process ends.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include <umsh/status.h>

#include "descriptor.h"

namespace umsh {

class Peers {
public:
    // The byte that a handle locks. The creator's lies between the ends, so that it can count at both.
    enum class Seat : uint8_t { cpu_end, creator, gpu_end };

    // `memfd` and `shared`, the object in it, outlive this. Fails if an `exclusive` seat is taken.
    Peers(int memfd, uint64_t *shared, Seat seat, bool exclusive);

    // Whether other handles have had `end`, and none has now. A no may be a millisecond old.
    bool gone(umsh_side end) const noexcept;

private:
    // The memfd, opened anew: a lock belongs to an open file, so each handle needs one that nobody shares.
    // A forked child closes it, or it would seem to be this process. A mapping could hold the file instead,
    // but CUDA's driver keeps a dead process's mappings for as long as its children live.
    class OwnFile {
    public:
        explicit OwnFile(int memfd);
        ~OwnFile();

        int get() const { return file_.get(); }

    private:
        Descriptor file_;
    };

    const int memfd_;
    uint64_t *const ever_attached_; // a word for each end
    const Seat seat_;
    const OwnFile lock_holder_;
    mutable std::array<std::atomic<uint64_t>, 2> present_until_ns_{};
};

} // namespace umsh
