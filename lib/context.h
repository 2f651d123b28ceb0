// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include <umsh/context.h>

#include "backend.h"
#include "device/self_test.h"
#include "memory/pool.h"
#include "object.h"
#include "plan/route_choice.h"
#include "watcher.h"

struct umsh_context final : umsh::Object {
    static constexpr umsh::Kind handle_kind = umsh::Kind::context;

    umsh_context(std::unique_ptr<umsh::Device> opened, const umsh_open_options &given,
                 std::shared_ptr<umsh::Watcher> shared_watcher = nullptr);
    ~umsh_context() override;

    [[gnu::format(printf, 3, 4)]] void log(umsh_log_level level, const char *format, ...) const noexcept;

    const umsh_open_options options; // with its defaults filled in
    const std::unique_ptr<umsh::Device> device;
    umsh::SelfTest self_test;
    umsh::RouteCache routes;
    const std::shared_ptr<umsh::Watcher> watcher;
    std::atomic<uint64_t> seen_alive_ns{0}; // when a watch last polled the device
    umsh::Pool pool;                        // last: what awaits release may need all of the above
};
