// SPDX-License-Identifier: Apache-2.0
#include "side_context.h"

#include <map>
#include <mutex>

#include "error.h"

namespace umsh::cuda {

SideContext::SideContext(CUdevice device) {
    const Driver::OwnContexts &calls = driver().own_contexts;
    check(calls.create(&context_, CU_CTX_MAP_HOST, device), "cuCtxCreate");
    // What it sets aside for kernels is most of its memory. A limit that stays costs only that.
    for (const CUlimit limit : {CU_LIMIT_STACK_SIZE, CU_LIMIT_PRINTF_FIFO_SIZE, CU_LIMIT_MALLOC_HEAP_SIZE})
        calls.set_limit(limit, 0);
    CUcontext popped = nullptr;
    driver().cuCtxPopCurrent(&popped);
}

SideContext::~SideContext() {
    driver().own_contexts.destroy(context_);
}

std::shared_ptr<const SideContext> side_context_of(CUdevice device, const std::function<bool()> &may_test,
                                                   const std::function<bool(CUcontext)> &test) {
    struct Record {
        std::weak_ptr<const SideContext> context;
        bool failed = false;
    };
    static std::mutex mutex;
    static std::map<CUdevice, Record> records;
    const std::lock_guard lock(mutex);
    Record &record = records[device];
    std::shared_ptr<const SideContext> side = record.context.lock();
    if (side != nullptr || record.failed || driver().own_contexts.create == nullptr)
        return side;
    try {
        if (!may_test())
            return nullptr;
        side = std::make_shared<const SideContext>(device);
        record.failed = !test(side->get());
    } catch (const Error &error) { // as in the exclusive compute mode, or with the device's memory full
        if (error.status == UMSH_DEVICE_LOST)
            throw;
        return nullptr;
    }
    if (record.failed)
        return nullptr;
    record.context = side;
    return side;
}

} // namespace umsh::cuda
