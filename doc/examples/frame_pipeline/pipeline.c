/* SPDX-License-Identifier: Apache-2.0 */
/* Three processes share two rings. A producer fills YUYV frames, this one's kernel converts them to RGBA, and
 * a reader looks at the results. No frame is copied, and no buffer is allocated after the start.
 *
 *     frame_pipeline_opencl [FRAMES [WIDTH HEIGHT [/dev/video0]]]
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pipeline.h"

#define PATIENCE (60 * UMSH_SECOND)

static uint64_t frame_count = 100;
static uint32_t width = 1920;
static uint32_t height = 1080;
static const char *camera_path;

/* A frame's words, and those from one slot to the next: a camera wants whole pages. Results have twice as
 * many. */
static size_t words;
static size_t slot_words;

/* Unrelated programs would get these over a Unix socket. Each signal counts frames. */
static struct { int frames, results, filled, converted, seen; } shared;

void check(umsh_status status) {
    if (status != UMSH_OK) {
        fprintf(stderr, "%s: %s\n", umsh_status_name(status), umsh_error_message());
        _exit(EXIT_FAILURE);
    }
}

void die(const char *what, int code) {
    fprintf(stderr, "%s (%d)\n", what, code);
    _exit(EXIT_FAILURE);
}

static uint32_t test_pattern(uint64_t frame, size_t word) {
    return (uint32_t)(word + frame * 0x01030507);
}

/* Waits until the stage behind `done` has finished with the slot that `frame` will take. */
static void wait_for_slot(umsh_signal *done, uint64_t frame) {
    if (frame >= SLOTS)
        check(umsh_wait(done, frame - SLOTS + 1, PATIENCE));
}

/* The producer and the reader need no GPU, so they pass no context. What they hold goes when they exit. */
static uint32_t *import_ring(int fd) {
    const umsh_import_options options = {sizeof options, UMSH_IMPORT_DESCRIPTOR, fd};
    umsh_memory *ring;
    check(umsh_import(NULL, &options, &ring));
    return umsh_host_pointer(ring);
}

/* The signals are made UMSH_TO_GPU, so the CPU's end sets them and the GPU's end waits. */
static umsh_signal *attach(int fd, umsh_side side) {
    const umsh_attach_options options = {sizeof options, side};
    umsh_signal *signal;
    check(umsh_signal_attach(NULL, fd, &options, &signal));
    return signal;
}

static void produce_pattern(uint32_t *ring, umsh_signal *filled, umsh_signal *converted) {
    for (uint64_t frame = 0; frame < frame_count; ++frame) {
        wait_for_slot(converted, frame);
        uint32_t *slot = ring + frame % SLOTS * slot_words;
        for (size_t word = 0; word < words; ++word)
            slot[word] = test_pattern(frame, word);
        check(umsh_set(filled, frame + 1));
    }
}

/* The camera writes into the ring itself, and always has all slots but one. */
static void produce_from_camera(uint32_t *ring, umsh_signal *filled, umsh_signal *converted) {
    const int camera = open_camera(camera_path, width, height);
    uint64_t queued = 0;
    for (uint64_t frame = 0; frame < frame_count; ++frame) {
        for (; queued < frame + SLOTS - 1; ++queued) {
            wait_for_slot(converted, queued);
            queue_buffer(camera, queued % SLOTS, ring + queued % SLOTS * slot_words, slot_words * 4);
        }
        if (frame == 0)
            start_camera(camera);
        wait_for_buffer(camera, frame % SLOTS);
        check(umsh_set(filled, frame + 1));
    }
}

static void produce(void) {
    umsh_signal *filled = attach(shared.filled, UMSH_CPU);
    umsh_signal *converted = attach(shared.converted, UMSH_GPU);
    (camera_path != NULL ? produce_from_camera : produce_pattern)(import_ring(shared.frames), filled,
                                                                  converted);
}

static void read_results(void) {
    umsh_signal *seen = attach(shared.seen, UMSH_CPU);
    umsh_signal *converted = attach(shared.converted, UMSH_GPU);
    const uint32_t *ring = import_ring(shared.results);
    uint32_t corner = 0;
    for (uint64_t frame = 0; frame < frame_count; ++frame) {
        check(umsh_wait(converted, frame + 1, PATIENCE));
        const uint32_t *pixels = ring + frame % SLOTS * slot_words * 2;
        for (size_t word = 0; camera_path == NULL && word < words; ++word) {
            const uint32_t source = test_pattern(frame, word);
            if (pixels[2 * word] != RGBA(source, 0) || pixels[2 * word + 1] != RGBA(source, 1))
                die("a frame is wrong", (int)frame);
        }
        corner = pixels[2 * words - 1];
        check(umsh_set(seen, frame + 1));
    }
    printf("read %" PRIu64 " frames; the last pixel is #%02x%02x%02x\n", frame_count, BYTE(corner, 0),
           BYTE(corner, 1), BYTE(corner, 2));
    fflush(stdout);
}

