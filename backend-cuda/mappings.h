// SPDX-License-Identifier: Apache-2.0
// How each CUDA route maps memory.
#pragma once

#include <memory>

#include "survey.h"

namespace umsh::cuda {

// `context` must be current. Own pages are registered in `registrar`, which may be the same.
std::unique_ptr<Mapping> map_route(CUcontext context, CUcontext registrar, const Survey &survey,
                                   const MapRequest &request);

} // namespace umsh::cuda
