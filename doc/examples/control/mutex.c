/* SPDX-License-Identifier: Apache-2.0 */
/* A mutex: the CPU and eight work-groups raise one counter. */
#include "../opencl_example.h"

static const char source[] =
    "kernel void run(umsh_handle handle, global ulong *counter) {\n"
    "    UMSH_DECLARE_BLOCK(group);\n"
    "    umsh_endpoint mutex = umsh_attach(handle, group);\n"
    "    for (int i = 0; i < 100 && umsh_lock(&mutex, 30 * UMSH_SECOND) == UMSH_OK; ++i) {\n"
    "        if (group.rank == 0)\n"
    "            umsh_write_u64(counter, umsh_read_u64(counter, UMSH_READ_DEFAULT) + 1, "
    "UMSH_WRITE_DEFAULT);\n"
    "        umsh_unlock(&mutex);\n"
    "    }\n"
    "}\n";

int main(void) {
    const struct example example = example_open(source);
    umsh_memory *memory = example_number(&example);
    uint64_t *counter = umsh_host_pointer(memory);
    const umsh_guard_options options = {.struct_size = sizeof options, .memory = memory};
    umsh_mutex *mutex;
    check(umsh_mutex_create(example.context, &options, &mutex));

    example_launch(&example, 8, (const umsh_object *[]){mutex, memory, NULL});
    for (int i = 0; i < 200; ++i) {
        check(umsh_lock(mutex, PATIENCE));
        *counter += 1;
        check(umsh_unlock(mutex));
    }
    check(umsh_hand_to_cpu(memory, 0, UMSH_WHOLE, example.queue, PATIENCE));
    require(*counter == 1000, "an increment was lost");
    puts("the counter reached 1000");

    example_close(&example);
    umsh_mutex_destroy(mutex);
    umsh_unbind(memory);
    return EXIT_SUCCESS;
}
