// SPDX-License-Identifier: Apache-2.0
// Starts kernels that are written once, on launch/kernel.h, on whichever backend a context has.
// Queues and programs must not outlive their context, and belong to one thread at a time.
#pragma once

#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

#include <umsh/umsh.h>

#include "launch/kernels.h"

namespace launch {

// A failed call of libumsh or of the vendor's runtime.
struct Error : std::runtime_error {
    Error(umsh_status code, const std::string &message) : std::runtime_error(message), status(code) {}
    umsh_status status;
};

// Throws an Error with the library's message.
void throw_status(umsh_status status);

inline void check(umsh_status status) {
    if (status != UMSH_OK)
        throw_status(status);
}

// Calls a function whose last parameter is a report: `ask<umsh_usage_report>(umsh_usage_info, context)`.
template <typename Report, typename Function, typename... Args>
Report ask(Function function, Args... args) {
    Report report{sizeof report};
    check(function(args..., &report));
    return report;
}

// A binding (an `UMSH_SHARED` pointer in the kernel), a control object (a `umsh_handle`), or a number or
// struct of exactly the parameter's size.
struct Argument {
    Argument(const umsh_memory *binding) : memory(binding) {}
    Argument(const umsh_signal *object) : control(object) {}
    Argument(const umsh_token *object) : control(object) {}
    Argument(const umsh_mutex *object) : control(object) {}
    Argument(const umsh_channel *object) : control(object) {}
    template <typename T,
              typename = std::enable_if_t<std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>>>
    Argument(const T &value) : bytes(&value), size(sizeof(T)) {}
    template <typename T, typename Deleter>
    Argument(const std::unique_ptr<T, Deleter> &owner) : Argument(owner.get()) {}

    const umsh_memory *memory = nullptr;
    const umsh_object *control = nullptr;
    const void *bytes = nullptr;
    size_t size = 0;
};

class NativeQueue;
class NativeProgram;

// A stream or in-order queue. Its destructor waits for the work on it.
class Queue {
public:
    enum class Kind { separate, contexts_own };

    explicit Queue(umsh_context *context, Kind kind = Kind::separate);
    ~Queue();

    umsh_queue handle() const;
    void finish(); // The vendor's blocking wait.
    bool done();   // Whether all the work has finished, without waiting.

private:
    friend class Program;
    std::unique_ptr<NativeQueue> native_;
};

// Ends a kernel that waits on `object`, and waits for it on `queue`, however a scope is left.
struct KernelStopper {
    umsh_object *object;
    Queue &queue;

    ~KernelStopper();
};

// From now on each kernel file is built once for each `cl_context`, and kept until the process ends. Some
// OpenCL runtimes have no cache of their own, and take seconds over a build.
void keep_opencl_builds();

// The kernels of one file, built or loaded in full so that no launch waits for a running kernel.
class Program {
public:
    Program(umsh_context *context, const Kernels &kernels);
    ~Program();

    // Starts a kernel on the context's queue, with `threads` in each group. Hands nothing over.
    template <typename... Args>
    void launch(const char *name, uint32_t groups, uint32_t threads, const Args &...args) {
        start(queue_, name, groups, threads, {Argument(args)...});
    }

    template <typename... Args>
    void launch_on(Queue &queue, const char *name, uint32_t groups, uint32_t threads, const Args &...args) {
        start(queue, name, groups, threads, {Argument(args)...});
    }

    // Hands the bindings among `args` to the GPU, launches, waits and hands them back.
    template <typename... Args>
    void run(const char *name, uint32_t groups, uint32_t threads, const Args &...args) {
        run_handed_over(name, groups, threads, {Argument(args)...});
    }

    Queue &queue() { return queue_; }
    void finish() { queue_.finish(); }
    bool done() { return queue_.done(); }

private:
    using Arguments = std::initializer_list<Argument>;
    void start(Queue &queue, const char *name, uint32_t groups, uint32_t threads, Arguments arguments);
    void run_handed_over(const char *name, uint32_t groups, uint32_t threads, Arguments arguments);

    std::unique_ptr<NativeProgram> native_;
    Queue queue_; // Last, so that the kernels end before they are unloaded.
};

} // namespace launch
