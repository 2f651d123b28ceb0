/* SPDX-License-Identifier: Apache-2.0 */
/* What both sides of the matrix write and expect. */
#ifndef MATRIX_PAYLOAD_H
#define MATRIX_PAYLOAD_H

enum {
    /* Unaligned at both ends and over three lines, so that each policy's edges take part. */
    MATRIX_OFFSET = 101,
    MATRIX_BYTES = 200,
    /* A write that orders nothing may arrive after its flag, but not this many trips after. */
    MATRIX_TRIES = 32
};

/* Any four bytes in a row tell the round. */
#define MATRIX_BYTE(round, at) ((uint8_t)((((round)*0x9E3779B1U) >> (8 * ((at) % 4))) + (at)))

#endif
