/* SPDX-License-Identifier: Apache-2.0 */
/* A server for GPUs whose driver resets a kernel that runs too long, as Intel's do. The kernel ends after a
 * bounded stint, and the CPU launches it again. Channels keep their place, so no request is lost in between.
 */
#include "../opencl_example.h"

/* At most 32 waits of 2 ms. One request is out at a time, so there is always room for its reply. */
static const char source[] =
    "kernel void run(umsh_handle request_handle, umsh_handle reply_handle) {\n"
    "    umsh_endpoint requests = umsh_attach(request_handle, umsh_thread());\n"
    "    umsh_endpoint replies = umsh_attach(reply_handle, umsh_thread());\n"
    "    ulong number;\n"
    "    for (int served = 0; served < 32; ++served) {\n"
    "        if (umsh_receive(&requests, &number, sizeof number, 2 * UMSH_MILLISECOND) != UMSH_OK)\n"
    "            break;\n"
    "        number += 1;\n"
    "        umsh_send(&replies, &number, sizeof number, 2 * UMSH_MILLISECOND);\n"
    "    }\n"
    "}\n";

int main(void) {
    const struct example example = example_open(source);
    umsh_channel *requests;
    umsh_channel *replies;
    umsh_signal *ended;
    check(umsh_channel_create(example.context, UMSH_TO_GPU, sizeof(uint64_t), NULL, &requests));
    check(umsh_channel_create(example.context, UMSH_TO_CPU, sizeof(uint64_t), NULL, &replies));
    check(umsh_signal_create(example.context, UMSH_TO_CPU, NULL, &ended));

    uint64_t launches = 0;
    for (uint64_t number = 0; number < 200; ++number) {
        uint64_t reply = 0;
        umsh_status status = UMSH_TIMEOUT;
        check(umsh_send(requests, &number, sizeof number, PATIENCE));
        for (int tries = 0; tries < 30000 && status == UMSH_TIMEOUT; ++tries) {
            if (umsh_wait(ended, launches, 0) == UMSH_OK) {
                example_launch(&example, 1, (const umsh_object *[]){requests, replies, NULL});
                check(umsh_enqueue_set(ended, ++launches, example.queue));
            }
            status = umsh_receive(replies, &reply, sizeof reply, UMSH_MILLISECOND);
        }
        check(status);
        require(reply == number + 1, "a reply is wrong");
    }
    printf("200 requests were served by %u launches\n", (unsigned)launches);

    example_close(&example);
    umsh_channel_destroy(requests);
    umsh_channel_destroy(replies);
    umsh_signal_destroy(ended);
    return EXIT_SUCCESS;
}
