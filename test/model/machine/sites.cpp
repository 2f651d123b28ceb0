// SPDX-License-Identifier: Apache-2.0
#include "sites.h"

#include <algorithm>

namespace model {

const Call *removal = nullptr;
std::set<Call> *calls = nullptr;

bool meet_site(Order operation, const void *caller) {
    if (calls != nullptr)
        calls->insert({operation, call_path(caller)});
    if (removal == nullptr || removal->operation != operation)
        return false;
    const CallPath &site = removal->path;
    return std::equal(site.begin(), std::find(site.begin(), site.end(), nullptr), call_path(caller).begin());
}

const char *name_of(Order operation) {
    static constexpr const char *names[] = {"acquire",     "release", "seq_cst",    "own_acquire",
                                            "own_release", "flush",   "invalidate", "sync"};
    return names[static_cast<size_t>(operation)];
}

} // namespace model
