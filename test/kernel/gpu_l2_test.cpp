// SPDX-License-Identifier: Apache-2.0
// The GPU L2 operations, on stand-ins for the GPUs and their kernel drivers.
// These check bytes at the offsets that the drivers publish, and share no declaration with the library.
#include <cerrno>
#include <vector>

#include "context.h"
#include "stand_in.h"

#include "check.h"

namespace {

// A GPU that can only describe itself.
class Gpu final : public umsh::Device {
public:
    explicit Gpu(umsh::DeviceFacts facts) : facts_(std::move(facts)) {}

    const umsh::DeviceFacts &facts() const override { return facts_; }
    const umsh::RouteFacts &route(umsh_route) const override { return no_route_; }
    std::unique_ptr<umsh::Mapping> map(const umsh::MapRequest &) override { std::abort(); }
    std::unique_ptr<umsh::Fence> fence(umsh_queue) override { std::abort(); }
    std::unique_ptr<umsh::Fence> fence_of_event(umsh_event) override { std::abort(); }
    std::unique_ptr<umsh::Gate> gate(umsh_queue) override { std::abort(); }
    std::unique_ptr<umsh::OwnLine> own_line() override { std::abort(); }
    void poll() override {}
    umsh_queue private_queue() const override { return nullptr; }
    std::unique_ptr<umsh::TimedFence> launch_self_test(umsh::Mapping &) override { std::abort(); }
    umsh_cuda_report cuda() const override { std::abort(); }
    umsh_opencl_report opencl() const override { std::abort(); }

private:
    umsh::DeviceFacts facts_;
    umsh::RouteFacts no_route_{.refusal = "a stand-in"};
};

umsh_context *open_gpu(umsh_device_kind kind, uint32_t architecture) {
    return new umsh_context(std::make_unique<Gpu>(umsh::DeviceFacts{.id = "cuda:0",
                                                                    .backend = UMSH_BACKEND_CUDA,
                                                                    .kind = kind,
                                                                    .architecture = architecture,
                                                                    .host_page_tables = architecture != 87}),
                            {});
}

template <typename Field>
Field &at(void *request, size_t offset) {
    return *reinterpret_cast<Field *>(static_cast<char *>(request) + offset);
}

struct Driver {
    std::vector<uint32_t> flushes; // the flags of each
    std::vector<int> errors;       // for the next calls, last first
    uint32_t flush_status = 0;
    std::map<uint32_t, uint32_t> object_of_class;

    int nvgpu(unsigned long command, void *request) {
        assert_int_equal(command, 0xc005470c);
        assert_memory_equal(&at<char>(request, 1), "\0\0\0", 4);
        flushes.push_back(at<uint8_t>(request, 0));
        return 0;
    }

    void allocate(void *request) {
        const uint32_t kind = at<uint32_t>(request, 12);
        if (kind == 0x41) {
            assert_int_equal(at<uint64_t>(request, 0), 0);
            at<uint32_t>(request, 8) = 0xc1d00042; // the driver names clients
        } else {
            assert_true(kind == 0x80 || kind == 0x2080);
            assert_int_equal(at<uint32_t>(request, 0), object_of_class.at(0x41));
            assert_int_equal(at<uint32_t>(request, 4), object_of_class.at(kind == 0x80 ? 0x41 : 0x80));
            assert_int_equal(at<uint32_t>(at<void *>(request, 16), 0), 0);
            assert_int_equal(at<uint32_t>(request, 24), kind == 0x80 ? 56 : 4);
        }
        for (const auto &[other, object] : object_of_class)
            assert_int_not_equal(at<uint32_t>(request, 8), object);
        object_of_class[kind] = at<uint32_t>(request, 8);
    }

    int resource_manager(unsigned long command, void *request) {
        if (command == 0xc020462b) {
            allocate(request);
            return 0;
        }
        assert_int_equal(command, 0xc020462a);
        assert_int_equal(at<uint32_t>(request, 0), object_of_class.at(0x41));
        assert_int_equal(at<uint32_t>(request, 4), object_of_class.at(0x2080));
        assert_int_equal(at<uint32_t>(request, 8), 0x2080130e);
        assert_int_equal(at<uint32_t>(request, 24), 4024);
        assert_int_equal(at<uint32_t>(at<void *>(request, 16), 4000), 0); // no addresses
        flushes.push_back(at<uint32_t>(at<void *>(request, 16), 4016));
        at<uint32_t>(request, 28) = flush_status;
        return 0;
    }

