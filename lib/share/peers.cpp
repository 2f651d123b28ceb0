// SPDX-License-Identifier: Apache-2.0
#include "peers.h"

#include <cerrno>
#include <fcntl.h>
#include <mutex>
#include <pthread.h>
#include <set>
#include <string>

#include <umsh/device/port.h>

#include "error.h"
#include "wait.h"

namespace umsh {
namespace {

// Never destroyed, since a handle may be released during exit.
std::mutex own_files_mutex;
std::set<int> *own_files = nullptr;

void close_own_files_in_child() {
    if (own_files != nullptr) {
        for (const int file : *own_files)
            close(file);
        own_files->clear();
    }
    own_files_mutex.unlock();
}

[[gnu::constructor]] void close_own_files_at_forks() {
    pthread_atfork([] { own_files_mutex.lock(); }, [] { own_files_mutex.unlock(); },
                   close_own_files_in_child);
}

struct flock lock_of(Peers::Seat first, Peers::Seat last, short type) {
    struct flock lock {};
    lock.l_type = type;
    lock.l_start = static_cast<off_t>(first);
    lock.l_len = static_cast<off_t>(last) - lock.l_start + 1;
    return lock;
}

} // namespace

Peers::OwnFile::OwnFile(int memfd) {
    const std::lock_guard lock(own_files_mutex);
    Descriptor file(open(("/proc/thread-self/fd/" + std::to_string(memfd)).c_str(), O_RDWR | O_CLOEXEC));
    if (!file)
        fail_errno("cannot reopen the object's memfd through /proc");
    if (own_files == nullptr)
        own_files = new std::set<int>;
    own_files->insert(file.get());
    file_ = std::move(file);
}

Peers::OwnFile::~OwnFile() {
    // A child that has only just been started still has the file, so closing it would not be enough.
    struct flock all = lock_of(Seat::cpu_end, Seat::gpu_end, F_UNLCK);
    fcntl(file_.get(), F_OFD_SETLK, &all);
    const std::lock_guard lock(own_files_mutex);
    own_files->erase(file_.get());
    file_ = {};
}

Peers::Peers(int memfd, uint64_t *shared, Seat seat, bool exclusive)
    : memfd_(memfd), ever_attached_(shared + UMSH_LINE_CANCEL * UMSH_LINE / 8 + 1), seat_(seat),
      lock_holder_(memfd) {
    struct flock lock = lock_of(seat, seat, exclusive ? F_WRLCK : F_RDLCK);
    if (fcntl(lock_holder_.get(), F_OFD_SETLK, &lock) != 0) {
        if (errno == EAGAIN || errno == EACCES)
            fail(UMSH_INVALID_STATE, "another handle is attached to the %s's end, which cannot be shared",
                 seat == Seat::cpu_end ? "CPU" : "GPU");
        fail_errno("cannot lock the object's memfd");
    }
    if (seat != Seat::creator)
        umsh_port_own_store(ever_attached_ + (seat == Seat::cpu_end ? UMSH_CPU : UMSH_GPU), 1);
}

bool Peers::gone(umsh_side end) const noexcept {
    if (seat_ == Seat::creator && umsh_port_own_load(ever_attached_ + end) == 0)
        return false;
    const uint64_t now = now_ns();
    if (now < present_until_ns_[end].load(std::memory_order_relaxed))
        return false;
    const Seat attached = end == UMSH_CPU ? Seat::cpu_end : Seat::gpu_end;
    const Seat also = seat_ == Seat::creator ? attached : Seat::creator;
    struct flock lock = lock_of(std::min(attached, also), std::max(attached, also), F_WRLCK);
    if (fcntl(memfd_, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK)
        return true;
    present_until_ns_[end].store(now + UMSH_MILLISECOND, std::memory_order_relaxed);
    return false;
}

} // namespace umsh
