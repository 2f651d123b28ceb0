// SPDX-License-Identifier: Apache-2.0
// Every sized struct, as an older, a newer and a careless caller would pass it.
#include <algorithm>
#include <functional>

#include <dlpack/dlpack.h>
#include <unistd.h>

#include "first_sizes.h"
#include "groups.h"

namespace faults {
namespace {

using namespace stand_in;

using Bytes = std::vector<unsigned char>;
using Call = std::function<umsh_status(void *)>;
constexpr size_t word = sizeof(size_t);
constexpr unsigned char junk = 0xee;

struct Row {
    const char *name;
    Bytes valid; // a whole struct
    Call call;
    bool is_report;
    size_t shortest; // that the call accepts
};

template <typename Struct, typename Use>
Row options_row(const char *name, Struct valid, Use use) {
    const auto *bytes = reinterpret_cast<const unsigned char *>(&valid);
    return {name, Bytes(bytes, bytes + sizeof valid),
            [use](void *given) { return use(static_cast<Struct *>(given)); }, false, umsh_first_size<Struct>};
}

template <typename Struct, typename Use>
Row report_row(const char *name, Use use) {
    return {name, Bytes(sizeof(Struct)), [use](void *given) { return use(static_cast<Struct *>(given)); },
            true, umsh_first_size<Struct>};
}

// In `call`, the struct is `given`.
#define REPORT(Struct, call) report_row<Struct>(#Struct, [&](auto *given) { return call; })
#define OPTIONS_FROM(Struct, valid, call)                                                                    \
    options_row<Struct>(#Struct, valid, [&](auto *given) { return call; })
#define OPTIONS(Struct, call) OPTIONS_FROM(Struct, {}, call)

// Makes an object and releases it.
template <typename Owner, typename Create, typename... Arguments>
umsh_status once(Create create, Arguments... arguments) {
    typename Owner::pointer handle = nullptr;
    const umsh_status status = create(arguments..., &handle);
    const Owner owner(handle);
    return status;
}

// The buffer has exactly the declared size, so that a sanitizer sees any access past it.
Bytes sized(const Row &row, size_t size, unsigned char fill) {
    Bytes bytes(size, fill);
    if (!row.is_report)
        std::copy_n(row.valid.begin(), std::min(size, row.valid.size()), bytes.begin());
    std::memcpy(bytes.data(), &size, word);
    return bytes;
}

void expect(const Row &row, Bytes &bytes, umsh_status expected, const char *words) {
    const umsh_status status = row.call(bytes.data());
    if (status != expected || (status != UMSH_OK && std::strstr(umsh_error_message(), words) == nullptr))
        fail_with("%s in %zu bytes gives %s: %s", row.name, bytes.size(), umsh_status_name(status),
                  umsh_error_message());
}

void check_absurd_sizes(const Row &row) {
    for (const size_t size :
         {size_t{0}, word - 1, word, row.shortest - word, row.valid.size() - 1, size_t{1} << 20U, SIZE_MAX}) {
        Bytes bytes = sized(row, row.valid.size(), junk);
        std::memcpy(bytes.data(), &size, word);
        const Bytes before = bytes;
        expect(row, bytes, UMSH_INVALID_ARGUMENT, "struct_size");
        assert_true(bytes == before);
    }
}

void check_options(const Row &row) {
    const size_t whole = row.valid.size();
    for (size_t size = row.shortest; size <= whole + 2 * word; size += word) {
        Bytes bytes = sized(row, size, 0);
        if (size < whole) // a field that was read all the same would be refused, or followed
            bytes.resize(whole, junk);
        expect(row, bytes, UMSH_OK, "");
    }
    for (size_t dirty = whole; dirty < whole + 2 * word; ++dirty) {
        Bytes bytes = sized(row, whole + 2 * word, 0);
        bytes[dirty] = 1;
        expect(row, bytes, UMSH_UNSUPPORTED, "struct_size");
    }
}

void check_report(const Row &row) {
    const size_t whole = row.valid.size();
    for (size_t size = row.shortest; size <= whole + 2 * word; size += word) {
        Bytes bytes = sized(row, size, junk);
        bytes.resize(size + word, junk);
        expect(row, bytes, UMSH_OK, "");
        assert_memory_equal(bytes.data(), &size, word);
        const Bytes junk_word(word, junk);
        for (size_t at = word; at < size; at += word)
            assert_memory_not_equal(&bytes[at], junk_word.data(), word);
        for (size_t at = whole; at < size; ++at)
            assert_int_equal(bytes[at], 0);
        assert_memory_equal(&bytes[size], junk_word.data(), word);
    }
}

umsh_status load_with_report(umsh_memory *memory, const char *path, umsh_load_report *report) {
    const umsh_load_options options{.struct_size = sizeof options, .report = report};
    return umsh_load_file(memory, 0, path, 0, 8, &options);
}

void every_struct_may_grow(const Model &model) {
    const Context opened = open_context({.allow_observed = 1});
    const Memory bound = make_binding(opened, 4096);
    umsh_context *context = opened.get();
    umsh_memory *memory = bound.get();
    const ScratchFile file(4096);
    const char *path = file.path.c_str();
    char byte = 0;

    const umsh_channel_options exportable{.struct_size = sizeof exportable, .exportable = 1};
    umsh_channel *channel = nullptr;
    int channel_fd = -1;
    assert_ok(umsh_channel_create(context, UMSH_TO_GPU, 8, &exportable, &channel));
    const Channel owned_channel(channel);
    assert_ok(umsh_export(channel, &channel_fd));
    const umsh_import_options import{.kind = UMSH_IMPORT_DESCRIPTOR, .fd = make_dma_buf(4096)};
    const umsh_file_range range{.memory = memory, .path = path, .length = 8};
    constexpr auto drop = [](DLManagedTensor *tensor) { tensor->deleter(tensor); };
    using Tensor = std::unique_ptr<DLManagedTensor, decltype(drop)>;

    std::vector<Row> rows{
        OPTIONS(umsh_open_options, once<Context>(umsh_open, given)),
        OPTIONS(umsh_bind_options, once<Memory>(umsh_bind, context, 1, given)),
        OPTIONS(umsh_bind_options, umsh_reserve(context, 1, 1, given)),
        OPTIONS(umsh_read_options, umsh_read(memory, 0, &byte, 1, given)),
        OPTIONS(umsh_write_options, umsh_write(memory, 0, &byte, 1, given)),
        OPTIONS(umsh_signal_options, once<Signal>(umsh_signal_create, context, UMSH_TO_GPU, given)),
        OPTIONS(umsh_guard_options, once<Token>(umsh_token_create, context, UMSH_CPU, given)),
        OPTIONS(umsh_guard_options, once<Mutex>(umsh_mutex_create, context, given)),
        OPTIONS(umsh_channel_options, once<Channel>(umsh_channel_create, context, UMSH_TO_GPU, 8, given)),
        OPTIONS(umsh_attach_options, once<Channel>(umsh_channel_attach, nullptr, channel_fd, given)),
        OPTIONS(umsh_load_options, umsh_load_file(memory, 0, path, 0, 8, given)),
        OPTIONS(umsh_dlpack_options, once<Tensor>(umsh_dlpack_export, memory, given)),
        OPTIONS_FROM(umsh_import_options, import, once<Memory>(umsh_import, context, given)),
        OPTIONS_FROM(umsh_file_range, range, umsh_load_files(given, 1, nullptr)),
        REPORT(umsh_device_report, umsh_device_info(0, given)),
        REPORT(umsh_device_report, umsh_context_info(context, given)),
        REPORT(umsh_binding_report, umsh_binding_info(memory, given)),
        REPORT(umsh_usage_report, umsh_usage_info(context, given)),
        REPORT(umsh_plan_report, umsh_plan(context, nullptr, given)),
        REPORT(umsh_plan_report, umsh_platform_plan(UMSH_PLATFORM_ORIN, 0, nullptr, given)),
        REPORT(umsh_policy_report, umsh_read_policy(memory, UMSH_CPU, UMSH_READ_DEFAULT, given)),
        REPORT(umsh_policy_report, umsh_write_policy(memory, UMSH_GPU, UMSH_WRITE_DEFAULT, given)),
        REPORT(umsh_control_report, umsh_control_info(context, UMSH_CONTROL_TOKEN, given)),
        REPORT(umsh_channel_report, umsh_channel_info(channel, given)),
        REPORT(umsh_extension_report, umsh_extension_info(context, UMSH_EXTENSION_PAGES, given)),
        REPORT(umsh_load_report, load_with_report(memory, path, given)),
    };
    if (model.cuda.driver_version != 0) {
        rows.push_back(REPORT(umsh_cuda_report, umsh_cuda_info(context, given)));
        rows.push_back(OPTIONS(umsh_map_options, once<Memory>(umsh_map_file, context, path, 0, 8, given)));
    } else {
        rows.push_back(REPORT(umsh_opencl_report, umsh_opencl_info(context, given)));
    }
    for (const Row &row : rows) {
        check_absurd_sizes(row);
        row.is_report ? check_report(row) : check_options(row);
    }
    close(channel_fd);
    close(import.fd);
}

} // namespace

std::vector<Case> struct_cases() {
    return {STAND_IN_CASE(every_struct_may_grow, {"lunar-lake", "spark"})};
}

} // namespace faults
