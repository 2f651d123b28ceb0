/* SPDX-License-Identifier: Apache-2.0 */
#define PATIENCE (60 * UMSH_SECOND)

kernel void count_up(global ulong *numbers) {
    for (int i = 0; i < 1000; ++i)
        numbers[i] = i;
}

kernel void double_all(global ulong *numbers) {
    for (int i = 0; i < 1000; ++i)
        numbers[i] *= 2;
}

kernel void fill_when_told(umsh_handle started_handle, umsh_handle go_handle, global ulong *numbers) {
    umsh_endpoint started = umsh_attach(started_handle, umsh_thread());
    umsh_endpoint go = umsh_attach(go_handle, umsh_thread());
    umsh_set(&started, 1);
    if (umsh_wait(&go, 1, PATIENCE) == UMSH_OK)
        for (int i = 0; i < 1000; ++i)
            numbers[i] = 7;
}

kernel void double_in_turn(umsh_handle handle, global ulong *number) {
    umsh_endpoint token = umsh_attach(handle, umsh_thread());
    for (int turn = 0; turn < 10 && umsh_acquire(&token, PATIENCE) == UMSH_OK; ++turn) {
        umsh_write_u64(number, 2 * umsh_read_u64(number, UMSH_READ_DEFAULT), UMSH_WRITE_DEFAULT);
        umsh_release(&token);
    }
}

kernel void count_under_lock(umsh_handle handle, global ulong *counter) {
    umsh_endpoint mutex = umsh_attach(handle, umsh_thread());
    for (int i = 0; i < 1000 && umsh_lock(&mutex, PATIENCE) == UMSH_OK; ++i) {
        umsh_write_u64(counter, umsh_read_u64(counter, UMSH_READ_DEFAULT) + 1, UMSH_WRITE_DEFAULT);
        umsh_unlock(&mutex);
    }
}

/* Inverts messages of 128 bytes, and at its end sets the signal to the status that ended it. */
kernel void invert(umsh_handle request_handle, umsh_handle reply_handle, umsh_handle ended_handle) {
    umsh_endpoint requests = umsh_attach(request_handle, umsh_thread());
    umsh_endpoint replies = umsh_attach(reply_handle, umsh_thread());
    umsh_endpoint ended = umsh_attach(ended_handle, umsh_thread());
    ulong message[16];
    umsh_status status = UMSH_OK;
    while (status == UMSH_OK &&
           (status = umsh_receive(&requests, message, sizeof message, PATIENCE)) == UMSH_OK) {
        for (int i = 0; i < 16; ++i)
            message[i] = ~message[i];
        status = umsh_send(&replies, message, sizeof message, PATIENCE);
    }
    umsh_channel_close(&replies);
    umsh_set(&ended, status);
}
