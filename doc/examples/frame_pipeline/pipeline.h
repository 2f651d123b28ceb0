/* SPDX-License-Identifier: Apache-2.0 */
/* What the parts of the frame pipeline share. */
#ifndef PIPELINE_H
#define PIPELINE_H

#include <umsh/umsh.h>

#include "yuyv.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { SLOTS = 4 };

/* Ends the process with the library's message, unless `status` is UMSH_OK. */
void check(umsh_status status);

/* Ends the process, saying what failed and its code. */
void die(const char *what, int code);

/* convert_opencl.c or convert_cuda.cu. The first gives the queue on which the second launches. */
umsh_queue prepare_kernel(umsh_context *context, umsh_memory *frames, umsh_memory *results);
void launch_kernel(size_t first_word, size_t words);
void release_kernel(void);

/* camera.c */
int open_camera(const char *path, uint32_t width, uint32_t height);
void queue_buffer(int camera, uint32_t slot, void *buffer, size_t size);
void start_camera(int camera);
void wait_for_buffer(int camera, uint32_t slot);

#ifdef __cplusplus
}
#endif

#endif
