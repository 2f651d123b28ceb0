// SPDX-License-Identifier: Apache-2.0
#include <umsh/names.h>

#include <initializer_list>

namespace {

const char *name_of(unsigned value, std::initializer_list<const char *> names) {
    return value < names.size() ? names.begin()[value] : "unknown";
}

} // namespace

const char *umsh_platform_name(umsh_platform platform) {
    return name_of(platform, {"unknown", "generic-opencl", "generic-cuda", "raptor-lake", "meteor-lake",
                              "arrow-lake", "lunar-lake", "orin", "spark"});
}

const char *umsh_route_name(umsh_route route) {
    return name_of(route, {"default", "system", "registered", "pinned", "host-vmm", "managed", "fine-svm",
                           "coarse-svm", "host-buffer", "dma-buf"});
}

const char *umsh_page_size_name(umsh_page_size page_size) {
    return name_of(page_size, {"default", "base", "2 MiB", "1 GiB"});
}

const char *umsh_cpu_cache_name(umsh_cpu_cache cpu_cache) {
    return name_of(cpu_cache, {"default", "write-back", "write-combined", "uncached"});
}

const char *umsh_gpu_cache_name(umsh_gpu_cache gpu_cache) {
    return name_of(gpu_cache, {"default", "cached", "uncached"});
}

const char *umsh_coherency_name(umsh_coherency coherency) {
    return name_of(coherency, {"default", "none", "one-way", "two-way"});
}

const char *umsh_evidence_name(umsh_evidence evidence) {
    return name_of(evidence, {"unsupported", "hint", "observed", "guaranteed"});
}

const char *umsh_scope_name(umsh_scope scope) {
    return name_of(scope, {"default", "kernel boundary", "running kernel"});
}

const char *umsh_source_name(umsh_source source) {
    return name_of(source, {"unknown", "expected", "documented", "read back"});
}

const char *umsh_backing_name(umsh_backing backing) {
    return name_of(backing, {"unverified", "yes", "no"});
}

const char *umsh_read_mode_name(umsh_read_mode mode) {
    return name_of(mode, {"default", "alone", "after-invalidate", "bypass"});
}

const char *umsh_write_mode_name(umsh_write_mode mode) {
    return name_of(mode, {"default", "alone", "then-flush", "bypass"});
}
