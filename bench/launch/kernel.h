/* SPDX-License-Identifier: Apache-2.0 */
/* What a kernel file includes to be both CUDA and OpenCL C. Grids have one dimension. */
#ifndef LAUNCH_KERNEL_H
#define LAUNCH_KERNEL_H

#include <umsh/device/kernel.h>

#ifdef __OPENCL_C_VERSION__

#define KERNEL kernel
#define DEVICE_FUNCTION static inline
#define GROUP_LOCAL local /* For variables in a kernel's outermost block. */

#define thread_index() ((uint32_t)get_local_id(0))
#define group_size() ((uint32_t)get_local_size(0))
#define group_index() ((uint32_t)get_group_id(0))
#define group_count() ((uint32_t)get_num_groups(0))
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#else

#define KERNEL extern "C" __global__
#define DEVICE_FUNCTION static __device__ __forceinline__
#define GROUP_LOCAL __shared__

#define thread_index() threadIdx.x
#define group_size() blockDim.x
#define group_index() blockIdx.x
#define group_count() gridDim.x
#define group_barrier() __syncthreads()

#endif

#define global_index() ((uint64_t)group_index() * group_size() + thread_index())
#define global_size() ((uint64_t)group_count() * group_size())

#endif
