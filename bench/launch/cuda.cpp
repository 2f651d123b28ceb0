// SPDX-License-Identifier: Apache-2.0
#include <dlfcn.h>

#include <array>
#include <map>
#include <sstream>

#include "launch/native.h"
#include "launch/vendor.h"

namespace launch {

void *cuda_symbol(const char *name) {
    static void *const driver = dlopen("libcuda.so.1", RTLD_NOW);
    void *symbol = driver == nullptr ? nullptr : dlsym(driver, name);
    if (symbol == nullptr)
        throw Error(UMSH_RUNTIME_MISSING, std::string("no CUDA driver supplies ") + name);
    return symbol;
}

void check_cuda(CUresult result, const char *call) {
    if (result == CUDA_SUCCESS)
        return;
    const char *name = nullptr;
    CUDA_FUNCTION(cuGetErrorName)(result, &name);
    throw Error(UMSH_DRIVER_ERROR,
                std::string(call) + " failed: " + (name != nullptr ? name : std::to_string(result)));
}

namespace {

// What destructors call is looked up ahead, since a look-up can throw.
struct Driver {
    decltype(&cuCtxPushCurrent) push = CUDA_FUNCTION(cuCtxPushCurrent);
    decltype(&cuCtxPopCurrent) pop = CUDA_FUNCTION(cuCtxPopCurrent);
    decltype(&cuStreamSynchronize) synchronize = CUDA_FUNCTION(cuStreamSynchronize);
    decltype(&cuStreamDestroy) destroy_stream = CUDA_FUNCTION(cuStreamDestroy);
    decltype(&cuModuleUnload) unload = CUDA_FUNCTION(cuModuleUnload);
};

// A failed push needs no check: the call that follows it fails too.
class CurrentContext {
public:
    CurrentContext(const Driver &driver, CUcontext context) : driver_(driver) { driver.push(context); }
    ~CurrentContext() { driver_.pop(nullptr); }
    CurrentContext(const CurrentContext &) = delete;
    CurrentContext &operator=(const CurrentContext &) = delete;

private:
    const Driver &driver_;
};

class Stream final : public NativeQueue {
public:
    Stream(umsh_context *context, Queue::Kind kind) : cuda_(cuda_of(context)), kind_(kind) {
        const CurrentContext current(driver_, cuda_.context);
        if (kind == Queue::Kind::separate)
            CUDA_CALL(cuStreamCreate, &cuda_.stream, CU_STREAM_NON_BLOCKING);
    }

    ~Stream() override {
        const CurrentContext current(driver_, cuda_.context);
        driver_.synchronize(cuda_.stream);
        if (kind_ == Queue::Kind::separate)
            driver_.destroy_stream(cuda_.stream);
    }

    umsh_queue handle() const override { return cuda_.stream; }

    void finish() override {
        const CurrentContext current(driver_, cuda_.context);
        CUDA_CALL(cuStreamSynchronize, cuda_.stream);
    }

    bool done() override {
        const CurrentContext current(driver_, cuda_.context);
        const CUresult result = CUDA_FUNCTION(cuStreamQuery)(cuda_.stream);
        if (result == CUDA_ERROR_NOT_READY)
            return false;
        check_cuda(result, "cuStreamQuery");
        return true;
    }

private:
    const Driver driver_;
    umsh_cuda_report cuda_;
    Queue::Kind kind_;
};

class Module final : public NativeProgram {
public:
    Module(umsh_context *context, const Kernels &kernels) : context_(cuda_of(context).context) {
        const CurrentContext current(driver_, context_);
        CUDA_CALL(cuModuleLoadData, &module_, kernels.cuda_image);
        // Under lazy loading, looking a function up is what loads it.
        std::istringstream names(kernels.cuda_names);
        for (std::string name; names >> name;)
            CUDA_CALL(cuModuleGetFunction, &functions_[name], module_, name.c_str());
    }

    ~Module() override {
        const CurrentContext current(driver_, context_);
        driver_.unload(module_);
    }

    void start(umsh_queue queue, const Launch &launch) override {
        const auto function = functions_.find(launch.name);
        if (function == functions_.end())
            throw Error(UMSH_INVALID_ARGUMENT, std::string("no kernel is named ") + launch.name);

        std::array<Value, max_arguments> values;
        std::array<void *, max_arguments> parameters{};
        size_t index = 0;
        for (const Argument &argument : launch.arguments) {
            parameters.at(index) = parameter_for(argument, values.at(index));
            ++index;
        }
        const CurrentContext current(driver_, context_);
        CUDA_CALL(cuLaunchKernel, function->second, launch.groups, 1, 1, launch.threads, 1, 1, 0,
                  static_cast<CUstream>(queue), parameters.data(), nullptr);
    }

private:
    static constexpr size_t max_arguments = 16;

    union Value {
        void *pointer;
        umsh_handle handle;
    };

    static void *parameter_for(const Argument &argument, Value &value) {
        if (argument.bytes != nullptr)
            return const_cast<void *>(argument.bytes);
        check(argument.memory != nullptr ? umsh_device_pointer(argument.memory, &value.pointer)
                                         : umsh_cuda_handle(argument.control, &value.handle));
        return &value;
    }

    const Driver driver_;
    CUcontext context_;
    CUmodule module_ = nullptr;
    std::map<std::string, CUfunction, std::less<>> functions_;
};

} // namespace

const Runtime cuda_runtime = runtime_with<Stream, Module>();

} // namespace launch
