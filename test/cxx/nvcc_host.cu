// SPDX-License-Identifier: Apache-2.0
// The wrapper in nvcc's host code, beside the kernels' calls of the same names. It is only compiled.
#include <umsh/device/kernel.h>
#include <umsh/umsh.hpp>

using namespace std::chrono_literals;

constexpr auto plan = umsh::static_plan<umsh::Platform::orin, umsh::Scope::running_kernel>();

template <umsh_read_mode mode>
__global__ void send_first(umsh_handle handle, const uint64_t *words) {
    umsh_endpoint channel = umsh_attach(handle, umsh_thread());
    uint64_t word;
    umsh_read(umsh_thread(), words, &word, sizeof word, mode);
    umsh_send(&channel, &word, sizeof word, UMSH_SECOND);
}

uint64_t first_word(const umsh::Context &context, const std::string &path) {
    auto memory = UMSH_CHECK(plan.bind(context, 64));
    UMSH_CHECK(umsh::load_file(memory, 0, path));
    auto mutex = UMSH_CHECK(umsh::Mutex::create(context, {{}, &memory}));
    {
        const std::scoped_lock lock(mutex);
        UMSH_CHECK(memory.view<uint64_t>())[0] += 1;
    }
    auto words = UMSH_CHECK(umsh::Receiver<uint64_t>::create(context));
    const cudaStream_t stream = UMSH_CHECK(umsh::cuda_info(context)).stream;
    UMSH_CHECK(memory.hand_to_gpu(stream));
    send_first<umsh::to_c(plan.gpu_read)><<<1, 1, 0, stream>>>(UMSH_CHECK(umsh::cuda_handle(words)),
                                                               UMSH_CHECK(memory.device_pointer<uint64_t>()));
    const uint64_t word = UMSH_CHECK(words.receive(std::chrono::steady_clock::now() + 1.5s));
    UMSH_CHECK(words.destroy_after(stream));
    UMSH_CHECK(memory.destroy_after(stream));
    return word;
}
