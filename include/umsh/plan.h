/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * Plans: from what memory is for to a binding and both sides' policies. umsh/plan_rules.h gives the same
 * answers at compile time.
 */
#ifndef UMSH_PLAN_H
#define UMSH_PLAN_H

#include <umsh/memory.h>

/** How to share memory for one purpose. Its strings live as long as the context, or else are static. */
typedef struct umsh_plan_report {
    size_t struct_size;            /**< `sizeof` this struct. */
    umsh_platform platform;        /**< The profile that was used. */
    umsh_route route;              /**< How the memory is allocated and mapped. */
    umsh_attributes attributes;    /**< How it is mapped. A field left at its default is unknown. */
    umsh_scope scope;              /**< The scope that the modes below serve. */
    umsh_evidence evidence;        /**< For that scope. */
    umsh_read_mode cpu_read;       /**< How the CPU reads. umsh_read() does so by default. */
    umsh_write_mode cpu_write;     /**< How the CPU writes. umsh_write() does so by default. */
    umsh_read_mode gpu_read;       /**< The mode to pass to umsh_read() in a kernel. */
    umsh_write_mode gpu_write;     /**< The mode to pass to umsh_write() in a kernel. */
    const char *scope_limit;       /**< Why a running kernel cannot share it, or "". */
    const char *advice;            /**< Why a staged copy would beat sharing, or "" if it would not. */
    uint64_t kernel_wait_limit_ns; /**< A kernel's wait times out after this long at the latest. */
} umsh_plan_report;

/**
 * Reports what umsh_bind() does with the purpose, route and attributes in @p options. It binds nothing, but
 * may run a self-test that was put off. Fails with #UMSH_UNSUPPORTED, naming the missing part, if the device
 * cannot meet them. Only a bind finds out whether huge pages are free.
 */
UMSH_API umsh_status umsh_plan(umsh_context *context, const umsh_bind_options *options,
                               umsh_plan_report *report);

/**
 * Like umsh_plan(), with no device: for one that is all its profile says and passes the self-test.
 * @p allow_observed is as in #umsh_open_options.
 */
UMSH_API umsh_status umsh_platform_plan(umsh_platform platform, uint32_t allow_observed,
                                        const umsh_bind_options *options, umsh_plan_report *report);

#endif
