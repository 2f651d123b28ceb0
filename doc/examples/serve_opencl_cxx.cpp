// SPDX-License-Identifier: Apache-2.0
// An OpenCL kernel that is launched once and then serves requests over two typed channels.
//
//     c++ -std=c++17 serve_opencl_cxx.cpp $(pkg-config --cflags --libs umsh OpenCL)
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>

#include <umsh/umsh.hpp>

using namespace std::chrono_literals;

namespace {

struct Request {
    uint64_t left, right;
};

// It ends when the requests are closed or stop coming, so it cannot outlive its program for long.
constexpr const char *kernel_source = R"(
    typedef struct { ulong left, right; } Request;

    kernel void serve(umsh_handle request_handle, umsh_handle reply_handle) {
        umsh_endpoint requests = umsh_attach(request_handle, umsh_thread());
        umsh_endpoint replies = umsh_attach(reply_handle, umsh_thread());
        Request request;
        while (umsh_receive(&requests, &request, sizeof request, 30 * UMSH_SECOND) == UMSH_OK) {
            const ulong product = request.left * request.right;
            if (umsh_send(&replies, &product, sizeof product, 30 * UMSH_SECOND) != UMSH_OK)
                break;
        }
        umsh_channel_close(&replies);
    })";

void check_cl(cl_int result, const std::string &call) {
    if (result != CL_SUCCESS)
        throw std::runtime_error(call + ": OpenCL error " + std::to_string(result));
}

using Kernel = std::shared_ptr<_cl_kernel>;

// The library supplies the device headers as a first string, and the options to build them with.
Kernel build_kernel(const umsh::OpenclReport &opencl) {
    const char *sources[] = {opencl.source, kernel_source};
    cl_int result = CL_SUCCESS;
    cl_program created = clCreateProgramWithSource(opencl.context, 2, sources, nullptr, &result);
    check_cl(result, "clCreateProgramWithSource");
    const std::shared_ptr<_cl_program> program(created, clReleaseProgram);
    check_cl(clBuildProgram(created, 1, &opencl.device, opencl.build_options, nullptr, nullptr),
             "clBuildProgram");
    cl_kernel kernel = clCreateKernel(created, "serve", &result);
    check_cl(result, "clCreateKernel");
    return {kernel, clReleaseKernel};
}

// A kernel must have ended before its channels are destroyed, also when an exception unwinds them.
struct StopKernel {
    const umsh::Sender<Request> &requests;
    cl_command_queue queue;

    ~StopKernel() {
        static_cast<void>(requests.close());
        clFinish(queue);
    }
};

} // namespace

int main() try {
    umsh::OpenOptions options;
    options.allow_observed = true; // Intel promises nothing for a GPU kernel that is running.
    const auto context = UMSH_CHECK(umsh::Context::open(options));
    const auto requests = UMSH_CHECK(umsh::Sender<Request>::create(context));
    const auto replies = UMSH_CHECK(umsh::Receiver<uint64_t>::create(context));

    const auto opencl = UMSH_CHECK(umsh::opencl_info(context));
    const Kernel kernel = build_kernel(opencl);
    UMSH_CHECK(umsh::opencl_set_arg(kernel.get(), 0, requests));
    UMSH_CHECK(umsh::opencl_set_arg(kernel.get(), 1, replies));
    const StopKernel stop{requests, opencl.queue};
    const size_t one = 1;
    check_cl(clEnqueueNDRangeKernel(opencl.queue, kernel.get(), 1, nullptr, &one, &one, 0, nullptr, nullptr),
             "clEnqueueNDRangeKernel");
    check_cl(clFlush(opencl.queue), "clFlush");

    const unsigned count = 1000;
    unsigned right = 0;
    for (uint64_t number = 0; number < count; ++number) {
        UMSH_CHECK(requests.send({number, number + 1}, 30s));
        if (UMSH_CHECK(replies.receive(30s)) == number * (number + 1))
            ++right;
    }
    std::printf("%u of %u replies were right\n", right, count);
    return right == count ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception &failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return EXIT_FAILURE;
}
