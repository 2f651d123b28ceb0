// SPDX-License-Identifier: Apache-2.0
// Asking for a plan or a policy, against the vendor queries from which a user would work one out.
#include <umsh/plan.h>
#include <umsh/policy.h>

#include "harness/row.h"
#include "launch/vendor.h"

namespace bench {
namespace {

template <typename Query>
Timing time_query(const Row &row, Query &&query) {
    return measure_batches(row.pick(2000, 50), 100, query);
}

void time_vendor_queries(Row &row) {
    row.unit = nanoseconds;
#ifdef HAVE_CUDA
    if (row.on_cuda()) {
        const CUdevice device = launch::enter_cuda(row.context);
        const auto query = [&] {
            int value = 0;
            for (const auto attribute :
                 {CU_DEVICE_ATTRIBUTE_INTEGRATED, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,
                  CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS})
                CUDA_CALL(cuDeviceGetAttribute, &value, attribute, device);
        };
        row.baseline = {"3 of cuDeviceGetAttribute", time_query(row, query)};
    }
#endif
#ifdef HAVE_OPENCL
    if (!row.on_cuda()) {
        cl_device_id device = launch::opencl_of(row.context).device;
        const auto query = [&] {
            cl_bitfield value = 0;
            for (const cl_device_info attribute : {CL_DEVICE_TYPE, CL_DEVICE_SVM_CAPABILITIES})
                clGetDeviceInfo(device, attribute, sizeof value, &value, nullptr);
        };
        row.baseline = {"2 of clGetDeviceInfo", time_query(row, query)};
    }
#endif
}

void time_plan(Row &row) {
    umsh_plan_report plan{sizeof plan};
    row.result = time_query(row, [&] { check(umsh_plan(row.context, nullptr, &plan)); });
    time_vendor_queries(row);

    umsh_binding_report binding{sizeof binding};
    check(umsh_binding_info(launch::bind(row.context, 4096).get(), &binding));
    require(binding.route == plan.route && binding.scope == plan.scope, "a binding differs from its plan");
}

void time_policy(Row &row) {
    const auto memory = launch::bind(row.context, 4096);
    umsh_policy_report policy{sizeof policy};
    row.result =
        time_query(row, [&] { check(umsh_read_policy(memory.get(), UMSH_GPU, UMSH_READ_DEFAULT, &policy)); });
    time_vendor_queries(row);
    require(policy.evidence >= UMSH_EVIDENCE_OBSERVED, "the default policy has no evidence");
}

const Rows rows([] {
    add("query/plan", time_plan);
    add("query/policy", time_policy);
});

} // namespace
} // namespace bench
