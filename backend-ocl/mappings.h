// SPDX-License-Identifier: Apache-2.0
// How each OpenCL route maps memory.
#pragma once

#include <memory>

#include "survey.h"

namespace umsh::ocl {

// An open device. It outlives its mappings.
struct Session {
    Survey survey;
    cl_device_id device = nullptr;
    Context context;
    Queue user_queue;
    Queue private_queue;

    // The context's own queue for null. Refuses a queue of another context.
    cl_command_queue resolve(umsh_queue queue) const;
};

std::unique_ptr<Mapping> map_route(const Session &session, const MapRequest &request);

} // namespace umsh::ocl
