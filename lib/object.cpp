// SPDX-License-Identifier: Apache-2.0
#include "object.h"

#include <pthread.h>

namespace umsh {

std::atomic<uint32_t> process_generation{0};

namespace {

[[gnu::constructor]] void follow_forks() {
    pthread_atfork(nullptr, nullptr, [] { process_generation.fetch_add(1, std::memory_order_relaxed); });
}

bool known(Kind kind) {
    return kind >= Kind::context && kind <= Kind::channel;
}

} // namespace

void refuse_handle(const Object *object, const char *name) {
    if (object == nullptr)
        fail(UMSH_INVALID_ARGUMENT, "%s is null", name);
    if (known(object->kind()) && object->inherited())
        fail(UMSH_FORKED, "%s was inherited through fork(); only the parent can use it", name);
    fail(UMSH_INVALID_ARGUMENT, "%s is not a handle of the kind that this call takes", name);
}

const Object &checked_object(const umsh_object *handle) {
    const auto *object = static_cast<const Object *>(handle);
    if (object == nullptr || !known(object->kind()) || object->kind() < Kind::memory || object->inherited())
        refuse_handle(object, "object");
    return *object;
}

} // namespace umsh
