// SPDX-License-Identifier: Apache-2.0
#include <umsh/extensions.h>

#include "arguments.h"
#include "context.h"
#include "l2_drivers.h"

struct umsh_gpu_l2 final : umsh::Object {
    static constexpr umsh::Kind handle_kind = umsh::Kind::gpu_l2;

    explicit umsh_gpu_l2(umsh_context &owner)
        : Object(handle_kind), context(owner), driver(umsh::connect_l2_driver(owner.device->facts())) {}

    const umsh::Ref<umsh_context> context; // the driver serves only a process that has the GPU open
    const std::unique_ptr<umsh::L2Driver> driver;
};

umsh_status umsh_gpu_l2_open(umsh_context *context, umsh_gpu_l2 **l2) {
    return umsh::guard([&] {
        umsh_gpu_l2 *&opened = umsh::output(l2, "l2");
        opened = new umsh_gpu_l2(umsh::checked(context, "context"));
    });
}

void umsh_gpu_l2_close(umsh_gpu_l2 *l2) {
    umsh::release_handle(l2);
}

umsh_status umsh_gpu_l2_clean(umsh_gpu_l2 *l2) {
    return umsh::guard([&] { umsh::checked(l2, "l2").driver->clean(false); });
}

umsh_status umsh_gpu_l2_clean_invalidate(umsh_gpu_l2 *l2) {
    return umsh::guard([&] { umsh::checked(l2, "l2").driver->clean(true); });
}
