/* SPDX-License-Identifier: Apache-2.0 */
/* A token: the CPU and a running kernel own a number in turn. */
#include "../opencl_example.h"

static const char source[] =
    "kernel void run(umsh_handle handle, global ulong *number) {\n"
    "    umsh_endpoint token = umsh_attach(handle, umsh_thread());\n"
    "    for (int turn = 0; turn < 10 && umsh_acquire(&token, 30 * UMSH_SECOND) == UMSH_OK; ++turn) {\n"
    "        umsh_write_u64(number, 2 * umsh_read_u64(number, UMSH_READ_DEFAULT), UMSH_WRITE_DEFAULT);\n"
    "        umsh_release(&token);\n"
    "    }\n"
    "}\n";

int main(void) {
    const struct example example = example_open(source);
    umsh_memory *memory = example_number(&example);
    uint64_t *number = umsh_host_pointer(memory);
    const umsh_guard_options options = {.struct_size = sizeof options, .memory = memory};
    umsh_token *token;
    check(umsh_token_create(example.context, UMSH_CPU, &options, &token));

    example_launch(&example, 1, (const umsh_object *[]){token, memory, NULL});
    for (int turn = 0; turn < 10; ++turn) {
        check(umsh_acquire(token, PATIENCE));
        *number += 1;
        check(umsh_release(token));
    }
    check(umsh_acquire(token, PATIENCE));
    require(*number == 2046, "the turns did not alternate");
    puts("ten turns of adding and doubling gave 2046");

    example_close(&example);
    umsh_token_destroy(token);
    umsh_unbind(memory);
    return EXIT_SUCCESS;
}
