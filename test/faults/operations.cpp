// SPDX-License-Identifier: Apache-2.0
#include <array>

#include <dlpack/dlpack.h>
#include <unistd.h>

#include "descriptor.h"
#include "operations.h"

#define EXPECT(condition) ((condition) ? void() : throw Wrong{#condition})

namespace faults {
namespace {

using namespace stand_in;

void need(umsh_status status) {
    if (status != UMSH_OK)
        throw Failed{status};
}

// For what some platforms lack.
bool supported(umsh_status status) {
    need(status == UMSH_UNSUPPORTED ? UMSH_OK : status);
    return status == UMSH_OK;
}

template <typename Owner, typename Create, typename... Arguments>
Owner make(Create create, Arguments... arguments) {
    auto *handle = reinterpret_cast<typename Owner::pointer>(alignof(std::max_align_t));
    const umsh_status status = create(arguments..., &handle);
    EXPECT((handle != nullptr) == (status == UMSH_OK));
    need(status);
    return Owner(handle);
}

template <typename Report, typename Query, typename... Arguments>
Report ask(Query query, Arguments... arguments) {
    Report report{sizeof report};
    need(query(arguments..., &report));
    return report;
}

Memory make_binding(const Stage &stage, size_t size, umsh_bind_options options = {}) {
    options.struct_size = sizeof options;
    return make<Memory>(umsh_bind, stage.context, size, &options);
}

unsigned digest(const umsh_memory *memory) {
    const auto report = ask<umsh_binding_report>(umsh_binding_info, memory);
    EXPECT(umsh_binding_size(memory) == report.size);
    return report.route << 12U | report.scope << 8U | report.evidence << 4U | report.same_backing;
}

unsigned hand_over(const Stage &stage, const Memory &memory) {
    umsh_opencl_report opencl{sizeof opencl};
    void *address = nullptr;
    if (supported(umsh_opencl_info(stage.context, &opencl)))
        need(umsh_opencl_set_arg(static_cast<_cl_kernel *>(opencl_kernel()), 0, memory.get()));
    supported(umsh_device_pointer(memory.get(), &address));
    need(umsh_hand_to_gpu(memory.get(), 0, UMSH_WHOLE, stage.queue));
    need(umsh_hand_to_cpu(memory.get(), 0, UMSH_WHOLE, stage.queue, patience_ns));
    need(umsh_discard(memory.get(), 0, UMSH_WHOLE, stage.queue, patience_ns));
    return digest(memory.get());
}

umsh::Descriptor exported(const umsh_object *object) {
    int descriptor = 0;
    const umsh_status status = umsh_export(object, &descriptor);
    EXPECT((descriptor >= 0) == (status == UMSH_OK));
    need(status);
    return umsh::Descriptor(descriptor);
}

void expect_file(const Memory &memory, size_t offset, size_t length) {
    for (size_t at = 0; at < length; at += 251)
        EXPECT(host_of(memory)[at] == static_cast<std::byte>(offset + at));
}

unsigned list(const Stage & /*stage*/) {
    size_t count = 0;
    need(umsh_device_count(&count));
    return ask<umsh_device_report>(umsh_device_info, 0).platform;
}

unsigned open(const Stage & /*stage*/) {
    const auto context = make<Context>(umsh_open, &open_options);
    ask<umsh_device_report>(umsh_context_info, context.get());
    const auto control = ask<umsh_control_report>(umsh_control_info, context.get(), UMSH_CONTROL_SIGNAL);
    return control.scope << 4U | control.evidence;
}

unsigned adopt(const Stage &stage) {
    umsh_open_options options = open_options;
    umsh_cuda_report cuda{sizeof cuda};
    if (supported(umsh_cuda_info(stage.context, &cuda)))
        options.cuda_context = cuda.context;
    else
        options.opencl_context = ask<umsh_opencl_report>(umsh_opencl_info, stage.context).context;
    options.device = options.cuda_context != nullptr ? "cuda:7" : "opencl:7"; // refused before the self-test
    umsh_context *context = nullptr;
    const umsh_status status = umsh_open(&options, &context);
    EXPECT(context == nullptr);
    need(status == UMSH_INVALID_ARGUMENT ? UMSH_OK : status);
    return 0;
}

// On Orin this is managed memory, which is tested only when it is first asked for.
unsigned plan(const Stage &stage) {
    const umsh_bind_options options{sizeof options,
                                    {UMSH_TO_GPU, UMSH_SCOPE_KERNEL_BOUNDARY, UMSH_ACCESS_REREAD}};
    ask<umsh_plan_report>(umsh_platform_plan, UMSH_PLATFORM_ORIN, 0, &options);
    return ask<umsh_plan_report>(umsh_plan, stage.context, &options).route;
}

template <umsh_route route>
unsigned bind_route(const Stage &stage) {
    const umsh_bind_options options{.struct_size = sizeof options, .route = route};
    umsh_plan_report report{sizeof report};
    return supported(umsh_plan(stage.context, &options, &report))
               ? hand_over(stage, make_binding(stage, 5000, options))
               : 0;
}

unsigned bind_on_threads(const Stage &stage) {
    const Memory memory = make_binding(stage, 4 * mebibyte + 1, {.zeroed = 1});
    EXPECT(host_of(memory)[4 * mebibyte] == std::byte{0});
    return 0;
}

unsigned reserve(const Stage &stage) {
    need(umsh_reserve(stage.context, mebibyte, 3, nullptr));
    EXPECT(ask<umsh_usage_report>(umsh_usage_info, stage.context).pooled >= 3 * mebibyte);
    need(umsh_trim(stage.context, 0));
    return 0;
}

unsigned policies(const Stage &stage) {
    const Memory memory = make_binding(stage, 4096);
    std::array<char, 6> text{};
    need(umsh_write(memory.get(), 9, "hello", text.size(), nullptr));
    need(umsh_flush(memory.get(), 0, UMSH_WHOLE));
    need(umsh_invalidate(memory.get(), 0, UMSH_WHOLE));
    need(umsh_read(memory.get(), 9, text.data(), text.size(), nullptr));
    EXPECT(std::string_view(text.data()) == "hello");
    EXPECT(!supported(umsh_invalidate_only(memory.get(), 0, UMSH_WHOLE)));
    ask<umsh_extension_report>(umsh_extension_info, stage.context, UMSH_EXTENSION_PAGES);
    ask<umsh_policy_report>(umsh_write_policy, memory.get(), UMSH_GPU, UMSH_WRITE_DEFAULT);
    return ask<umsh_policy_report>(umsh_read_policy, memory.get(), UMSH_GPU, UMSH_READ_DEFAULT).evidence;
}

// On failure the handle must still be the caller's.
template <typename Owner>
void destroy_later(umsh_status (*destroy)(umsh_object *, void *), Owner owner, void *after) {
    need(destroy(owner.get(), after));
    std::ignore = owner.release();
}

unsigned release_later(const Stage &stage) {
    Memory memory = make_binding(stage, 4096);
    const umsh_guard_options options{
        .struct_size = sizeof options, .scope = UMSH_SCOPE_KERNEL_BOUNDARY, .memory = memory.get()};
    destroy_later(umsh_destroy_after, make<Mutex>(umsh_mutex_create, stage.context, &options), stage.queue);
    destroy_later(umsh_destroy_after_event, std::move(memory), stage.event);
    return 0;
}

unsigned signal(const Stage &stage) {
    const auto signal = make<Signal>(umsh_signal_create, stage.context, UMSH_TO_GPU, nullptr);
    umsh_handle handle{};
    uint64_t value = 0;
    int descriptor = -1;
    if (!supported(umsh_cuda_handle(signal.get(), &handle)))
        need(umsh_opencl_set_arg(static_cast<_cl_kernel *>(opencl_kernel()), 0, signal.get()));
    need(umsh_watch(signal.get(), 2, &descriptor));
    need(umsh_cancel(signal.get()));
    need(umsh_resume(signal.get()));
    need(umsh_set_relaxed(signal.get(), 1));
    need(umsh_set(signal.get(), 2));
    need(umsh_wait_relaxed(signal.get(), 2, 0));
    need(umsh_signal_value(signal.get(), &value));
    EXPECT(value == 2);
    return digest(umsh_control_memory(signal.get()));
}

unsigned queued_signals(const Stage &stage) {
    const auto go = make<Signal>(umsh_signal_create, stage.context, UMSH_TO_GPU, nullptr);
    const auto done = make<Signal>(umsh_signal_create, stage.context, UMSH_TO_CPU, nullptr);
    need(umsh_enqueue_wait(go.get(), 1, stage.queue, patience_ns));
    need(umsh_enqueue_set(done.get(), 1, stage.queue));
    need(umsh_set(go.get(), 1));
    need(umsh_wait(done.get(), 1, patience_ns));
    need(umsh_enqueue_wait_status(go.get()));
    return 0;
}

unsigned guards(const Stage &stage) {
    const auto token = make<Token>(umsh_token_create, stage.context, UMSH_CPU, nullptr);
    const auto mutex = make<Mutex>(umsh_mutex_create, stage.context, nullptr);
    need(umsh_acquire(token.get(), 0));
    need(umsh_release(token.get()));
    need(umsh_lock(mutex.get(), patience_ns));
    EXPECT(umsh_try_lock(mutex.get()) == UMSH_TIMEOUT);
    need(umsh_unlock(mutex.get()));
    return 0;
}

// A second handle without a device works the GPU's end.
template <umsh_slot_format format>
unsigned channel(const Stage &stage) {
    const umsh_channel_options options{
        .struct_size = sizeof options, .capacity = 4, .format = format, .exportable = 1};
    const umsh_attach_options far_end{sizeof far_end, UMSH_GPU};
    const auto sender = make<Channel>(umsh_channel_create, stage.context, UMSH_TO_GPU, 4, &options);
    const auto receiver = make<Channel>(umsh_channel_attach, nullptr, exported(sender.get()).get(), &far_end);
    std::array<uint32_t, 3> messages{1, 2, 3};
    size_t count = 0;
    need(umsh_send(sender.get(), &messages[0], 4, 0));
    need(umsh_send_relaxed(sender.get(), &messages[1], 4, 0));
    need(umsh_send_batch(sender.get(), &messages[2], 4, 1, 0, &count));
    need(umsh_receive(receiver.get(), &messages[2], 4, 0));
    need(umsh_receive_relaxed(receiver.get(), &messages[1], 4, 0));
    need(umsh_receive_batch(receiver.get(), &messages[0], 4, 1, 0, &count));
    EXPECT((messages == std::array<uint32_t, 3>{3, 2, 1}));
    if (void *slot = nullptr; supported(umsh_borrow(sender.get(), 0, &slot))) {
        need(umsh_publish(sender.get(), slot));
        need(umsh_borrow(receiver.get(), 0, &slot));
        need(umsh_return(receiver.get(), slot));
    }
    need(umsh_channel_close(sender.get()));
    return ask<umsh_channel_report>(umsh_channel_info, receiver.get()).format;
}

unsigned attach_signal(const Stage &stage) {
    const umsh_signal_options options{.struct_size = sizeof options, .exportable = 1, .initial_value = 5};
    const umsh_attach_options gpu_end{sizeof gpu_end, UMSH_GPU};
    const auto created = make<Signal>(umsh_signal_create, stage.context, UMSH_TO_GPU, &options);
    const auto attached =
        make<Signal>(umsh_signal_attach, stage.context, exported(created.get()).get(), &gpu_end);
    need(umsh_wait(attached.get(), 5, 0));
    return digest(umsh_control_memory(attached.get()));
}

template <umsh_load_method method>
unsigned load(const Stage &stage) {
    const Memory memory = make_binding(stage, file_size);
    const umsh_load_options options{sizeof options, method};
    if (supported(umsh_load_file(memory.get(), 0, stage.path, 3, UMSH_WHOLE, &options)))
        expect_file(memory, 3, file_size - 3);
    return 0;
}

unsigned bind_files(const Stage &stage) {
    umsh_file_range range{.struct_size = sizeof range, .path = stage.path, .length = UMSH_WHOLE};
    const auto memory = make<Memory>(umsh_bind_files, stage.context, UMSH_WHOLE, nullptr, &range, 1, nullptr);
    expect_file(memory, 0, file_size);
    range.memory = memory.get();
    range.file_offset = 1;
    need(umsh_load_files(&range, 1, nullptr));
    expect_file(memory, 1, file_size - 1);
    return 0;
}

unsigned map_file(const Stage &stage) {
    umsh_memory *mapped = nullptr;
    if (!supported(umsh_map_file(stage.context, stage.path, 4096, UMSH_WHOLE, nullptr, &mapped)))
        return 0;
    const Memory memory(mapped);
    expect_file(memory, 4096, file_size - 4096);
    return digest(mapped);
}

unsigned import_address(const Stage &stage) {
    need(umsh_trim(stage.context, 0)); // the last import's registration may linger
    const umsh_import_options options{.struct_size = sizeof options,
                                      .kind = UMSH_IMPORT_ADDRESS,
                                      .address = stage.pages,
                                      .size = file_size};
    return digest(make<Memory>(umsh_import, stage.context, &options).get());
}

unsigned export_and_import(const Stage &stage) {
    const Memory memory = make_binding(stage, 4096, {.exportable = UMSH_EXPORT_MEMFD});
    const umsh::Descriptor descriptor = exported(memory.get());
    const umsh_import_options options{sizeof options, UMSH_IMPORT_DESCRIPTOR, descriptor.get()};
    const auto imported = make<Memory>(umsh_import, stage.context, &options);
    *host_of(memory) = std::byte{9};
    EXPECT(*host_of(imported) == std::byte{9});
    return digest(imported.get());
}

unsigned import_dma_buf(const Stage &stage) {
    const umsh_import_options options{sizeof options, UMSH_IMPORT_DESCRIPTOR, stage.dma_buf};
    return hand_over(stage, make<Memory>(umsh_import, stage.context, &options));
}

unsigned dlpack(const Stage &stage) {
    constexpr auto drop = [](DLManagedTensor *tensor) { tensor->deleter(tensor); };
    using Tensor = std::unique_ptr<DLManagedTensor, decltype(drop)>;
    const auto tensor = make<Tensor>(umsh_dlpack_export, make_binding(stage, 4096).get(), nullptr);
    EXPECT(tensor->dl_tensor.shape[0] == 4096);
    return 0;
}

constexpr Operation all[] = {
    {"list", list, false},
    {"open", open, false},
    {"adopt", adopt},
    {"plan", plan},
    {"bind-system", bind_route<UMSH_ROUTE_SYSTEM>},
    {"bind-registered", bind_route<UMSH_ROUTE_REGISTERED>},
    {"bind-pinned", bind_route<UMSH_ROUTE_PINNED>},
    {"bind-host-vmm", bind_route<UMSH_ROUTE_HOST_VMM>},
    {"bind-managed", bind_route<UMSH_ROUTE_MANAGED>},
    {"bind-coarse-svm", bind_route<UMSH_ROUTE_COARSE_SVM>},
    {"bind-host-buffer", bind_route<UMSH_ROUTE_HOST_BUFFER>},
    {"bind-on-threads", bind_on_threads},
    {"reserve", reserve},
    {"policies", policies},
    {"release-later", release_later},
    {"signal", signal},
    {"queued-signals", queued_signals},
    {"guards", guards},
    {"tagged-channel", channel<UMSH_SLOTS_TAGGED>},
    {"plain-channel", channel<UMSH_SLOTS_PLAIN>},
    {"attach-signal", attach_signal},
    {"load-buffered", load<UMSH_LOAD_BUFFERED>},
    {"load-mapped", load<UMSH_LOAD_MAPPED>},
    {"load-direct", load<UMSH_LOAD_DIRECT>},
    {"bind-files", bind_files},
    {"map-file", map_file},
    {"import-address", import_address},
    {"export-and-import", export_and_import},
    {"import-dma-buf", import_dma_buf},
    {"dlpack", dlpack},
};

} // namespace

std::span<const Operation> operations() {
    return all;
}

} // namespace faults