static pid_t start(void (*stage)(void)) {
    const pid_t child = fork();
    if (child < 0)
        die("fork failed", child);
    if (child == 0) {
        stage();
        _exit(EXIT_SUCCESS);
    }
    return child;
}

static umsh_memory *create_ring(umsh_context *context, size_t size, umsh_direction direction, int *fd) {
    const umsh_bind_options options = {.struct_size = sizeof options,
                                       .purpose = {direction, UMSH_SCOPE_KERNEL_BOUNDARY},
                                       .exportable = UMSH_EXPORT_MEMFD};
    umsh_memory *ring;
    check(umsh_bind(context, size, &options, &ring));
    check(umsh_export(ring, fd));
    return ring;
}

static umsh_signal *create_signal(umsh_context *context, int *fd) {
    const umsh_signal_options options = {sizeof options, UMSH_SCOPE_KERNEL_BOUNDARY, .exportable = 1};
    umsh_signal *signal;
    check(umsh_signal_create(context, UMSH_TO_GPU, &options, &signal));
    check(umsh_export(signal, fd));
    return signal;
}

static void read_arguments(int argc, char **argv) {
    if (argc > 1)
        frame_count = strtoull(argv[1], NULL, 10);
    if (argc > 3) {
        width = (uint32_t)strtoul(argv[2], NULL, 10);
        height = (uint32_t)strtoul(argv[3], NULL, 10);
    }
    camera_path = argc > 4 ? argv[4] : NULL;
    if (argc == 3 || argc > 5 || frame_count == 0 || width == 0 || width % 2 != 0 || height == 0 ||
        width > 16384 || height > 16384) {
        fprintf(stderr, "usage: %s [FRAMES [EVEN-WIDTH HEIGHT [V4L2-DEVICE]]]\n", argv[0]);
        exit(EXIT_FAILURE);
    }
    const size_t page_words = (size_t)getpagesize() / 4;
    words = (size_t)width * height / 2;
    slot_words = (words + page_words - 1) / page_words * page_words;
}

int main(int argc, char **argv) {
    read_arguments(argc, argv);
    const size_t slot_size = slot_words * 4;
    umsh_context *context;
    check(umsh_open(NULL, &context));
    umsh_memory *frames = create_ring(context, SLOTS * slot_size, UMSH_TO_GPU, &shared.frames);
    umsh_memory *results = create_ring(context, SLOTS * slot_size * 2, UMSH_TO_CPU, &shared.results);
    umsh_signal *filled = create_signal(context, &shared.filled);
    umsh_signal *converted = create_signal(context, &shared.converted);
    umsh_signal *seen = create_signal(context, &shared.seen);
    umsh_queue queue = prepare_kernel(context, frames, results);
    const pid_t children[] = {start(produce), start(read_results)};

    /* If any of the three dies, the others' waits end with "peer gone". */
    for (uint64_t frame = 0; frame < frame_count; ++frame) {
        check(umsh_wait(filled, frame + 1, PATIENCE));
        wait_for_slot(seen, frame);
        const size_t offset = frame % SLOTS * slot_size;
        check(umsh_hand_to_gpu(frames, offset, slot_size, queue));
        check(umsh_hand_to_gpu(results, offset * 2, slot_size * 2, queue));
        launch_kernel(offset / 4, words);
        check(umsh_hand_to_cpu(results, offset * 2, slot_size * 2, queue, PATIENCE));
        check(umsh_discard(frames, offset, slot_size, queue, PATIENCE));
        check(umsh_set(converted, frame + 1));
    }

    for (int child = 0, status = 0; child < 2; ++child)
        if (waitpid(children[child], &status, 0) < 0 || status != 0)
            die("a stage failed", status);
    release_kernel();
    umsh_signal_destroy(seen);
    umsh_signal_destroy(converted);
    umsh_signal_destroy(filled);
    umsh_unbind(results);
    umsh_unbind(frames);
    umsh_close(context);
    return EXIT_SUCCESS;
}
