// SPDX-License-Identifier: Apache-2.0
// What every handle has: a kind, a reference count, and the process that made it.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "error.h"

namespace umsh {

// Unlike ordinary data, so that a stray pointer passed as a umsh_object is likely to be refused.
enum class Kind : uint32_t { context = 0x756d4f00, gpu_l2, memory, signal, token, mutex, channel };

// Rises in the child of each fork.
extern std::atomic<uint32_t> process_generation;

class Object {
public:
    explicit Object(Kind kind) : kind_(kind) {}
    Object(const Object &) = delete;
    Object &operator=(const Object &) = delete;

    Kind kind() const { return kind_; }
    bool inherited() const { return generation_ != process_generation.load(std::memory_order_relaxed); }

    void retain() const { references_.fetch_add(1, std::memory_order_relaxed); }

    // A forked child leaves the object alone: its destructor would call the parent's driver.
    void release() const noexcept {
        // The only owner need not pay for a read-modify-write.
        if (!inherited() && (references_.load(std::memory_order_acquire) == 1 ||
                             references_.fetch_sub(1, std::memory_order_acq_rel) == 1))
            delete this;
    }

protected:
    virtual ~Object() = default;

private:
    Kind kind_;
    uint32_t generation_ = process_generation.load(std::memory_order_relaxed);
    mutable std::atomic<uint64_t> references_{1};
};

// Owns one reference.
template <typename T>
class Ref {
public:
    Ref() = default;
    explicit Ref(T &object) : object_(&object) { object.retain(); }
    Ref(Ref &&other) noexcept : object_(other.leak()) {}
    Ref &operator=(Ref other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }
    ~Ref() {
        if (object_ != nullptr)
            object_->release();
    }

    static Ref adopt(T *object) {
        Ref ref;
        ref.object_ = object;
        return ref;
    }

    // Passes the reference to the caller, as a handle.
    T *leak() { return std::exchange(object_, nullptr); }
    T *operator->() const { return object_; }
    T &operator*() const { return *object_; }
    explicit operator bool() const { return object_ != nullptr; }

private:
    T *object_ = nullptr;
};

[[noreturn, gnu::cold]] void refuse_handle(const Object *object, const char *name);

// A caller's typed handle. T::handle_kind names its kind.
template <typename T>
T &checked(T *handle, const char *name) {
    if (handle == nullptr || handle->kind() != T::handle_kind || handle->inherited())
        refuse_handle(handle, name);
    return *handle;
}

// A caller's umsh_object: a binding or a control object.
const Object &checked_object(const umsh_object *handle);

// The body of umsh_close(), umsh_unbind() and their like.
inline void release_handle(const Object *handle) noexcept {
    if (handle != nullptr)
        handle->release();
}

} // namespace umsh
