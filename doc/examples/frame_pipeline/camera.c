/* SPDX-License-Identifier: Apache-2.0 */
/* A V4L2 camera that writes YUYV frames to the caller's buffers. */
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "pipeline.h"

static void call(int camera, unsigned long request, void *argument, const char *failure) {
    while (ioctl(camera, request, argument) != 0)
        if (errno != EINTR)
            die(failure, errno);
}

int open_camera(const char *path, uint32_t width, uint32_t height) {
    const int camera = open(path, O_RDWR | O_CLOEXEC);
    if (camera < 0) {
        const int error = errno;
        perror(path);
        die("cannot open the camera", error);
    }
    struct v4l2_format format = {V4L2_BUF_TYPE_VIDEO_CAPTURE,
                                 .fmt.pix = {width, height, V4L2_PIX_FMT_YUYV, V4L2_FIELD_NONE}};
    call(camera, VIDIOC_S_FMT, &format, "cannot set the camera's format");
    const struct v4l2_pix_format *got = &format.fmt.pix;
    if (got->pixelformat != V4L2_PIX_FMT_YUYV || got->width != width || got->height != height ||
        got->bytesperline != width * 2)
        die("the camera has no packed YUYV of this size; its nearest width is in brackets", (int)got->width);
    struct v4l2_requestbuffers buffers = {SLOTS, V4L2_BUF_TYPE_VIDEO_CAPTURE, V4L2_MEMORY_USERPTR};
    call(camera, VIDIOC_REQBUFS, &buffers, "the camera takes no user pointers");
    return camera;
}

void queue_buffer(int camera, uint32_t slot, void *buffer, size_t size) {
    struct v4l2_buffer request = {.index = slot,
                                  .type = V4L2_BUF_TYPE_VIDEO_CAPTURE,
                                  .memory = V4L2_MEMORY_USERPTR,
                                  .m.userptr = (uintptr_t)buffer,
                                  .length = (uint32_t)size};
    call(camera, VIDIOC_QBUF, &request, "the camera refuses a buffer");
}

void start_camera(int camera) {
    int type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
    call(camera, VIDIOC_STREAMON, &type, "cannot start the camera");
}

void wait_for_buffer(int camera, uint32_t slot) {
    struct v4l2_buffer done = {.type = V4L2_BUF_TYPE_VIDEO_CAPTURE, .memory = V4L2_MEMORY_USERPTR};
    call(camera, VIDIOC_DQBUF, &done, "the camera gave no frame");
    if (done.index != slot)
        die("the camera filled a buffer out of order", (int)done.index);
}
