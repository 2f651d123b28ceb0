/* SPDX-License-Identifier: Apache-2.0 */
/* Signals: one tells a running kernel that its input is there, and the queue sets another at its end. */
#include "../opencl_example.h"

static const char source[] =
    "kernel void run(umsh_handle handle, global ulong *number) {\n"
    "    umsh_endpoint ready = umsh_attach(handle, umsh_thread());\n"
    "    if (umsh_wait(&ready, 1, 30 * UMSH_SECOND) == UMSH_OK)\n"
    "        umsh_write_u64(number, 2 * umsh_read_u64(number, UMSH_READ_DEFAULT), UMSH_WRITE_DEFAULT);\n"
    "}\n";

int main(void) {
    const struct example example = example_open(source);
    umsh_memory *memory = example_number(&example);
    uint64_t *number = umsh_host_pointer(memory);
    umsh_signal *ready;
    umsh_signal *done;
    check(umsh_signal_create(example.context, UMSH_TO_GPU, NULL, &ready));
    check(umsh_signal_create(example.context, UMSH_TO_CPU, NULL, &done));

    example_launch(&example, 1, (const umsh_object *[]){ready, memory, NULL});
    check(umsh_enqueue_set(done, 1, example.queue));
    *number = 21;
    check(umsh_set(ready, 1));
    check(umsh_wait(done, 1, PATIENCE));
    require(*number == 42, "the kernel did not double the number");
    puts("the kernel doubled 21");

    example_close(&example);
    umsh_signal_destroy(ready);
    umsh_signal_destroy(done);
    umsh_unbind(memory);
    return EXIT_SUCCESS;
}
