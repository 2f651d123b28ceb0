// SPDX-License-Identifier: Apache-2.0
/** @file
 * Importing and exporting: umsh/share.h in C++. Signal, Sender and Receiver have the calls that attach.
 *
 * A descriptor that is passed in stays the caller's. An empty Context stands for a process with no device.
 */
#ifndef UMSH_SHARE_HPP
#define UMSH_SHARE_HPP

#include <functional>
#include <memory>
#include <utility>

#include <unistd.h>

#include <umsh/control.hpp>
#include <umsh/share.h>

namespace umsh {
inline namespace v1 {

/** Owns a file descriptor, or is empty. It moves and does not copy. */
class FileDescriptor {
public:
    /** Takes over @p fd. The default is empty. */
    explicit FileDescriptor(int fd = -1) noexcept : fd_(fd) {}

    /** Leaves @p other empty. */
    FileDescriptor(FileDescriptor &&other) noexcept : fd_(other.detach()) {}

    /** Closes this one's descriptor, and takes that of @p other. */
    FileDescriptor &operator=(FileDescriptor other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }

    /** Closes the descriptor. */
    ~FileDescriptor() {
        if (fd_ >= 0)
            ::close(fd_);
    }

    /** Whether it has a descriptor. */
    explicit operator bool() const noexcept { return fd_ >= 0; }

    /** The descriptor, which stays this owner's, or -1. */
    int get() const noexcept { return fd_; }

    /** Gives the descriptor to the caller, and becomes empty. */
    [[nodiscard]] int detach() noexcept { return std::exchange(fd_, -1); }

private:
    int fd_;
};

/** Options of import_address() and import_fd(). */
struct ImportOptions {
    uint64_t offset = 0;    ///< Where the binding begins, in bytes from the start of the source.
    Purpose purpose{};      ///< What the memory is for. A dma-buf is shared at kernel boundaries only.
    Route route{};          ///< Default: the plan's, else direct access where the driver refuses that.
    bool read_only = false; ///< Neither side writes. The source then need not be writable.
    /**
     * Runs once the device has let go, on any thread, and not if the import fails. It is copied, and the copy
     * lives until then, so it may own the source. Neither it nor its destructor may throw or call libumsh.
     */
    std::function<void()> release{};
};

/** @cond */
namespace detail {

inline Result<Memory> import_from(const Context &context, umsh_import_kind kind, int fd, void *address,
                                  size_t size, const ImportOptions &options) {
    using Release = std::function<void()>;
    auto c = sized<umsh_import_options>();
    c.kind = kind;
    c.fd = fd;
    c.address = address;
    c.offset = options.offset;
    c.size = size;
    c.purpose = c_purpose(options.purpose);
    c.route = to_c(options.route);
    c.read_only = options.read_only;
    if (options.release) {
        c.release = [](void *release) noexcept {
            (*std::unique_ptr<Release>(static_cast<Release *>(release)))();
        };
        c.release_data = new Release(options.release);
    }
    Result<Memory> memory = create<Memory>(umsh_import, context.get(), &c);
    if (!memory)
        delete static_cast<Release *>(c.release_data);
    return memory;
}

} // namespace detail
/** @endcond */

/** Binds @p size bytes of a page-aligned mapping, with no copy: umsh_import(). */
inline Result<Memory> import_address(const Context &context, void *address, size_t size,
                                     const ImportOptions &options = {}) {
    return detail::import_from(context, UMSH_IMPORT_ADDRESS, 0, address, size, options);
}

/** Binds a dma-buf or a sealed memfd, by default up to its end, with no copy: umsh_import(). */
inline Result<Memory> import_fd(const Context &context, int fd, size_t size = whole,
                                const ImportOptions &options = {}) {
    return detail::import_from(context, UMSH_IMPORT_DESCRIPTOR, fd, nullptr, size == whole ? 0 : size,
                               options);
}

/** Gives a new descriptor for a binding, signal or channel that was made exportable: umsh_export(). */
template <typename Handle, void (*destroy)(Handle *)>
Result<FileDescriptor> export_fd(const Object<Handle, destroy> &object) {
    return detail::fetch(-1, umsh_export, object.get()).transform([](int fd) { return FileDescriptor(fd); });
}

} // namespace v1
} // namespace umsh

#endif
