// SPDX-License-Identifier: Apache-2.0
// The vivid V4L2 driver, set to film one flat colour.
#pragma once

#include <linux/videodev2.h>

#include "device.h"

namespace test {

class Camera {
public:
    // Entries of vivid's "Test Pattern" menu, with their pixels in RGB24.
    struct Scene {
        int pattern;
        uint8_t pixel[3];
    };
    static constexpr Scene red{7, {255, 0, 0}};
    static constexpr Scene blue{9, {0, 0, 255}};
    static constexpr size_t frame_size = 320 * 180 * 3;

    explicit Camera(v4l2_memory memory) : memory_(memory) {
        constexpr uint32_t overlaid_text = 0xf0f001;
        call(VIDIOC_S_CTRL, v4l2_control{overlaid_text, 2}); // none
        v4l2_format format{V4L2_BUF_TYPE_VIDEO_CAPTURE};
        format.fmt.pix = {320, 180, V4L2_PIX_FMT_RGB24};
        assert_int_equal(call(VIDIOC_S_FMT, format).fmt.pix.sizeimage, frame_size);
        buffers_ = call(VIDIOC_REQBUFS, v4l2_requestbuffers{1, V4L2_BUF_TYPE_VIDEO_CAPTURE, memory}).count;
    }

    // The camera's own first buffer, with V4L2_MEMORY_MMAP.
    Descriptor export_buffer() const {
        return Descriptor(
            call(VIDIOC_EXPBUF, v4l2_exportbuffer{V4L2_BUF_TYPE_VIDEO_CAPTURE, 0, 0, O_RDWR | O_CLOEXEC}).fd);
    }

    // Takes a frame into `dma_buf`, or with V4L2_MEMORY_MMAP into the camera's first buffer.
    void film(const Scene &scene, int dma_buf = -1) const {
        constexpr uint32_t test_pattern = 0xf0f000;
        call(VIDIOC_S_CTRL, v4l2_control{test_pattern, scene.pattern});
        v4l2_buffer buffer{.type = V4L2_BUF_TYPE_VIDEO_CAPTURE, .memory = memory_};
        buffer.m.fd = dma_buf;
        // It starts only once it has several buffers.
        for (buffer.index = 0; buffer.index < buffers_; ++buffer.index)
            call(VIDIOC_QBUF, buffer);
        call(VIDIOC_STREAMON, int{V4L2_BUF_TYPE_VIDEO_CAPTURE});
        const v4l2_buffer frame = call(VIDIOC_DQBUF, buffer);
        call(VIDIOC_STREAMOFF, int{V4L2_BUF_TYPE_VIDEO_CAPTURE});
        assert_int_equal(frame.index, 0);
        assert_int_equal(frame.bytesused, frame_size);
    }

    static void assert_shows(const Scene &scene, const void *frame) {
        const auto *bytes = static_cast<const uint8_t *>(frame);
        for (size_t at = 0; at < frame_size; at += 3)
            assert_memory_equal(bytes + at, scene.pixel, 3);
    }

private:
    template <typename Request>
    Request call(unsigned long command, Request request) const {
        assert_int_equal(error_of(ioctl(device_.get(), command, &request)), 0);
        return request;
    }

    Descriptor device_ = open_file("/dev/video0");
    v4l2_memory memory_;
    uint32_t buffers_ = 0;
};

} // namespace test
