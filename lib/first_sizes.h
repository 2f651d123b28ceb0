// SPDX-License-Identifier: Apache-2.0
// The size that each public struct had in its first release. Never change one.
#pragma once

#include <cstddef>

// No caller was built against a shorter struct, so a smaller size is a slip, such as the size of a pointer.
template <typename Struct>
constexpr size_t umsh_first_size = 0;

#define UMSH_FIRST_SIZE(name, bytes)                                                                         \
    struct name;                                                                                             \
    template <>                                                                                              \
    inline constexpr size_t umsh_first_size<name> = (bytes)

UMSH_FIRST_SIZE(umsh_attach_options, 16);
UMSH_FIRST_SIZE(umsh_bind_options, 72);
UMSH_FIRST_SIZE(umsh_binding_report, 120);
UMSH_FIRST_SIZE(umsh_channel_options, 32);
UMSH_FIRST_SIZE(umsh_channel_report, 32);
UMSH_FIRST_SIZE(umsh_control_report, 32);
UMSH_FIRST_SIZE(umsh_cuda_report, 32);
UMSH_FIRST_SIZE(umsh_device_report, 328);
UMSH_FIRST_SIZE(umsh_dlpack_options, 48);
UMSH_FIRST_SIZE(umsh_extension_report, 544);
UMSH_FIRST_SIZE(umsh_file_range, 48);
UMSH_FIRST_SIZE(umsh_guard_options, 40);
UMSH_FIRST_SIZE(umsh_import_options, 80);
UMSH_FIRST_SIZE(umsh_load_options, 40);
UMSH_FIRST_SIZE(umsh_load_report, 304);
UMSH_FIRST_SIZE(umsh_map_options, 24);
UMSH_FIRST_SIZE(umsh_open_options, 72);
UMSH_FIRST_SIZE(umsh_opencl_report, 48);
UMSH_FIRST_SIZE(umsh_plan_report, 80);
UMSH_FIRST_SIZE(umsh_policy_report, 24);
UMSH_FIRST_SIZE(umsh_read_options, 16);
UMSH_FIRST_SIZE(umsh_signal_options, 24);
UMSH_FIRST_SIZE(umsh_usage_report, 48);
UMSH_FIRST_SIZE(umsh_write_options, 16);

#undef UMSH_FIRST_SIZE
