// SPDX-License-Identifier: Apache-2.0
// Control objects in memfds. A peer can rewrite all of one at any time, so each process works from its own
// checked copy of the descriptor, and the protocols mask every index.
#include "attach.h"

#include <cinttypes>
#include <cstring>

#include <umsh/device/slots.h>

#include "arguments.h"
#include "control/objects.h"
#include "memfd.h"
#include "no_device.h"
#include "peers.h"
#include "shared_pages.h"

namespace umsh {
namespace {

size_t mapped_size(const umsh_descriptor &descriptor) {
    return round_up(umsh_layout_size(&descriptor), base_page());
}

// `memfd` is large enough for `descriptor`.
ControlMemory map_control(umsh_context &context, Descriptor memfd, umsh_descriptor descriptor,
                          umsh_scope scope, Peers::Seat seat, bool exclusive) {
    auto pages = std::make_unique<SharedPages>(
        choose_shared_route(context, {.purpose = {.scope = scope}, .control = true}));
    pages->descriptor = std::move(memfd);
    const int fd = pages->export_fd = pages->descriptor.get();
    pages->zeroed = seat == Peers::Seat::creator;
    descriptor.poll_ns = pages->choice.poll_ns;
    descriptor.wait_limit_ns = pages->choice.wait_limit_ns;

    // An OpenCL kernel reads the descriptor through its argument, so that must point at private memory.
    const bool detached = context.device->facts().backend == UMSH_BACKEND_OPENCL;
    const size_t preface = detached ? base_page() : 0;
    const size_t copy_bytes = detached ? UMSH_PAGE : 0;
    if (detached)
        pages->map_after_private_page(fd, mapped_size(descriptor));
    else
        pages->map(fd, 0, mapped_size(descriptor), 0);
    fault_in_foreign(*pages);
    std::byte *shared = pages->address + preface;
    if (seat == Peers::Seat::creator)
        std::memcpy(shared, &descriptor, sizeof descriptor);
    if (detached) {
        umsh_descriptor copy = descriptor;
        copy.flags |= UMSH_LAYOUT_DETACHED;
        std::memcpy(shared - copy_bytes, &copy, sizeof copy);
    }

    ControlMemory memory{bind_shared(context, std::move(pages), preface - copy_bytes,
                                     copy_bytes + umsh_layout_size(&descriptor)),
                         descriptor, reinterpret_cast<uint64_t *>(shared)};
    memory.peers = std::make_unique<Peers>(fd, memory.shared, seat, exclusive);
    return memory;
}

const char *kind_name(uint32_t kind) {
    return kind == UMSH_LAYOUT_SIGNAL ? "signal" : "channel";
}

void check_geometry(const umsh_descriptor &found) {
    const bool channel = found.kind == UMSH_LAYOUT_CHANNEL;
    const uint32_t known_flags =
        UMSH_LAYOUT_GPU_LEADS | (channel ? UMSH_LAYOUT_TAGGED | UMSH_LAYOUT_SINGLE_SENDER : 0);
    const bool sizes_fit = channel ? found.message_size != 0 && found.message_size <= UMSH_MAX_MESSAGE &&
                                         found.capacity_log2 <= UMSH_MAX_CAPACITY_LOG2
                                   : found.message_size == 0 && found.capacity_log2 == 0;
    if ((found.flags & ~known_flags) != 0 || !sizes_fit)
        fail(UMSH_BAD_LAYOUT, "the %s's header is corrupt: flags %#x, 2^%u messages of %u bytes",
             kind_name(found.kind), found.flags, found.capacity_log2, found.message_size);
}

umsh_descriptor read_descriptor(int memfd, uint32_t kind) {
    const DescriptorFacts facts = inspect_descriptor(memfd);
    if (facts.type == DescriptorFacts::Type::unsealed_memfd)
        fail(UMSH_BAD_LAYOUT, "the descriptor is not sealed against shrinking, as one from umsh_export() is");
    // A hole punched in huge pages can raise SIGBUS.
    if (facts.type != DescriptorFacts::Type::memfd || facts.page != base_page())
        fail(UMSH_BAD_LAYOUT, "the descriptor is not a memfd from umsh_export()");
    umsh_descriptor found{};
    if (facts.size < sizeof found)
        fail(UMSH_BAD_LAYOUT, "the memfd is truncated: its %" PRIu64 " bytes give no header", facts.size);
    if (TEMP_FAILURE_RETRY(pread(memfd, &found, sizeof found, 0)) < 0)
        fail_errno("cannot read the memfd's header");
    if (found.version != UMSH_LAYOUT_VERSION && found.kind == kind)
        fail(UMSH_BAD_LAYOUT, "the memfd has layout version %u, but this library has %u", found.version,
             UMSH_LAYOUT_VERSION);
    if (found.kind != kind)
        fail(UMSH_BAD_LAYOUT, "the memfd holds no %s: its kind is %#x", kind_name(kind), found.kind);
    check_geometry(found);
    if (umsh_layout_size(&found) > facts.size)
        fail(UMSH_BAD_LAYOUT,
             "the memfd is truncated: it has %" PRIu64 " bytes, and its header needs %" PRIu64, facts.size,
             umsh_layout_size(&found));
    return found;
}

bool takes_one_process(const umsh_endpoint &end, bool has_kernels) {
    if (end.descriptor.kind == UMSH_LAYOUT_SIGNAL)
        return umsh_leads(&end);
    // Several senders settle their claims with atomics, which a kernel's are not against a CPU's.
    return !umsh_leads(&end) || umsh_has(&end, UMSH_LAYOUT_SINGLE_SENDER) ||
           (end.side == UMSH_GPU && has_kernels);
}

// Takes back the slots that the end's last process had on loan, where its count says how far it got.
void resume_from_count(umsh_endpoint end) {
    if (umsh_leads(&end) &&
        (umsh_has(&end, UMSH_LAYOUT_TAGGED) || !umsh_has(&end, UMSH_LAYOUT_SINGLE_SENDER)))
        return;
    umsh_endpoint_resume(&end);
    const auto count = static_cast<uint32_t>(umsh_port_load(umsh_our(&end, UMSH_LINE_COUNT)));
    umsh_ring_settle(&end, count);
    umsh_endpoint_save(&end, umsh_claim(count, count) | (end.state & UMSH_CLAIM_SEALED));
}

template <typename Handle>
umsh_status attach(umsh_context *given, int fd, const umsh_attach_options *given_options, Handle **handle,
                   uint32_t kind) {
    return guard([&] {
        Handle *&result = output(handle, kind_name(kind));
        const OptionalContext context(given);
        const umsh_attach_options options = read_options(given_options);
        check_value(options.side, UMSH_CPU, UMSH_GPU, "options->side");
        const umsh_scope scope = control_scope(options.scope);

        Descriptor memfd = duplicate(fd);
        const umsh_endpoint end{.descriptor = read_descriptor(memfd.get(), kind), .side = options.side};
        ControlMemory memory =
            map_control(*context, std::move(memfd), end.descriptor, scope,
                        options.side == UMSH_CPU ? Peers::Seat::cpu_end : Peers::Seat::gpu_end,
                        takes_one_process(end, has_device(*context)));
        memory.side = options.side;
        memory.attached = true;
        result = new Handle(std::move(memory));
        if (kind == UMSH_LAYOUT_CHANNEL)
            resume_from_count(result->endpoint());
        if (options.side == result->awaited_by(UMSH_GPU))
            result->tell_kernels(false);
    });
}

} // namespace

ControlMemory create_exportable_control(umsh_context &context, const umsh_descriptor &descriptor,
                                        umsh_scope scope) {
    return map_control(context, create_memfd(mapped_size(descriptor), UMSH_PAGES_DEFAULT), descriptor, scope,
                       Peers::Seat::creator, false);
}

} // namespace umsh

umsh_status umsh_signal_attach(umsh_context *context, int fd, const umsh_attach_options *options,
                               umsh_signal **signal) {
    return umsh::attach(context, fd, options, signal, UMSH_LAYOUT_SIGNAL);
}

umsh_status umsh_channel_attach(umsh_context *context, int fd, const umsh_attach_options *options,
                                umsh_channel **channel) {
    return umsh::attach(context, fd, options, channel, UMSH_LAYOUT_CHANNEL);
}
