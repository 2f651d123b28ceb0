// SPDX-License-Identifier: Apache-2.0
// Opening a context, against the vendor runtime's own start. A runtime starts once, so each sample is a
// process.
#include "context/open_rows.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>

#include "harness/row.h"
#include "launch/vendor.h"

namespace bench {
namespace {

#ifdef HAVE_OPENCL
cl_device_id find_opencl_device(const std::string &name) {
    std::array<cl_platform_id, 16> platforms{};
    clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
    for (cl_platform_id platform : platforms) {
        std::array<cl_device_id, 16> devices{};
        if (platform != nullptr)
            clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr);
        for (cl_device_id device : devices) {
            std::array<char, 1024> found{};
            if (device != nullptr)
                clGetDeviceInfo(device, CL_DEVICE_NAME, found.size() - 1, found.data(), nullptr);
            if (std::strstr(found.data(), name.c_str()) != nullptr)
                return device;
        }
    }
    throw std::runtime_error("no OpenCL device is named " + name);
}

// Leaves its objects open, as an application would: the process is about to end.
void start_opencl(const std::string &name) {
    cl_device_id device = find_opencl_device(name);
    static cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    static cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
    require(queue != nullptr, "OpenCL gave no context or queue");
}
#endif

template <typename Step>
void print_time_of(Step &&step) {
    Samples one;
    one.take(step);
    std::printf("%.9f %.9f\n", one.seconds.front(), one.cpu);
}

// Runs this program afresh, and adds each line that it prints to the next of `lines`.
void sample_process(const Row &row, const char *vendor_device, std::initializer_list<Samples *> lines) {
    std::vector<const char *> arguments{"umsh-bench", "--device", row.device.id, "--time-start",
                                        vendor_device};
    if (row.options.allow_observed != 0)
        arguments.push_back("--allow-observed");
    arguments.push_back(nullptr);

    const std::unique_ptr<FILE, int (*)(FILE *)> output(std::tmpfile(), std::fclose);
    require(output != nullptr, "cannot create a temporary file");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output.get()), STDOUT_FILENO);
    pid_t child = 0;
    const int error = posix_spawn(&child, "/proc/self/exe", &actions, nullptr,
                                  const_cast<char **>(arguments.data()), environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    require(error == 0 && waitpid(child, &status, 0) == child && status == 0, "the timed process failed");

    std::rewind(output.get());
    for (Samples *samples : lines) {
        double cpu = 0;
        require(std::fscanf(output.get(), "%lf %lf", &samples->seconds.emplace_back(), &cpu) == 2,
                "the timed process printed no time");
        samples->cpu += cpu;
    }
}

void time_open(Row &row) {
    Samples library;
    Samples vendor;
    Samples after_vendor;
    for (size_t sample = 0; sample < row.pick(11, 1); ++sample) {
        sample_process(row, "", {&library});
        sample_process(row, row.device.name, {&vendor, &after_vendor});
    }
    row.unit = milliseconds;
    row.note = "with the self-test";
    row.result = library.timing();
    row.baseline = {"the runtime's own start", vendor.timing()};
    row.for_scale.push_back({"umsh_open after that start", after_vendor.timing()});
    row.figures.emplace_back("added_ms", 1e3 * (row.result->median - row.baseline->timing.median));
}

const Rows rows([] { add("open", time_open); });

} // namespace

void print_start_times(const std::string &vendor_device, const umsh_open_options &options) {
    require(options.device != nullptr, "--time-start needs --device");
    [[maybe_unused]] const std::string id = options.device;
#ifdef HAVE_CUDA
    if (!vendor_device.empty() && id.starts_with("cuda:"))
        print_time_of([&] { launch::start_cuda(std::stoi(id.substr(std::strlen("cuda:")))); });
#endif
#ifdef HAVE_OPENCL
    if (!vendor_device.empty() && id.starts_with("opencl:"))
        print_time_of([&] { start_opencl(vendor_device); });
#endif
    launch::Owner<umsh_context> context;
    print_time_of([&] { context = launch::make<umsh_context>(umsh_open, &options); });
}

} // namespace bench