    test::Node node(bool orin) {
        return {0, [this, orin](unsigned long command, void *request) {
                    if (errors.empty())
                        return orin ? nvgpu(command, request) : resource_manager(command, request);
                    const int error = errors.back();
                    errors.pop_back();
                    return -error;
                }};
    }
};

bool orin = false;

const char *node_path() {
    return orin ? "/dev/nvgpu/igpu0/ctrl" : "/dev/nvidiactl";
}

void sends_the_drivers_own_calls(void **state) {
    for (const char *path : {node_path(), orin ? "/dev/nvhost-ctrl-gpu" : node_path()}) {
        Driver driver;
        const test::StandInNodes nodes({{path, driver.node(orin)}});
        umsh_gpu_l2 *l2 = nullptr;
        assert_ok(umsh_gpu_l2_open(test::context_of(state), &l2));
        assert_true(driver.flushes.empty());
        assert_ok(umsh_gpu_l2_clean(l2));
        assert_ok(umsh_gpu_l2_clean_invalidate(l2));
        assert_true((driver.flushes == (orin ? std::vector{0x5U, 0x7U} : std::vector{0x35U, 0x3dU})));
        umsh_gpu_l2_close(l2);
        assert_int_equal(test::StandInNodes::open_count(), 0);
    }
}

void asking_sends_nothing(void **state) {
    Driver driver;
    const test::StandInNodes nodes({{node_path(), driver.node(orin)}});
    umsh_extension_report report{sizeof report};
    assert_ok(umsh_extension_info(test::context_of(state), UMSH_EXTENSION_GPU_L2, &report));
    assert_true(report.available);
    assert_true(driver.flushes.empty() && driver.object_of_class.empty());
    assert_int_equal(test::StandInNodes::open_count(), 0);
}

void the_drivers_failures_are_reported(void **state) {
    Driver driver;
    const test::StandInNodes nodes({{node_path(), driver.node(orin)}});
    umsh_gpu_l2 *l2 = nullptr;
    if (!orin) {
        driver.errors = {EPERM};
        assert_fails(umsh_gpu_l2_open(test::context_of(state), &l2), UMSH_DRIVER_ERROR, "create a client");
        assert_int_equal(test::StandInNodes::open_count(), 0);
    }
    assert_ok(umsh_gpu_l2_open(test::context_of(state), &l2));
    driver.errors = {EINTR, ETIMEDOUT, ENOTTY};
    assert_fails(umsh_gpu_l2_clean(l2), UMSH_UNSUPPORTED, "has no call to flush L2");
    assert_fails(umsh_gpu_l2_clean(l2), UMSH_DRIVER_ERROR, "errno 110");
    assert_ok(umsh_gpu_l2_clean(l2));
    assert_int_equal(driver.flushes.size(), 1);
    if (!orin) {
        driver.flush_status = 0x56;
        assert_fails(umsh_gpu_l2_clean(l2), UMSH_DRIVER_ERROR, "NV_STATUS 0x56");
    }
    umsh_gpu_l2_close(l2);
}

void an_unreachable_node_is_named(void **state) {
    for (const int error : {ENOENT, EACCES}) {
        const test::StandInNodes nodes({{node_path(), {error}}});
        umsh_gpu_l2 *l2 = nullptr;
        assert_fails(umsh_gpu_l2_open(test::context_of(state), &l2), UMSH_UNSUPPORTED, node_path());
    }
}

void other_gpus_are_refused(void **) {
    Driver driver;
    const test::StandInNodes nodes({{node_path(), driver.node(orin)}});
    constexpr uint32_t thor = 110;
    for (umsh_context *context :
         {open_gpu(UMSH_DEVICE_DISCRETE, orin ? 87 : 121), open_gpu(UMSH_DEVICE_INTEGRATED, thor)}) {
        umsh_gpu_l2 *l2 = nullptr;
        assert_fails(umsh_gpu_l2_open(context, &l2), UMSH_UNSUPPORTED, "integrated GPUs of Orin and GB10");
        umsh_close(context);
    }
}

template <bool as_orin>
int open_integrated(void **state) {
    orin = as_orin;
    *state = open_gpu(UMSH_DEVICE_INTEGRATED, orin ? 87 : 121);
    return 0;
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(sends_the_drivers_own_calls),
        cmocka_unit_test(asking_sends_nothing),
        cmocka_unit_test(the_drivers_failures_are_reported),
        cmocka_unit_test(an_unreachable_node_is_named),
        cmocka_unit_test(other_gpus_are_refused),
    };
    return cmocka_run_group_tests_name("Orin", tests, open_integrated<true>, test::close_context) +
           cmocka_run_group_tests_name("GB10", tests, open_integrated<false>, test::close_context);
}
