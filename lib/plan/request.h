// SPDX-License-Identifier: Apache-2.0
// The ways in which a request for a plan fails.
#pragma once

#include <string>

#include <umsh/plan_rules.h>

namespace umsh {

// Fails with UMSH_INVALID_ARGUMENT on a value outside its enumeration.
void check_request(const plan::Request &request);

// Fails with UMSH_UNSUPPORTED on a mode that a memfd's pages cannot have.
void check_memfd_cache(umsh_cpu_cache cpu_cache);

// Fails with UMSH_UNSUPPORTED, naming the part that `refusal` found missing.
[[noreturn]] void refuse(umsh_platform platform, const plan::Request &request, const plan::Plan &refusal,
                         const std::string &remedy = {});

} // namespace umsh
