/* SPDX-License-Identifier: Apache-2.0 */
/* What the tests and their kernels agree on. */
#ifndef TEST_CONTROL_WORK_H
#define TEST_CONTROL_WORK_H

/* Long enough for a loaded machine; reached only when a test has failed. */
#define PATIENCE (30 * UMSH_SECOND)

#define RELAY_BYTES 16384
#define RELAY_MASK 0x5a

/* The array of each address space that echo_in_each_space() receives into, and what fills it before. */
#define ARRAY_BYTES 128
#define ARRAY_FILL 0xee

/* The words of a kernel's results. */
enum { RESULT_STATUS, RESULT_VALUE, RESULT_INTERRUPTIONS, RESULT_WORDS };

/* What call_once() calls. */
enum {
    CALL_SET,
    CALL_WAIT,
    CALL_ACQUIRE,
    CALL_RELEASE,
    CALL_LOCK,
    CALL_LOCK_AND_UNLOCK,
    CALL_UNLOCK,
    CALL_SEND,
    CALL_SEND_BYTE,
    CALL_RECEIVE,
    CALL_CLOSE
};

#endif
