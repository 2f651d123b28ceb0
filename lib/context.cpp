// SPDX-License-Identifier: Apache-2.0
#include "context.h"

#include <cstdarg>
#include <cstdio>

namespace {

umsh_open_options with_defaults(umsh_open_options options) {
    options.device = nullptr; // the caller's string does not outlive umsh_open()
    if (options.spin_ns == 0)
        options.spin_ns = 200'000;
    if (options.pool_limit == 0)
        options.pool_limit = 256U << 20U;
    return options;
}

} // namespace

umsh_context::umsh_context(std::unique_ptr<umsh::Device> opened, const umsh_open_options &given,
                           std::shared_ptr<umsh::Watcher> shared_watcher)
    : Object(handle_kind), options(with_defaults(given)), device(std::move(opened)),
      watcher(shared_watcher ? std::move(shared_watcher) : std::make_shared<umsh::Watcher>(options.spin_ns)),
      pool(*this, *device, options.pool_limit) {}

umsh_context::~umsh_context() {
    pool.depot.shut_down();
}

void umsh_context::log(umsh_log_level level, const char *format, ...) const noexcept {
    if (options.log == nullptr)
        return;
    umsh::Message message;
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(message.data(), message.size(), format, arguments);
    va_end(arguments);
    options.log(options.log_data, level, message.data());
}

void umsh_close(umsh_context *context) {
    if (context != nullptr && !context->inherited())
        context->pool.close();
    umsh::release_handle(context);
}
