// SPDX-License-Identifier: Apache-2.0
// What lib/ asks of a vendor runtime. Backends give facts and mechanisms; every choice is made in lib/.
// All of it is thread-safe, and failures are thrown with fail().
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <umsh/attributes.h>
#include <umsh/cuda.h>
#include <umsh/opencl.h>

namespace umsh {

// Queried attributes only.
struct DeviceFacts {
    std::string id; // "cuda:0"
    std::string name;
    std::string driver;
    umsh_backend backend{};
    umsh_device_kind kind{};
    uint32_t vendor_id = 0;
    uint32_t pci_id = 0;
    uint32_t architecture = 0;     // compute capability, or Intel's IP version
    uint32_t driver_release = 0;   // of Intel's GPU runtime: 2540 for 25.40.x
    bool watchdog = false;         // CUDA limits a kernel's run time
    bool native_atomics = false;   // read-modify-writes are atomic against the CPU
    bool host_page_tables = false; // the device walks the CPU's page tables
    bool kernel_protocols = false; // the device headers build: 64-bit atomics, acquire and release
    bool seq_cst_fences = false;
    bool slow_frees = false; // any free may wait for kernels, but no kernel can be waiting for the CPU
};

struct RouteFacts {
    std::string refusal;           // why the device lacks the route; empty if it has it
    bool own_pages = false;        // map() takes the library's pages instead of allocating
    bool read_only = false;        // map() can take pages that are not writable
    bool backing_promised = false; // the vendor promises that there is no second copy
    bool live_promised = false;    // the vendor promises sharing with a running kernel
    bool needs_hand_over = false;  // the runtime maps or attaches at kernel boundaries
    bool hands_over_whole = false; // a hand-over moves all of a Mapping, so it can hold only one binding
    bool release_blocks = false;   // destroying a Mapping may wait for every running kernel
    bool uncached_flag = false;    // MapRequest::gpu_uncached reaches the runtime
    size_t granularity = 0;        // of a mapping's size, and of own pages' address
    size_t offset_alignment = 1;   // of the offsets that set_arg() takes
    uint64_t max_size = UINT64_MAX;
};

struct MapRequest {
    umsh_route route{};
    size_t size = 0;
    size_t alignment = 0;
    void *pages = nullptr; // for routes with own pages, and the CPU's view of a dma-buf
    int dma_buf = -1;      // stays the caller's
    bool read_only = false;
    bool write_combined = false; // pass the runtime's flag, whatever it makes of it
    bool gpu_uncached = false;   // likewise
};

// One contiguous range that the device can reach. It starts out with the CPU.
class Mapping {
public:
    virtual ~Mapping() = default;

    // Enqueue the runtime's part of a hand-over; they do not wait. Repeating one is harmless.
    virtual void hand_to_gpu(size_t /*offset*/, size_t /*length*/, umsh_queue) {}
    virtual void hand_to_cpu(size_t /*offset*/, size_t /*length*/, umsh_queue) {}

    // hand_to_cpu() for contents that are dead.
    virtual void discard_to_cpu(size_t offset, size_t length, umsh_queue queue) {
        hand_to_cpu(offset, length, queue);
    }

    // Passes `length` bytes at `offset` to an OpenCL kernel. Elsewhere it fails as unsupported.
    virtual void set_arg(_cl_kernel *kernel, uint32_t index, size_t offset, size_t length) = 0;

    std::byte *host = nullptr;
    std::byte *device = nullptr; // null where kernels get only a cl_mem
};

// A point in a queue, already submitted.
class Fence {
public:
    virtual ~Fence() = default;

    // Never blocks. Fails with UMSH_DEVICE_LOST if the work before it did.
    virtual bool passed() = 0;
};

// The end of a kernel that the device times.
class TimedFence : public Fence {
public:
    // How long the kernel ran, once passed().
    virtual uint64_t run_ns() = 0;
};

// Holds back the later work of a queue until it is destroyed, which never blocks.
class Gate {
public:
    virtual ~Gate() = default;
};

// UMSH_LINE zeroed bytes in which the device's threads can use fast atomics. Destroying it never blocks.
class OwnLine {
public:
    virtual ~OwnLine() = default;

    uint64_t address = 0;
};

class Device {
public:
    virtual ~Device() = default;

    virtual const DeviceFacts &facts() const = 0;
    virtual const RouteFacts &route(umsh_route route) const = 0;
    virtual std::unique_ptr<Mapping> map(const MapRequest &request) = 0;

    virtual std::unique_ptr<Fence> fence(umsh_queue queue) = 0;
    virtual std::unique_ptr<Fence> fence_of_event(umsh_event event) = 0;

    // After all the work now in the vendor's context, on every queue. Null where the runtime cannot tell.
    virtual std::unique_ptr<Fence> fence_of_context() { return nullptr; }

    // Blocks until all the work in the vendor's context has ended. Does nothing where the runtime cannot.
    virtual void finish() {}

    virtual std::unique_ptr<Gate> gate(umsh_queue queue) = 0;

    // Null where kernels keep their own line inside the shared object.
    virtual std::unique_ptr<OwnLine> own_line() = 0;

    // Keeps launches moving. Never blocks. Fails with UMSH_DEVICE_LOST.
    virtual void poll() = 0;

    // An in-order queue that only the library uses.
    virtual umsh_queue private_queue() const = 0;

    // Loads the self-test kernel, unless that would wait for the application's kernels. One thread at a time.
    virtual bool load_self_test() { return true; }

    // Starts the self-test kernel on `scratch`, on the private queue. One thread at a time.
    virtual std::unique_ptr<TimedFence> launch_self_test(Mapping &scratch) = 0;

    // Each fails as unsupported on the other backend.
    virtual umsh_cuda_report cuda() const = 0;
    virtual umsh_opencl_report opencl() const = 0;
};

// For Device::map(): refuses what the route's facts rule out.
void check_request(const Device &device, const MapRequest &request);

// For Device::map(): what to ask of an allocator with less alignment than the request's, and where the
// aligned range then begins.
size_t padded_size(const MapRequest &request, size_t allocator_alignment);
std::byte *aligned_within(void *allocation, const MapRequest &request);

struct Runtime {
    // Fails with UMSH_RUNTIME_MISSING, saying what is missing.
    std::vector<DeviceFacts> (*list)();

    // `index` counts within list(). With the application's own context, it only chooses among that context's
    // devices, and may name none of them.
    std::unique_ptr<Device> (*open)(size_t index, void *application_context);
};

// Each exists only in builds that have its backend.
extern const Runtime cuda_runtime;
extern const Runtime opencl_runtime;

constexpr size_t route_count = UMSH_ROUTE_DMA_BUF + 1;

} // namespace umsh
