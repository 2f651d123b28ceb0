/* SPDX-License-Identifier: Apache-2.0 */
/* A word of YUYV holds two pixels. RGBA() gives the first (0) or the second (1), by BT.601. These are macros
 * so that C, CUDA and OpenCL C can share them. */
#ifndef YUYV_H
#define YUYV_H

#define BYTE(word, index) ((int)((word) >> 8 * (index)&255))
#define CHANNEL(word, pixel, u, v)                                                                           \
    CLAMP(298 * (BYTE(word, 2 * (pixel)) - 16) + (u) * (BYTE(word, 1) - 128) + (v) * (BYTE(word, 3) - 128) + \
          128)
#define CLAMP(value) ((value) < 0 ? 0u : (value) > 65535 ? 255u : (unsigned)(value) >> 8)
#define RGBA(word, pixel)                                                                                    \
    (CHANNEL(word, pixel, 0, 409) | CHANNEL(word, pixel, -100, -208) << 8 |                                  \
     CHANNEL(word, pixel, 516, 0) << 16 | 255u << 24)

#endif
