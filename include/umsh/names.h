/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Short names for the values in reports. Each call returns a static string, and "unknown" for a value
 * outside its enumeration.
 */
#ifndef UMSH_NAMES_H
#define UMSH_NAMES_H

#include <umsh/memory.h>

/** Such as "lunar-lake": the spelling of the build option `platform`. */
UMSH_API const char *umsh_platform_name(umsh_platform platform);

/** Such as "host-vmm". */
UMSH_API const char *umsh_route_name(umsh_route route);

/** Such as "2 MiB". */
UMSH_API const char *umsh_page_size_name(umsh_page_size page_size);

/** Such as "write-combined". */
UMSH_API const char *umsh_cpu_cache_name(umsh_cpu_cache cpu_cache);

/** Such as "uncached". */
UMSH_API const char *umsh_gpu_cache_name(umsh_gpu_cache gpu_cache);

/** Such as "one-way". */
UMSH_API const char *umsh_coherency_name(umsh_coherency coherency);

/** Such as "guaranteed". */
UMSH_API const char *umsh_evidence_name(umsh_evidence evidence);

/** Such as "running kernel". */
UMSH_API const char *umsh_scope_name(umsh_scope scope);

/** Such as "read back". */
UMSH_API const char *umsh_source_name(umsh_source source);

/** "yes", "no" or "unverified". */
UMSH_API const char *umsh_backing_name(umsh_backing backing);

/** Such as "after-invalidate". */
UMSH_API const char *umsh_read_mode_name(umsh_read_mode mode);

/** Such as "then-flush". */
UMSH_API const char *umsh_write_mode_name(umsh_write_mode mode);

#endif
