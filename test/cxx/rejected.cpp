// SPDX-License-Identifier: Apache-2.0
// Misuses that must not compile. Each is followed by words of the error that it must cause.
#include <umsh/umsh.hpp>

using namespace umsh;

// clang-format off
auto route = static_plan<Platform::orin, Route::fine_svm>(); // error: runtime lacks the Route
auto pages = static_plan<Platform::orin, Route::pinned, PageSize::huge_2m>(); // error: takes no PageSize
auto cpu_cache = static_plan<Platform::meteor_lake, CpuCache::write_combined>(); // error: has the CpuCache
auto gpu_cache = static_plan<Platform::generic_opencl, GpuCache::cached>(); // error: has the GpuCache
auto coherency = static_plan<Platform::orin, Coherency::two_way>(); // error: has the Coherency
auto live = static_plan<Platform::orin, Route::managed, Scope::running_kernel>(); // error: cannot share
auto opt_in = static_plan<Platform::lunar_lake, Scope::running_kernel>(); // error: add Evidence::observed
auto foreign = static_plan<Platform::orin, Side::gpu>(); // error: a plan's choices are
auto twice = static_plan<Platform::orin, Route::pinned, Route::managed>(); // error: one choice of each type
auto hint = static_plan<Platform::orin, Evidence::hint>(); // error: nothing weaker

struct alignas(256) Wide { char byte; };
Sender<std::string> strings; // error: messages must be trivially copyable
Receiver<int[4]> bounded; // error: use std::array
auto slot(Sender<Wide> &sender) { return sender.borrow(forever); } // error: 128 bytes at most
auto view(Memory &memory) { return memory.view<std::string>(); } // error: only a trivially copyable type
auto dangling() { return Memory().view<int>(); } // error: view
auto returned() { return *ReceiveSlot<int>(); } // error: operator
auto backwards(Receiver<int> &receiver) { return receiver.send(1, forever); } // error: no member named 'send'
auto unitless(Signal &signal) { return signal.wait(1, 1000); } // error: 'int' to 'umsh::
void ignored(Receiver<int> &receiver) { receiver.receive(forever); } // error: ignoring return
// clang-format on
