/* SPDX-License-Identifier: Apache-2.0 */
/* Increments an array in place from an OpenCL kernel.
 *
 *     cc increment_opencl.c $(pkg-config --cflags --libs umsh OpenCL)
 */
#include "opencl_example.h"

int main(void) {
    const struct example example =
        example_open("kernel void run(global uint *numbers) { numbers[get_global_id(0)] += 1; }");

    const size_t count = 1 << 20;
    const umsh_bind_options options = {.struct_size = sizeof options,
                                       .purpose.scope = UMSH_SCOPE_KERNEL_BOUNDARY};
    umsh_memory *memory;
    check(umsh_bind(example.context, count * sizeof(uint32_t), &options, &memory));
    uint32_t *numbers = umsh_host_pointer(memory);
    for (uint32_t i = 0; i < count; ++i)
        numbers[i] = i;

    /* The hand-overs do whatever mapping and cache work this binding needs, which is often none. */
    check(umsh_hand_to_gpu(memory, 0, UMSH_WHOLE, example.queue));
    check(umsh_opencl_set_arg(example.kernel, 0, memory));
    require(clEnqueueNDRangeKernel(example.queue, example.kernel, 1, NULL, &count, NULL, 0, NULL, NULL) ==
                CL_SUCCESS,
            "the kernel does not start");
    check(umsh_hand_to_cpu(memory, 0, UMSH_WHOLE, example.queue, PATIENCE));

    for (uint32_t i = 0; i < count; ++i)
        require(numbers[i] == i + 1, "a number was not incremented");
    printf("%zu numbers were incremented\n", count);

    example_close(&example);
    umsh_unbind(memory);
    return EXIT_SUCCESS;
}
