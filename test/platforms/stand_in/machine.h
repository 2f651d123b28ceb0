// SPDX-License-Identifier: Apache-2.0
// The made-up machine behind the stand-in CUDA and OpenCL runtimes, and what tests can see of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace stand_in {

// How a kernel's view of some memory follows the CPU's.
enum class Sharing {
    coherent,
    cached,           // the GPU's cache hides both sides' writes until the kernel ends
    copied_at_launch, // the runtime copies all of it in before a kernel, and out after
    shadowed,         // kernels work on a copy that only an explicit transfer or map updates
};

struct CudaModel {
    int driver_version = 0;        // 0: there is no CUDA device
    std::map<int, int> attributes; // by number; the others that this driver knows are 0
};

struct OpenClModel {
    uint32_t vendor_id = 0; // 0: there is no OpenCL device
    uint32_t pci_id = 0;
    uint32_t ip_version = 0;
    const char *driver_version = "25.40.35563";
    uint64_t svm_capabilities = 1;
    uint64_t largest_allocation = (uint64_t{4} << 30U) - 8192;
};

struct Model {
    const char *name = "";
    CudaModel cuda;
    OpenClModel opencl;
    Sharing at_best = Sharing::coherent; // makes all memory this bad, whatever the runtime claims
};

// "raptor-lake", "meteor-lake", "arrow-lake", "lunar-lake", "orin", "spark", "thor", "pcie", "unknown-intel"
// "unknown-opencl" or "nvidia-opencl".
Model model(std::string_view name);

// Replaces the machine and clears its records. Nothing may be open. The library looks its CUDA functions up
// once, so a process sees cuCtxRecordEvent if the first CUDA model has it.
void install(const Model &model);

// How often `function` was called since the last install() or forget_calls(). With none named, any function.
size_t calls(std::string_view function = {});
void forget_calls();

struct Records {
    size_t objects = 0;           // that the runtime has made and nobody has released
    size_t stalls = 0;            // calls that a real driver would have held up until every kernel had ended
    size_t silent_copies = 0;     // of pages that the runtime was asked to use in place
    size_t current_contexts = 0;  // on this thread's CUDA stack
    size_t open_cpu_accesses = 0; // to dma-bufs
    std::string misuse;           // the first call that a real driver would have punished, or empty
};
Records records();

// What the runtime was asked for when it mapped some memory.
struct Flags {
    bool write_combined = false;
    bool gpu_uncached = false;
};

// A byte as kernels see it.
struct DeviceView {
    std::byte *bytes = nullptr; // null if the device has no such address
    Flags flags;
};
DeviceView view_of_address(const void *device_address);

// A cl_kernel that takes any argument, and the one that it was last given.
void *opencl_kernel();
DeviceView view_of_argument();

// One of the application's kernels, which runs until this is destroyed. With no stream or queue, it has its
// own.
class ResidentKernel {
public:
    explicit ResidentKernel(void *queue);
    ResidentKernel(const ResidentKernel &) = delete;
    ResidentKernel &operator=(const ResidentKernel &) = delete;
    ~ResidentKernel();
};

// Whether all the work on a stream or queue has ended.
bool is_idle(void *queue);

// A CUevent or cl_event at the present end of a stream or queue. It lasts until the next install().
void *record_event(void *queue);

// As after a kernel's fault or a reset.
void lose_device();

enum class Failure { none, out_of_memory, unknown, device_lost };

// `decide` is asked before each call that can fail. Null removes it.
void inject(Failure (*decide)(std::string_view function));

// Whether this thread is in a stand-in, whose own allocations and system calls are not the library's.
bool inside() noexcept;

// A descriptor that passes for a dma-buf.
int make_dma_buf(size_t size);

} // namespace stand_in
